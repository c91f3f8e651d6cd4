import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV3Usage, SharedV3ProviderMetadata as ProviderMetadata } from '@ai-sdk/provider';
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { hashOf } from '../../events/blob';
import type { Message, ModelChoice, ResponsePart, ToolCall, Usage } from '../../events/messages';
import { Dialect, type ModelSettings } from './dialect';
import {
  CutReply,
  diagnose,
  EndlessReply,
  imageRefusalIn,
  refusalIn,
  SilentServer,
  UnusableModel,
  type RequestFailure,
} from './failures';
import {
  untilAborted,
  type Model,
  type ModelFacts,
  type ModelRequest,
  type ModelResponse,
  type RequestControl,
} from './model';
import {
  CallIds,
  isSameModel,
  promptOf,
  type Prose,
  type Provider,
  type ProviderPrompt,
  type ReplyEvent,
} from './provider';
import { RefusedImages } from './refused-images';

/** How patient a request is. */
export interface RetryTimings {
  /** The first one included. */
  readonly attempts: number;
  /** Doubles with each retry, up to `maxDelayMs`. */
  readonly firstDelayMs: number;
  readonly maxDelayMs: number;
  /** How long a server may send nothing at all. */
  readonly silenceMs: number;
  /** How many attempts may end in that silence. */
  readonly silentAttempts: number;
}

/** Rides out about a quarter of an hour of failures. */
export const defaultTimings: RetryTimings = {
  attempts: 22,
  firstDelayMs: 1000,
  maxDelayMs: 60_000,
  silenceMs: 300_000,
  silentAttempts: 3,
};

const doubtfulAttempts = 3;
const longestRetryAfterMs = 3_600_000;

/** A provider's model, asked again for as long as its failures look temporary. */
export class RetryingModel implements Model {
  facts: ModelFacts;
  readonly #apiKey: string;
  private readonly dialect: Dialect;
  private readonly images: RefusedImages;
  private hasAnswered = false;
  private factsOnceLoaded: Promise<ModelFacts> | undefined;
  /** Hashes of the messages whose reasoning the server would not take back. */
  private readonly refusedReasoning = new Set<string>();

  constructor(
    readonly choice: ModelChoice,
    private readonly provider: Provider,
    apiKey: string,
    private readonly timings: RetryTimings,
    settings: ModelSettings = {},
    private readonly learnFacts?: () => Promise<ModelFacts>,
  ) {
    this.facts = settings.facts ?? {};
    this.dialect = new Dialect(choice, settings);
    this.images = new RefusedImages(this.facts.takesImages);
    this.#apiKey = apiKey;
  }

  ask(request: ModelRequest, control: RequestControl): Promise<ModelResponse> {
    return untilAborted(control.signal, () => this.askPatiently(request, control));
  }

  private async askPatiently(request: ModelRequest, control: RequestControl): Promise<ModelResponse> {
    let doubts = 0;
    let silences = 0;
    for (let attempts = 1; ; attempts++) {
      const outcome = await this.askOnce(request, control);
      if ('parts' in outcome) return outcome;

      const { kind, reason, advice, retryAfterMs = 0 } = outcome;
      if (kind === 'context-full') throw new GreenroomError('context-full', `${reason}. ${advice}`);
      if (kind === 'set-up') throw new UnusableModel(outcome);
      const mayHelp =
        kind === 'passing' ||
        kind === 'images' ||
        (kind === 'silent' && ++silences < this.timings.silentAttempts) ||
        (kind === 'doubtful' && ++doubts < doubtfulAttempts) ||
        (kind === 'reasoning' && this.withholdReasoning(request.messages));
      if (!mayHelp || attempts >= this.timings.attempts || retryAfterMs > longestRetryAfterMs) {
        throw new GreenroomError('model', `${reason}. ${advice}`);
      }
      const delayMs =
        kind === 'reasoning' || kind === 'images' ? 0 : Math.ceil(Math.max(retryAfterMs, this.backOff(attempts)));
      await control.onRetry({ reason: `${reason}.`, attempt: attempts, delayMs });
      await sleep(delayMs, undefined, { signal: control.signal });
    }
  }

