import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelAccess } from '../../model/model-choice';
import { endpointOf } from './endpoint';
import { eventStreamFetch } from './http';
import type { PromptMessage } from './prompt';
import type { Provider } from './provider';
import { sdkReply } from './sdk-reply';

/** Anthropic's own server. */
export const anthropicUrl = 'https://api.anthropic.com/v1';

/** Enough to write a large file, and leaves most of the window to the request. The package lowers it for old models. */
const maxOutputTokens = 32_000;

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
          maxOutputTokens,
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
