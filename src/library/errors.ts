import { GreenroomError as BackendError } from './backend';

/** Why a call failed, for code that must react to it. A later release may add codes. */
export type ErrorCode =
  'invalid' | 'misconfigured' | 'not-found' | 'refused' | 'stale' | 'busy' | 'io' | 'damaged' | 'too-new';

/** An expected failure, whose message says what happened, to what, and what to do next. */
export interface GreenroomError extends Error {
  readonly code: ErrorCode;
}

// The backend's own class, without its constructor and the codes for a model's failures: the library calls no model.
/** For `instanceof`. */
export const GreenroomError = BackendError as abstract new (...args: never) => GreenroomError;
