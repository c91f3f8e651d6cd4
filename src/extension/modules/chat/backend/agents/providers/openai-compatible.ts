import type { LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ModelAccess } from '../../model/model-choice';
import { ChatReply } from './chat/chat-reply';
import { endpointOf } from './endpoint';
import { checkedFetch } from './http';
import type { Provider } from './provider';

/** The key under which this provider's signatures are stored with a part. */
const name = 'compatible';

/** Any server that speaks Chat Completions, such as Ollama, LM Studio or OpenRouter. */
export function compatibleProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access);
  return {
    label: baseUrl,
    async connect(onActivity) {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      const reply = new ChatReply();
      const send = checkedFetch(onActivity);
      const fetch: typeof send = async (url, init) => reply.straighten(await send(url, init));
      return {
        model: createOpenAICompatible({ name, baseURL: baseUrl, apiKey, fetch, includeUsage: true }).chatModel(model),
        middleware: {
          transformParams: ({ params }) => Promise.resolve({ ...params, prompt: params.prompt.map(withSignatures) }),
          async wrapStream({ doStream }) {
            const result = await doStream();
            return { ...result, stream: result.stream.pipeThrough(addReasoningDetails(reply)) };
          },
        },
      };
    },
  };
}

/** The package does not know OpenRouter's signed reasoning, so it travels on a reasoning part without text. */
function addReasoningDetails(reply: ChatReply): TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart> {
  return new TransformStream({
    transform(part, controller) {
      if (part.type === 'finish' && reply.reasoningDetails.length > 0) {
        const providerMetadata = { [name]: { reasoningDetails: reply.reasoningDetails } };
        controller.enqueue({ type: 'reasoning-start', id: 'details', providerMetadata });
        controller.enqueue({ type: 'reasoning-end', id: 'details' });
      }
      controller.enqueue(part);
    },
  });
}

/** Moves stored signatures, OpenRouter's and Gemini's, to where the package sends them from. */
function withSignatures(message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== 'assistant') return message;
  const details = message.content.map((part) => part.providerOptions?.[name]?.reasoningDetails).find(Boolean);
  return {
    ...message,
    content: message.content.map((part) => ({
      ...part,
      providerOptions: { google: part.providerOptions?.[name] ?? {} },
    })),
    providerOptions: { openaiCompatible: { reasoning_details: details } },
  };
}
