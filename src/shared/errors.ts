/* Expected failures, and the ways to tell one or to pass over it. */

/** Why something failed, for code that must react to it. People read the message instead. */
export type ErrorCode =
  /** The caller's input is wrong; nothing was changed. */
  | 'invalid'
  /** A file of the project's `.greenroom` folder has a mistake in it. */
  | 'misconfigured'
  | 'not-found'
  /** A guard or a limit forbids it. */
  | 'refused'
  /** What the caller saw has changed since; look again. */
  | 'stale'
  /** Another process holds the lock or the lease. */
  | 'busy'
  /** Stored data cannot be read. */
  | 'damaged'
  /** Stored data comes from a newer release. */
  | 'too-new'
  | 'io'
  /** The model or its server failed. */
  | 'model'
  /** The request does not fit the model's context window. */
  | 'context-full';

/** An expected failure, whose message says what happened, to what, and what to do next. */
export class GreenroomError extends Error {
  override readonly name = 'GreenroomError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Tells whether `error` is an expected failure with one of these codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is GreenroomError {
  return error instanceof GreenroomError && codes.includes(error.code);
}

/** What `work` gives, or undefined if it fails with one of these codes. */
export function unlessFails<Value>(work: Promise<Value>, ...codes: ErrorCode[]): Promise<Value | undefined> {
  return work.catch((error: unknown) => {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  });
}

/** Undefined in place of the failure to read one session, so that a view of them all goes on without it. */
export function unlessUnreadable<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  return unlessFails(reading, 'damaged', 'too-new', 'not-found');
}

/** The `errno` name of a failed system call, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof GreenroomError || !(error instanceof Error) || !('code' in error)) return undefined;
  return typeof error.code === 'string' ? error.code : undefined;
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The value of JSON text, or undefined if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
