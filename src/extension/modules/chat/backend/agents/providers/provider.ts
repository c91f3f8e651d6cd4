import type { LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ProviderPrompt } from './prompt';

/** An event of a reply, in the AI SDK's terms for every provider. */
export type ReplyEvent = LanguageModelV3StreamPart;

/** How an attempt is ended and watched. */
export interface SendControl {
  readonly signal: AbortSignal;
  /** For signs of life that carry no content, such as keep-alive comments. */
  readonly onActivity: () => void;
}

/** Sends a prompt once, and gives the reply as it comes. */
export type Send = (prompt: ProviderPrompt, sending: SendControl) => AsyncIterable<ReplyEvent>;

/** One way to reach a model. */
export interface Provider {
  /** The server, as a message names it at the start of a sentence. */
  readonly label: string;
  /** The AI SDK's packages are slow to load, so none is imported before this. */
  load(): Promise<Send>;
}

/** The event that ends a whole reply, for a provider that makes its own events. */
export function finishEvent(
  unified: 'stop' | 'length' | 'content-filter',
  tokens: { readonly input?: number; readonly output?: number } = {},
): ReplyEvent {
  return {
    type: 'finish',
    finishReason: { unified, raw: undefined },
    usage: {
      inputTokens: { total: tokens.input, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: tokens.output, text: undefined, reasoning: undefined },
    },
  };
}
