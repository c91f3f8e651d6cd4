/* What `import … from 'greenroom-agent'` gives. Every name here must keep working in every later release. */
import { GreenroomError as BackendError } from './backend';

export { FileSystemPersistence, SqlitePersistence, type PersistenceService } from './backend';

/**
 * Where to keep sessions: in `greenroom.sqlite` in a folder, or in the store of the workspace at a path, whichever back
 * end that has.
 */
export type StoreTarget = string | { readonly workspace: string };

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
