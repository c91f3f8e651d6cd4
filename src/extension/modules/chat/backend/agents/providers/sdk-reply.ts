import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { ServerError } from './failure';
import type { ReplyEvent } from './provider';

/** The reply of one of the AI SDK's models, with its error events thrown. */
export async function* sdkReply(
  model: LanguageModelV3,
  options: LanguageModelV3CallOptions,
): AsyncGenerator<ReplyEvent> {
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
