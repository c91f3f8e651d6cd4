import { GreenroomError } from '../../model/errors';

/** No request will succeed until a person changes the key, the account, the model or the address. */
export class UnusableModel extends GreenroomError {
  constructor(message: string) {
    super('model', message);
  }
}

/** A server's refusal, in its own words. They may hold the key, so they reach people only through `diagnose`. */
export class ServerError extends Error {
  constructor(
    readonly body: string,
    /** Absent for an error inside a stream. */
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super('The server reported an error.');
  }
}

/** A failure of one of the editor's models, which has only words to go by. */
export class EditorError extends ServerError {}

/** The reply ended before the server said that it was complete. */
export class CutReply extends Error {}

/** The reply went past a limit. The message is that limit, in words. */
export class EndlessReply extends Error {}

/** The server sent nothing for too long. */
export class SilentServer extends Error {}

/** What went wrong with an attempt, and so what to do next. */
export interface RequestFailure {
  /**
   * `passing` is retried patiently; `doubtful` a few times; `reasoning` once, without earlier reasoning; the others
   * never. After `set-up`, no other request would fare better.
   */
  readonly kind: 'passing' | 'doubtful' | 'reasoning' | 'final' | 'set-up' | 'context-full';
  /** A sentence without its full stop. */
  readonly reason: string;
  /** What a person can do, if retries do not help. */
  readonly advice: string;
  readonly retryAfterMs?: number;
}
