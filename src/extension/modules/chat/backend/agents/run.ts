import type { SessionLog } from '../storage/session-log';
import type { Staging } from '../vfs/staging';
import type { Model } from './providers/model';

/** A response so far. */
export interface PartialResponse {
  /** The position after which it began. */
  readonly step: number;
  readonly text: string;
  readonly reasoning: string;
}

/** What one run of the loop works with. Its process holds the session's lease throughout. */
export interface Run {
  readonly session: string;
  readonly log: SessionLog;
  readonly staging: Staging;
  readonly model: Model;
  readonly allowSecretFiles: boolean;
  readonly signal: AbortSignal;
  onStream(response: PartialResponse): void;
}
