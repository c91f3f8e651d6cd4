import http from 'node:http';
import type { ModelServer, SeenMessage, SeenRequest, Step } from './model-server';
import { listen } from './network';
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

/** `server` behind Ollama's own API, which tells the window only once a request has loaded the model. */
export async function asOllama(server: ModelServer, window: { readonly tokens: number }) {
  const ollama = http.createServer((request, response) => {
    const loaded = server.requests.length > 0 ? [{ name: 'qwen3:8b', context_length: window.tokens }] : [];
    const answers: Record<string, object> = {
      '/v1/models': { data: [{ id: 'qwen3:8b', owned_by: 'library' }] },
      '/api/show': { capabilities: ['tools'] },
      '/api/ps': { models: loaded },
    };
    const answer = answers[request.url!];
    if (answer) return void response.end(JSON.stringify(answer));
    const onward = http.request(new URL(request.url!, server.url), { method: 'POST' }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    request.pipe(onward);
  });
  return { ...server.access(), model: 'qwen3:8b', baseUrl: `http://127.0.0.1:${await listen(ollama)}/v1` };
}