  private async askOnce(whole: ModelRequest, control: RequestControl): Promise<ModelResponse | RequestFailure> {
    const request = this.images.leaveOut(whole);
    const isRefused = (message: Message): boolean =>
      this.refusedReasoning.size > 0 && this.refusedReasoning.has(hashOf(JSON.stringify(message)));
    const prompt = promptOf(request, this.choice, this.dialect.formOf(request), isRefused);
    const shown = { anything: false };
    const onDelta: RequestControl['onDelta'] = (kind, text) => {
      shown.anything = true;
      control.onDelta(kind, text);
    };
    try {
      const following = { signal: control.signal, onDelta };
      const { modelId, ...response } = await attempt(this.provider, prompt, following, this.timings.silenceMs);
      this.hasAnswered = true;
      if (modelId) this.dialect.learnName(modelId);
      if (this.facts.dropsMessages)
        this.facts = { ...this.facts, ...(await (this.factsOnceLoaded ??= this.learnFacts?.())) };
      return { ...response, parts: this.provider.amend?.(response.parts) ?? response.parts };
    } catch (error) {
      control.signal.throwIfAborted();
      // Asking in the server's own dialect is no retry: nothing was shown, and nothing went wrong that a person could mend.
      const refusal = shown.anything ? undefined : refusalIn(error);
      if (refusal && this.dialect.learnRefusal(refusal)) return this.askOnce(whole, control);
      const { provider, choice, hasAnswered } = this;
      const failure = diagnose(error, {
        label: provider.label,
        model: choice.model,
        apiKey: this.#apiKey,
        hasAnswered,
      });
      const words = imageRefusalIn(error, choice.model);
      const leftOut = words === undefined ? undefined : this.images.learn(words, request);
      return leftOut ? { ...failure, kind: 'images', reason: `${failure.reason}. ${leftOut}` } : failure;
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
      if (message.parts.some(({ type, providerOptions }) => type === 'reasoning' || providerOptions))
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

/** What one attempt needs of its caller. */
type AttemptControl = Pick<RequestControl, 'signal' | 'onDelta'>;

/** A response, with the name that the server gave the model. */
type NamedResponse = ModelResponse & { readonly modelId: string | undefined };

/** Sends `prompt` once. Whatever this throws is for `diagnose` to explain. */
async function attempt(
  provider: Provider,
  prompt: ProviderPrompt,
  control: AttemptControl,
  silenceMs: number,
): Promise<NamedResponse> {
  const send = await provider.load();
  control.signal.throwIfAborted();

  const ended = new AbortController();
  const { signal } = ended;
  control.signal.addEventListener('abort', () => ended.abort(), { signal });
  const silence = setTimeout(() => ended.abort(new SilentServer()), silenceMs);
  const onActivity = (): void => {
    if (!signal.aborted) silence.refresh();
  };
  try {
    return await untilAborted(signal, () => collect(send(prompt, { signal, onActivity }), control, signal));
  } finally {
    clearTimeout(silence);
    ended.abort();
  }
}

async function collect(
  reply: AsyncIterable<ReplyEvent>,
  control: AttemptControl,
  signal: AbortSignal,
): Promise<NamedResponse> {
  const parts = new ResponseParts();
  let characters = 0;
  let modelId: string | undefined;
  for await (const event of reply) {
    signal.throwIfAborted();
    characters += charactersIn(event);
    if (characters > limits.replyCharacters)
      throw new EndlessReply(`${limits.replyCharacters.toLocaleString('en-US')} characters`);
    parts.add(event);
    if (event.type === 'text-delta' && event.delta !== '') control.onDelta('text', event.delta);
    if (event.type === 'reasoning-delta' && event.delta !== '') control.onDelta('reasoning', event.delta);
    if (event.type === 'response-metadata') modelId = event.modelId;
    if (event.type !== 'finish') continue;

    const { unified, raw } = event.finishReason;
    if (unified === 'error' || (unified === 'other' && raw === undefined)) break;
    return {
      modelId,
      parts: parts.whole(),
      usage: usageOf(event.usage),
      finish: unified === 'length' ? 'length' : unified === 'content-filter' ? 'filtered' : 'done',
    };
  }
  throw new CutReply();
}

function usageOf({ inputTokens: input, outputTokens: output, raw }: LanguageModelV3Usage): Usage {
  const usage: Usage = { inputTokens: input.total ?? 0, outputTokens: output.total ?? 0 };
  if (input.cacheRead) usage.cachedTokens = input.cacheRead;
  if (input.cacheWrite) usage.cacheWriteTokens = input.cacheWrite;
  // Gateways such as OpenRouter add what they charged, in dollars, to the usage of every protocol.
  if (typeof raw?.cost === 'number' && raw.cost >= 0) usage.cost = raw.cost;
  return usage;
}

function charactersIn(event: ReplyEvent): number {
  if (event.type === 'tool-call') return event.toolName.length + event.input.length;
  return event.type === 'text-delta' || event.type === 'reasoning-delta' ? event.delta.length : 0;
}

const argumentsSchema = z.record(z.string(), z.json());

/** Gathers the events of a stream into parts that survive JSON unchanged. */
class ResponseParts {
  private readonly parts: ResponsePart[] = [];
  private readonly openProse = new Map<string, Prose>();
  private readonly openCalls = new Map<string, ToolCall>();
  private readonly ids = new CallIds();

  add(event: ReplyEvent): void {
    switch (event.type) {
      case 'text-start':
      case 'reasoning-start':
        keepMetadata(
          this.startProse(event.type === 'text-start' ? 'text' : 'reasoning', event.id),
          event.providerMetadata,
        );
        return;
      case 'text-delta':
      case 'text-end':
        this.extend('text', event);
        return;
      case 'reasoning-delta':
      case 'reasoning-end':
        this.extend('reasoning', event);
        return;
      case 'tool-input-start':
        this.openCalls.set(event.id, this.startCall(event.id, event.toolName));
        return;
      case 'tool-call': {
        const call = this.openCalls.get(event.toolCallId) ?? this.startCall(event.toolCallId, event.toolName);
        this.openCalls.delete(event.toolCallId);
        readArguments(call, event.input);
        keepMetadata(call, event.providerMetadata);
        return;
      }
      default:
        return;
    }
  }

  whole(): ResponsePart[] {
    // Reasoning without text still carries a signature.
    return this.parts.filter(
      (part) => part.type === 'tool-call' || part.text !== '' || (part.type === 'reasoning' && part.providerOptions),
    );
  }

  private extend(
    type: Prose['type'],
    event: { id: string; delta?: string; providerMetadata?: ProviderMetadata },
  ): void {
    // A server may leave out a part's start, and what it then says has already been shown.
    const part = this.openProse.get(`${type} ${event.id}`) ?? (event.delta && this.startProse(type, event.id));
    if (!part) return;
    part.text += event.delta ?? '';
    keepMetadata(part, event.providerMetadata);
  }

  private startProse(type: Prose['type'], id: string): Prose {
    const part: Prose = { type, text: '' };
    this.parts.push(part);
    this.openProse.set(`${type} ${id}`, part);
    return part;
  }

  private startCall(id: string, name: string): ToolCall {
    const problem = 'The response ended before the arguments did.';
    const call: ToolCall = { type: 'tool-call', id: this.ids.claim(id), name, input: {}, problem };
    this.parts.push(call);
    return call;
  }
}

function readArguments(call: ToolCall, json: string): void {
  try {
    call.input = argumentsSchema.parse(JSON.parse(json.trim() || '{}', refusePrototypes) ?? {});
    delete call.problem;
  } catch {
    const shown = json.length > 200 ? `${json.slice(0, 100)} … ${json.slice(-100)}` : json;
    call.problem = `The arguments are not one complete JSON object: ${shown}`;
  }
}

/** Code that copies such a key would change what an object inherits. */
function refusePrototypes(key: string, value: unknown): unknown {
  if (key === '__proto__' || key === 'prototype') throw new SyntaxError(`The key ${key} is not allowed.`);
  return value;
}

function keepMetadata(part: ResponsePart, metadata: ProviderMetadata | undefined): void {
  if (metadata) part.providerOptions = JSON.parse(JSON.stringify(metadata)) as ResponsePart['providerOptions'];
}
