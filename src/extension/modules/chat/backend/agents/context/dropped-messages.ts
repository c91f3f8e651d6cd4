/*
 * Ollama, and some other servers, fit a request to their window by dropping its oldest messages, and say nothing. The
 * task goes first. The only trace is a count of input tokens that is lower than the request can possibly have had.
 */
import type { Message, ResponsePart } from '../../events/messages';
import type { ModelFacts, ModelRequest, ModelResponse } from '../providers/model';
import { tokensOf } from './tokens';

/** A gateway may send each request to another provider, whose template counts differently. */
const SLACK_SHARE = 0.15;
const LEAST_SLACK = 200;
/** Windows are mostly powers of two. A count that stays just under the window is given hardly any slack, so that a small loss shows. */
const NEAR_WINDOW_SHARE = 0.95;
const SLACK_NEAR_WINDOW = 16;
const LEAST_WINDOW = 2048;
/** A last message that is shorter than this cannot have overfilled the window by itself. */
const LONG_MESSAGE_SHARE = 0.25;
/** An estimate is too low by less than this, even for a table of digits. */
const SURELY_FITTING_SHARE = 1 / 3;
/** A count beyond this may be the sum of a gateway's attempts, and later ones are not held to it. */
const MOST_OVER_ESTIMATE = 1.25;

/** Tokenizers split text at least here: into words, short numbers and runs of punctuation. */
const PIECE = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
const MOST_BYTES_PER_TOKEN = 5;

/** Compares the server's counts with the fewest tokens that each request of a run can have. */
export class DropDetector {
  /** The most that the server has read at once, so its window is at least this. */
  mostRead = 0;
  /** False for a server whose counts leave out what it has cached, and so tell nothing of a request's size. */
  countsWholeRequests = true;
  private readonly leastPreamble: number;
  private readonly leastByMessage = new WeakMap<Message, number>();
  /** How many more tokens than our least the server has been seen to count for the first `length` messages. */
  private known = { surplus: 0, length: 0 };
  private reasoningTokens = 0;
  /** The preamble, as the server counted it in a request that had only one message. */
  private countedPreamble = 0;
  /** No count has fallen short of our least by more than a few tokens. */
  private isSteady = true;

  constructor({ system, tools }: Omit<ModelRequest, 'messages'>) {
    // Templates write the tools' schemas in very different ways, so those are left out.
    this.leastPreamble = leastTokensIn([system, ...tools.map(({ description }) => description)].join('\n'));
  }

  /** Takes in each response, with its request's messages and estimated size. Tells whether the server left some out. */
  hasDropped(
    messages: readonly Message[],
    estimate: number,
    { usage, parts }: ModelResponse,
    facts: ModelFacts,
  ): boolean {
    const counted = usage.inputTokens;
    if (counted === 0) return false;
    if (this.countsCacheMisses(messages, counted)) this.countsWholeRequests = false;
    if (!this.countsWholeRequests) return false;
    const { contextTokens: stated = 0, dropsMessages = false } = facts;
    const mostRead = Math.max(this.mostRead, counted);
    const window = stated >= mostRead ? stated : windowAbove(mostRead);
    const least = messages.reduce((sum, message) => sum + this.leastTokensOf(message), this.leastPreamble);
    // A single message that is too long is cut to the window exactly. Only at the first count is that hardly ever chance.
    const isLong = messages.slice(-1).some((last) => this.leastTokensOf(last) > window * LONG_MESSAGE_SHARE);
    const isCutToWindow = this.mostRead === 0 && isLong && counted === window && counted >= LEAST_WINDOW;
    this.mostRead = mostRead;
    if (isCutToWindow) return true;

    const surplus = this.surplusIn(messages);
    const shortfall = least + surplus - counted;
    const isNearWindow = this.isSteady && counted >= window * NEAR_WINDOW_SHARE;
    const slack = isNearWindow ? SLACK_NEAR_WINDOW : Math.max(LEAST_SLACK, counted * SLACK_SHARE);
    // A gateway may state a window that the server behind it lacks. Only the dropping server's own word rules a loss out.
    const mustFit = dropsMessages && estimate < stated * SURELY_FITTING_SHARE;
    if (shortfall > slack && !mustFit) return true;
    if (shortfall > SLACK_NEAR_WINDOW) this.isSteady = false;
    if (messages.length === 1) this.countedPreamble = counted - messages.reduce((sum, each) => sum + tokensOf(each), 0);
    // Reasoning that is counted in this request may be left out of the next. So may an image, whose count is not known.
    const hasImages = messages.some((message) => message.role !== 'assistant' && message.images);
    const lasting = hasImages || counted > estimate * MOST_OVER_ESTIMATE ? 0 : counted - least - this.reasoningTokens;
    this.known = { surplus: Math.max(surplus, lasting), length: messages.length };
    this.reasoningTokens += reasoningTokensOf(parts, usage.outputTokens);
    return false;
  }

  /** Forgets what earlier counts have shown, for when the request has not only grown. */
  forget(): void {
    this.known = { surplus: 0, length: 0 };
  }

  /** No server drops the preamble or the last message. One that counts less than those two leaves out what it has cached. */
  private countsCacheMisses(messages: readonly Message[], counted: number): boolean {
    if (counted < this.leastPreamble) return true;
    const message = messages.at(-1);
    const last = message ? this.leastTokensOf(message) : 0;
    // Unless it has cut that message, because it does not fit by itself.
    const mayBeCut = counted < last || (counted >= LEAST_WINDOW && counted >= windowAbove(counted) - SLACK_NEAR_WINDOW);
    return !mayBeCut && counted < Math.max(this.leastPreamble, this.countedPreamble) + last;
  }

  private surplusIn(messages: readonly Message[]): number {
    // At a new turn, servers leave out the reasoning of all the earlier ones, whose size is not known here.
    const isNewTurn = messages.slice(this.known.length).some(({ role }) => role === 'user');
    return isNewTurn ? 0 : this.known.surplus;
  }

  private leastTokensOf(message: Message): number {
    const least =
      this.leastByMessage.get(message) ??
      leastTokensIn(
        message.role === 'user' ? message.text : message.role === 'tool' ? message.output : shownIn(message.parts),
      );
    this.leastByMessage.set(message, least);
    return least;
  }
}

function windowAbove(tokens: number): number {
  return 2 ** Math.ceil(Math.log2(tokens));
}

/** At most this much of a response was reasoning. */
function reasoningTokensOf(parts: readonly ResponsePart[], outputTokens: number): number {
  const hasReasoned = parts.some(({ type }) => type === 'reasoning');
  return hasReasoned ? Math.max(0, outputTokens - leastTokensIn(shownIn(parts))) : 0;
}

/** What every template shows of a response: its text, and the values of its calls' arguments. */
function shownIn(parts: readonly ResponsePart[]): string {
  const textsIn = (value: unknown): string[] =>
    typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)];
  return parts
    .flatMap((part) => (part.type === 'tool-call' ? textsIn(part.input) : part.type === 'text' ? [part.text] : []))
    .join('\n');
}

/** Unlike `tokensIn`, this errs on the low side. */
function leastTokensIn(text: string): number {
  return Math.min(text.match(PIECE)?.length ?? 0, Math.floor(Buffer.byteLength(text) / MOST_BYTES_PER_TOKEN));
}
