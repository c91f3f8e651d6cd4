import type { Message, ModelChoice, ResponsePart, Usage } from '../../events/messages';

/** A tool as the model is told of it. */
export interface ToolDeclaration {
  readonly name: string;
  readonly description: string;
  /** JSON Schema. The loop checks arguments against it, not the provider. */
  readonly inputSchema: object;
}

/** Everything that one step sends. Each call in `messages` is followed by exactly one result. */
export interface ModelRequest {
  readonly system: string;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolDeclaration[];
}

/** A whole response. */
export interface ModelResponse {
  readonly parts: ResponsePart[];
  readonly usage: Usage;
  /** `length` ran into the output limit; `filtered` was withheld by the provider. */
  readonly finish: 'done' | 'length' | 'filtered';
}

/** How a caller follows and stops a request. */
export interface RequestControl {
  readonly signal: AbortSignal;
  onDelta(kind: 'text' | 'reasoning', text: string): void;
  /** The attempt failed, and its deltas are void. The next starts `delayMs` after this resolves. */
  onRetry(retry: { readonly reason: string; readonly attempt: number; readonly delayMs: number }): Promise<void>;
}

/** What is known of a model. What is absent is unknown. */
export interface ModelFacts {
  readonly contextTokens?: number;
  /** The server drops the oldest messages that do not fit, and may tell its window only once it has loaded the model. */
  readonly dropsMessages?: boolean;
  /** The most that one reply may have. */
  readonly outputTokens?: number;
  readonly takesImages?: boolean;
  readonly reasons?: boolean;
  /** In dollars for a million tokens. */
  readonly prices?: {
    readonly input: number;
    readonly output: number;
    readonly cacheRead?: number;
    readonly cacheWrite?: number;
  };
}

/** One of a server's models. */
export interface ListedModel {
  readonly id: string;
  readonly facts: ModelFacts;
}

/** A model, whichever provider serves it. */
export interface Model {
  readonly choice: ModelChoice;
  /** More may be known once the model has answered. */
  readonly facts: ModelFacts;
  /** Rejects at once with the signal's reason when stopped; otherwise only with `model` or `context-full`. */
  ask(request: ModelRequest, control: RequestControl): Promise<ModelResponse>;
}

/** Settles as `work` does, or rejects with the signal's reason as soon as it is aborted, however stuck `work` is. */
export async function untilAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const settled = new AbortController();
  const aborted = new Promise<never>((_, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason as Error), { signal: settled.signal });
  });
  try {
    return await Promise.race([aborted, work()]);
  } finally {
    settled.abort();
  }
}
