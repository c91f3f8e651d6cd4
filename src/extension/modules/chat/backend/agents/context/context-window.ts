import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import type { ContextUse } from '../../events/messages';
import type { ModelFacts, ModelRequest, ModelResponse } from '../providers/model';
import type { ContextRoom } from '../run';
import type { Conversation } from './conversation';
import { DropDetector } from './dropped-messages';
import { charactersIn, tokensIn } from './tokens';
import { tokensSpentOn } from './usage';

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
/** A smaller window is most likely a local server's default, and needs raising: compaction leaves too little of it. */
const SMALL_WINDOW = 12_000;

const HOW_TO_RAISE =
  'For Ollama, raise the context length in its settings, or start it with OLLAMA_CONTEXT_LENGTH=64000. ' +
  'With another server, load the model with a larger context. ' +
  'Give Greenroom the same number, with --context-tokens or greenroom.contextTokens.';

/** What follows when a server has dropped the oldest messages of a request. */
export interface DroppedMessages {
  /** Why the response cannot be used, and what happens next. */
  readonly reason: string;
  /** Why to pause, if the server's window is too small to go on in. */
  readonly pause?: string;
}

/** How much of a conversation fits in a request: what the user stated, corrected by what the server says. */
export class ContextWindow implements ContextRoom {
  room: number;
  private stated: number;
  private overhead: number;
  /** The server has said that the context is full, whatever the estimate says. */
  private serverSaysFull = false;
  private refusals = 0;
  /** The window that a server which drops messages says it has loaded the model with. */
  private loaded = Infinity;
  private drops: DropDetector;

  constructor(
    private tokens: number,
    preamble: Omit<ModelRequest, 'messages'>,
  ) {
    this.drops = new DropDetector(preamble);
    this.overhead = tokensIn(JSON.stringify(preamble));
    this.room = this.stated = Math.floor(tokens * REQUEST_SHARE) - this.overhead;
    if (this.room >= LEAST_ROOM) return;
    const least = Math.ceil((this.overhead + LEAST_ROOM) / REQUEST_SHARE / 100) * 100;
    throw new GreenroomError(
      'invalid',
      `A context window of ${tokens} tokens is too small to work in. Give it at least ${least}. ${HOW_TO_RAISE}`,
    );
  }

  /** Gives up room for a preamble that has grown before the first request. */
  startWith(preamble: Omit<ModelRequest, 'messages'>): void {
    this.drops = new DropDetector(preamble);
    this.overhead = tokensIn(JSON.stringify(preamble));
    this.room = this.stated = Math.max(LEAST_ROOM, Math.floor(this.tokens * REQUEST_SHARE) - this.overhead);
  }

  outputCharacters(count: number): number {
    const tokens = this.room * Math.min(OUTPUT_SHARE, STEP_OUTPUT_SHARE / count);
    return Math.min(limits.outputCharacters, Math.max(charactersIn(tokens), LEAST_OUTPUT_CHARACTERS));
  }

  /** The estimated size of the request that sends `conversation`. */
  estimate(conversation: Conversation): number {
    return conversation.tokens + this.overhead;
  }

  isFull(conversation: Conversation): boolean {
    return this.serverSaysFull || conversation.tokens > this.room;
  }

  /** For when nothing can be compacted. Estimates are high, so a request within the whole window may still fit. */
  mayTryAsItIs(conversation: Conversation): boolean {
    return this.estimate(conversation) <= this.tokens;
  }

  /** A reason to pause for lack of room, with the cure if the window is a small one. */
  withAdvice(reason: string): string {
    if (this.tokens >= SMALL_WINDOW) return reason;
    return `${reason} The window has only ${inWords(this.tokens)}. ${HOW_TO_RAISE}`;
  }

  /** Notes that the conversation was compacted. */
  compacted(): void {
    this.serverSaysFull = false;
    this.drops.forget();
  }

  /** Tells from a response whether the server dropped messages to fit its window, and if so shrinks to that window. */
  checkForDrops(conversation: Conversation, response: ModelResponse, facts: ModelFacts): DroppedMessages | undefined {
    const estimate = this.estimate(conversation);
    const loaded = (this.loaded = (facts.dropsMessages ? facts.contextTokens : undefined) ?? Infinity);
    if (loaded < this.tokens) {
      if (estimate > loaded) return this.setAside('may have dropped', loaded, `it has only ${inWords(loaded)}`);
      this.narrowTo(loaded);
    }
    if (!this.drops.hasDropped(conversation.messages(), estimate, response, facts)) return undefined;
    const { mostRead } = this.drops;
    // It shrinks each time, so that a server that goes on dropping ends in the pause.
    const tokens = Math.min(mostRead, Math.floor(this.tokens * REQUEST_SHARE));
    return this.setAside('dropped', tokens, `it read at most ${inWords(mostRead)} of a longer request`);
  }

  /** Notes that the server took the conversation. Returns how full the window is, by estimate if the server did not say. */
  accepted(conversation: Conversation, response: ModelResponse): ContextUse {
    const usage = this.drops.countsWholeRequests ? response.usage : { ...response.usage, inputTokens: 0 };
    this.refusals = 0;
    this.serverSaysFull = usage.inputTokens > this.tokens * REQUEST_SHARE;
    // The estimate was too low, but a server that overcounts must not shrink the room to nothing.
    if (this.serverSaysFull) this.shrinkTo(Math.max(conversation.tokens, this.stated / 2));
    return {
      tokens: tokensSpentOn({ ...response, usage }, this.estimate(conversation)),
      window: Math.min(this.tokens, this.loaded),
    };
  }

  /** Notes that the server found the conversation too long. Tells whether another try is worth it. */
  refused(conversation: Conversation): boolean {
    this.serverSaysFull = true;
    this.shrinkTo(conversation.tokens * SHRINK_ON_REFUSAL);
    return ++this.refusals < MOST_REFUSALS;
  }

  private setAside(dropped: string, tokens: number, evidence: string): DroppedMessages {
    const reason = `The reply was set aside, because the model's server ${dropped} the oldest messages of the request.`;
    if (!this.narrowTo(tokens)) {
      return { reason, pause: `The server's context window is too small: ${evidence}. ${HOW_TO_RAISE}` };
    }
    this.serverSaysFull = true;
    return { reason: `${reason} Going on with a window of ${inWords(tokens)}. ${HOW_TO_RAISE}` };
  }

  /** Takes `tokens` as the window, unless that is so small that the user should raise it instead. */
  private narrowTo(tokens: number): boolean {
    const room = Math.floor(tokens * REQUEST_SHARE) - this.overhead;
    if (tokens < SMALL_WINDOW || room < LEAST_LEARNT_ROOM) return false;
    [this.tokens, this.stated] = [tokens, room];
    this.shrinkTo(room);
    return true;
  }

  private shrinkTo(tokens: number): void {
    this.room = Math.min(this.room, Math.max(Math.floor(tokens), LEAST_LEARNT_ROOM));
  }
}

function inWords(tokens: number): string {
  return `${tokens.toLocaleString('en-US')} tokens`;
}
