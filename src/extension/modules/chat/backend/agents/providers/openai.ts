import type { ModelAccess } from '../../model/model-choice';
import { endpointOf } from './endpoint';
import { eventStreamFetch } from './http';
import type { Provider } from './provider';
import { sdkReply } from './sdk-reply';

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
