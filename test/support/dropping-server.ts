import type { SeenMessage, SeenRequest, Step } from './model-server';
import { serveModel } from './workspace';

/** A tokenizer of four characters a token. */
export const countTokens = (...counted: unknown[]) => Math.ceil(JSON.stringify(counted).length / 4);

/**
 * A server that fits requests to its window as `chatPrompt` in Ollama's server/prompt.go does: it keeps the system
 * prompt, the tools and the last message, and as many of the latest messages as fit. It reports only what it kept.
 */
export async function serveDropping(tokens: number, model: (kept: SeenMessage[], request: SeenRequest) => Step) {
  const window = { tokens };
  const server = await serveModel((request) => {
    const count = (messages: SeenMessage[]) => countTokens(request.system, request.body.tools, messages);
    let kept = request.messages;
    while (kept.length > 1 && count(kept) > window.tokens) kept = kept.slice(1);
    return { ...model(kept, request), usage: { inputTokens: Math.min(count(kept), window.tokens), outputTokens: 20 } };
  });
  return { server, window };
}
