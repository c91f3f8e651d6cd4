import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';
import type { Message } from '../../model/message';
import type { ModelChoice } from '../../model/model-choice';
import { attempt } from './attempt';
import { diagnose } from './diagnose';
import { UnusableModel, type RequestFailure } from './failure';
import type { Model, ModelRequest, ModelResponse, RequestControl } from './model';
import { isSameModel, promptOf } from './prompt';
import type { Provider } from './provider';
import { untilAborted } from './until-aborted';

/** How patient a request is. */
export interface RetryTimings {
  /** The first one included. */
  readonly attempts: number;
  /** Doubles with each retry, up to `maxDelayMs`. */
  readonly firstDelayMs: number;
  readonly maxDelayMs: number;
  /** How long a server may send nothing at all. */
  readonly silenceMs: number;
}

/** Rides out about a quarter of an hour of failures. */
export const defaultTimings: RetryTimings = {
  attempts: 22,
  firstDelayMs: 1000,
  maxDelayMs: 60_000,
  silenceMs: 300_000,
};

const doubtfulAttempts = 3;
const longestRetryAfterMs = 3_600_000;

/** A provider's model, asked again for as long as its failures look passing. */
export class RetryingModel implements Model {
  readonly #apiKey: string;
  private hasAnswered = false;
  /** Hashes of the messages whose reasoning the server would not take back. */
  private readonly refusedReasoning = new Set<string>();

  constructor(
    readonly choice: ModelChoice,
    private readonly provider: Provider,
    apiKey: string,
    private readonly timings: RetryTimings,
  ) {
    this.#apiKey = apiKey;
  }

  ask(request: ModelRequest, control: RequestControl): Promise<ModelResponse> {
    return untilAborted(control.signal, () => this.askPatiently(request, control));
  }

  private async askPatiently(request: ModelRequest, control: RequestControl): Promise<ModelResponse> {
    let doubts = 0;
    for (let attempts = 1; ; attempts++) {
      const outcome = await this.askOnce(request, control);
      if ('parts' in outcome) return outcome;

      const { kind, reason, advice, retryAfterMs = 0 } = outcome;
      if (kind === 'context-full') throw new GreenroomError('context-full', `${reason}. ${advice}`);
      if (kind === 'set-up') throw new UnusableModel(`${reason}. ${advice}`);
      const mayHelp =
        kind === 'passing' ||
        (kind === 'doubtful' && ++doubts < doubtfulAttempts) ||
        (kind === 'reasoning' && this.withholdReasoning(request.messages));
      if (!mayHelp || attempts >= this.timings.attempts || retryAfterMs > longestRetryAfterMs) {
        throw new GreenroomError('model', `${reason}. ${advice}`);
      }
      const delayMs = kind === 'reasoning' ? 0 : Math.ceil(Math.max(retryAfterMs, this.backOff(attempts)));
      await control.onRetry({ reason: `${reason}.`, attempt: attempts, delayMs });
      await sleep(delayMs, undefined, { signal: control.signal });
    }
  }

  private async askOnce(request: ModelRequest, control: RequestControl): Promise<ModelResponse | RequestFailure> {
    const isRefused = (message: Message): boolean =>
      this.refusedReasoning.size > 0 && this.refusedReasoning.has(hashOf(JSON.stringify(message)));
    const prompt = promptOf(request, this.choice, isRefused);
    try {
      const response = await attempt(this.provider, prompt, control, this.timings.silenceMs);
      this.hasAnswered = true;
      return response;
    } catch (error) {
      control.signal.throwIfAborted();
      const { provider, choice, hasAnswered } = this;
      return diagnose(error, { label: provider.label, model: choice.model, apiKey: this.#apiKey, hasAnswered });
    }
  }

  /**
   * A signature can be bound to the key or to everything before it, which a compaction changes. Tells whether there
   * was any reasoning left to withhold.
   */
  private withholdReasoning(messages: readonly Message[]): boolean {
    const before = this.refusedReasoning.size;
    for (const message of messages) {
      if (message.role !== 'assistant' || !isSameModel(message.model, this.choice)) continue;
      if (message.parts.some(({ type }) => type === 'reasoning'))
        this.refusedReasoning.add(hashOf(JSON.stringify(message)));
    }
    return this.refusedReasoning.size > before;
  }

  /** Slightly random, so that sessions that failed together do not come back together. */
  private backOff(attempts: number): number {
    const { firstDelayMs, maxDelayMs } = this.timings;
    return Math.min(firstDelayMs * 2 ** (attempts - 1), maxDelayMs) * (1 - Math.random() / 5);
  }
}
