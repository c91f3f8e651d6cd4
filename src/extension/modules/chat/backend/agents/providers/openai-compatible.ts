import type { ModelAccess } from '../../model/model-choice';
import { ChatReply } from './chat/chat-reply';
import { chatRequest } from './chat/chat-request';
import { endpointOf } from './endpoint';
import { bearer, checkedFetch, linesOf } from './http';
import type { ProviderPrompt } from './prompt';
import type { Provider, ReplyEvent, SendControl } from './provider';

/**
 * Any server that speaks Chat Completions, such as Ollama, LM Studio or OpenRouter. The AI SDK's package for them is not
 * used, because many of them bend the format further than it allows.
 */
export function compatibleProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access);
  async function* send(prompt: ProviderPrompt, { signal, onActivity }: SendControl): AsyncGenerator<ReplyEvent> {
    const response = await checkedFetch(`${baseUrl}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...bearer(apiKey) },
      body: JSON.stringify(chatRequest(model, prompt)),
      signal,
    });
    yield* new ChatReply().events(linesOf(response, onActivity));
  }
  return { label: baseUrl, load: () => Promise.resolve(send) };
}
