import type { EventOf, SessionEvent } from '../model/events';
import type { SessionLog } from '../storage/session-log';
import type { SecretAccess } from '../vfs/secrets';
import type { Staging } from '../vfs/staging';
import type { Spending } from './budget';
import type { CommandSettings, Shell } from './commands/shell';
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
export interface RunEnding extends Omit<EventOf<'run-ended'>, 'type'> {
  readonly events?: readonly SessionEvent[];
  /** It failed in a way that would fail any other agent, and a restart too. */
  readonly lasting?: boolean;
}

/** The paths that a worker may write. Taking any brings in what other tasks have merged, so a draft made before is void. */
export interface PathLocks {
  holds(paths: readonly string[]): Promise<boolean>;
  /** Takes all or none. Returns an ending if the run must wait for one, and rejects with `refused` if it may not. */
  acquire(paths: readonly string[], options: { readonly wait: boolean }): Promise<RunEnding | undefined>;
  /** For paths that are written already. Those that another task holds are left to the three-way merge. */
  takeFree(paths: readonly string[]): Promise<void>;
}

/** What one run of the loop works with. Its process holds the session's lease throughout. */
export interface Run {
  readonly session: string;
  readonly log: SessionLog;
  readonly staging: Staging;
  readonly model: Model;
  readonly window: ContextWindow;
  readonly commands: CommandSettings;
  readonly shell: Shell;
  readonly spending: Spending;
  /** Only a worker has them. */
  readonly locks?: PathLocks;
  readonly allowSecretFiles: SecretAccess;
  readonly signal: AbortSignal;
  onStream(response: PartialResponse): void;
  /** Runs the session's open tasks to their end; or returns why the run cannot go on yet. */
  supervise(run: Run): Promise<RunEnding | undefined>;
}
