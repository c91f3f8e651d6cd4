import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import type { ModelRequest, ModelResponse } from '../providers/model';
import type { ContextRoom } from '../run';
import type { Conversation } from './conversation';
import { charactersIn, tokensIn, tokensOf } from './tokens';

/** Taken for a model whose window nobody has stated. If it is smaller, the first refusal shows that. */
export const DEFAULT_CONTEXT_TOKENS = 128_000;

/** The rest of the window is left for the response. */
const REQUEST_SHARE = 0.8;
/** The shares of the room for one result, and for all the results of a step. A larger step could be compacted before the model saw it. */
const OUTPUT_SHARE = 0.3;
const STEP_OUTPUT_SHARE = 0.45;
const LEAST_OUTPUT_CHARACTERS = 500;
const LEAST_ROOM = 600;
/** However small a refused request was, the room is not taken to be less than this. */
const LEAST_LEARNT_ROOM = 2000;
const SHRINK_ON_REFUSAL = 0.7;
const MOST_REFUSALS = 5;

/** How much of a conversation fits in a request: what the user stated, corrected by what the server says. */
export class ContextWindow implements ContextRoom {
  room: number;
  private readonly stated: number;
  private readonly overhead: number;
  /** The server has said that the context is full, whatever the estimate says. */
  private serverSaysFull = false;
  private refusals = 0;

  constructor(
    private readonly tokens: number,
    preamble: Omit<ModelRequest, 'messages'>,
  ) {
    this.overhead = tokensIn(JSON.stringify(preamble));
    this.room = this.stated = Math.floor(tokens * REQUEST_SHARE) - this.overhead;
    if (this.room >= LEAST_ROOM) return;
    const least = Math.ceil((this.overhead + LEAST_ROOM) / REQUEST_SHARE / 100) * 100;
    throw new GreenroomError(
      'invalid',
      `A context window of ${tokens} tokens is too small to work in. Give it at least ${least}.`,
    );
  }

  outputCharacters(count: number): number {
    const tokens = this.room * Math.min(OUTPUT_SHARE, STEP_OUTPUT_SHARE / count);
    return Math.min(limits.outputCharacters, Math.max(charactersIn(tokens), LEAST_OUTPUT_CHARACTERS));
  }

  isFull(conversation: Conversation): boolean {
    return this.serverSaysFull || conversation.tokens > this.room;
  }

  /** For when nothing can be compacted. Estimates are high, so a request within the whole window may still fit. */
  mayTryAsItIs(conversation: Conversation): boolean {
    return conversation.tokens + this.overhead <= this.tokens;
  }

  /** Notes that the conversation was compacted. */
  compacted(): void {
    this.serverSaysFull = false;
  }

  /** Notes that the server took the conversation. Returns the tokens used, estimated if the server did not say. */
  accepted(conversation: Conversation, { usage, parts }: ModelResponse): number {
    this.refusals = 0;
    this.serverSaysFull = usage.inputTokens > this.tokens * REQUEST_SHARE;
    // The estimate was too low, but a server that overcounts must not shrink the room to nothing.
    if (this.serverSaysFull) this.shrinkTo(Math.max(conversation.tokens, this.stated / 2));
    const output = usage.outputTokens || tokensOf({ role: 'user', text: JSON.stringify(parts) });
    return (usage.inputTokens || conversation.tokens + this.overhead) + output;
  }

  /** Notes that the server found the conversation too long. Tells whether another try is worth it. */
  refused(conversation: Conversation): boolean {
    this.serverSaysFull = true;
    this.shrinkTo(conversation.tokens * SHRINK_ON_REFUSAL);
    return ++this.refusals < MOST_REFUSALS;
  }

  private shrinkTo(tokens: number): void {
    this.room = Math.min(this.room, Math.max(Math.floor(tokens), LEAST_LEARNT_ROOM));
  }
}
