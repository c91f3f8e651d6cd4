/* OpenAI and Anthropic, through the AI SDK's packages. */
import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelAccess } from '../../events/messages';
import { endpointOf, eventStreamFetch } from './endpoint';
import { ServerError } from './failures';
import type { PromptMessage, Provider, ReplyEvent } from './provider';

/** OpenAI's own server. */
export const openAiUrl = 'https://api.openai.com/v1';

/** OpenAI's Responses API, or another server's. */
export function openAiProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access, openAiUrl);
  return {
    label: baseUrl,
    async load() {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return ({ messages, tools }, { signal, onActivity }) =>
        sdkReply(createOpenAI({ baseURL: baseUrl, apiKey, fetch: eventStreamFetch(onActivity) }).responses(model), {
          prompt: messages,
          // Left unsaid, the server makes schemas strict, and the model must then fill in every optional argument.
          tools: tools.map((tool) => ({ ...tool, strict: false })),
          // With this the package asks a reasoning model for its encrypted reasoning; other models refuse that request.
          providerOptions: { openai: { store: false } },
          abortSignal: signal,
        });
    },
  };
}

/** Anthropic's own server. */
export const anthropicUrl = 'https://api.anthropic.com/v1';

/** Enough to write a large file, and leaves most of the window to the request. The package lowers it for old models. */
const anthropicOutputTokens = 32_000;

/** Anthropic's Messages API, or another server's. */
export function anthropicProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access, anthropicUrl);
  return {
    label: baseUrl,
    async load() {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return ({ messages, tools }, { signal, onActivity }) =>
        sdkReply(createAnthropic({ baseURL: baseUrl, apiKey, fetch: eventStreamFetch(onActivity) }).messages(model), {
          prompt: withCacheMarks(messages),
          tools,
          maxOutputTokens: anthropicOutputTokens,
          abortSignal: signal,
        });
    },
  };
}

/**
 * Three cache marks: after the tools and system prompt, which outlive a compaction; where the previous request ended,
 * since the server looks back only a few blocks from a mark; and at the end, for the next request.
 */
function withCacheMarks(messages: readonly PromptMessage[]): LanguageModelV3Message[] {
  const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
  return messages.map((message, index) =>
    message.role === 'system' || index === previousEnd || index === messages.length - 1
      ? { ...message, providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } } }
      : message,
  );
}

/** The reply of one of the AI SDK's models, with its error events thrown. */
async function* sdkReply(model: LanguageModelV3, options: LanguageModelV3CallOptions): AsyncGenerator<ReplyEvent> {
  try {
    const { stream } = await model.doStream({ ...options, toolChoice: { type: 'auto' } });
    for await (const event of stream) {
      if (event.type === 'error') throw event.error;
      yield event;
    }
  } catch (error) {
    throw unwrapped(error);
  }
}

/** The packages pass a server's error event on as plain data, or, if it came first, as the body of an error. */
function unwrapped(error: unknown): Error {
  if (!(error instanceof Error)) return new ServerError(JSON.stringify({ error }));
  const isEvent = error.cause === undefined && 'responseBody' in error;
  return isEvent && typeof error.responseBody === 'string' ? new ServerError(error.responseBody) : error;
}
