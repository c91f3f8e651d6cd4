import type { EventOf, SessionEvent } from '../model/events';
import type { SessionLog } from '../storage/session-log';
import type { Staging } from '../vfs/staging';
import type { Budget } from './budget';
import type { Commands } from './commands/commands';
import type { ContextWindow } from './context/context-window';
import type { Model } from './providers/model';

/** A response so far. */
export interface PartialResponse {
  readonly session: string;
  /** The position after which it began. */
  readonly step: number;
  readonly text: string;
  readonly reasoning: string;
}

/** How a run ends, with the events that must be stored in the same transaction. */
export interface Ending extends Omit<EventOf<'run-ended'>, 'type'> {
  readonly events?: readonly SessionEvent[];
}

/** What one run of the loop works with. Its process holds the session's lease throughout. */
export interface Run {
  readonly session: string;
  readonly log: SessionLog;
  readonly staging: Staging;
  readonly model: Model;
  readonly window: ContextWindow;
  readonly commands: Commands;
  readonly budget: Budget;
  readonly allowSecretFiles: boolean;
  readonly signal: AbortSignal;
  onStream(response: PartialResponse): void;
}
