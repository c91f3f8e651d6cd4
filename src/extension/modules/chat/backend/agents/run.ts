import { counted } from '../../../../../shared/wording';
import type { EventOf, SessionEvent } from '../events/events';
import type { SessionLog } from '../storage/session-log';
import type { Staging } from '../vfs/overlay';
import type { SecretAccess } from '../vfs/secrets';
import type { CommandSettings, Shell } from './commands/shell';
import type { Guidance } from './guidance/guidance';

/** What one run of a session works with, whichever engine takes its steps. Its process holds the session's lease throughout. */
export interface Run {
  readonly session: string;
  readonly log: SessionLog;
  readonly staging: Staging;
  readonly window: ContextRoom;
  readonly commands: CommandSettings;
  readonly shell: Shell;
  readonly guidance: Guidance;
  readonly spending: Spending;
  /** Only a worker has locks. */
  readonly locks?: PathLocks;
  readonly allowSecretFiles: SecretAccess;
  readonly signal: AbortSignal;
  /** Rejects, with the reason, unless a task can be given to the agent of this name. */
  requireAgent(name: string): Promise<void>;
  onStream(response: PartialResponse): void;
  /** Runs the session's open tasks to their end. Returns an ending if the run cannot go on yet. */
  supervise(run: Run): Promise<RunEnding | undefined>;
}

/** How much the agent can be told at once. */
export interface ContextRoom {
  /** The estimated tokens that the conversation may take. */
  readonly room: number;
  /** How much text each of `count` tool results, or attachments, may hold when they come together. */
  outputCharacters(count: number): number;
}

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
  /** The failure would hit every other agent too, and a restart would not help. */
  readonly lasting?: boolean;
}

/** The paths that a worker may write. Taking a lock brings in what other tasks merged, which voids an earlier draft. */
export interface PathLocks {
  holds(paths: readonly string[]): Promise<boolean>;
  /** Takes all or none. Returns an ending if the run must wait for one, and rejects with `refused` if it may not. */
  acquire(paths: readonly string[], options: { readonly wait: boolean }): Promise<RunEnding | undefined>;
  /** For paths that are written already. Those that another task holds are left to the three-way merge. */
  takeFree(paths: readonly string[]): Promise<void>;
}

/** Where a run pauses by itself. Each applies to one run, so Resume starts it afresh. By default there is none. */
export interface Budget {
  /** Requests to the model. */
  readonly steps?: number;
  /** Input and output together. */
  readonly tokens?: number;
  readonly minutes?: number;
}

/** What a run has used of its budget. Its workers and reviewers count in the same one. */
export class Spending {
  /** A step counts from its start, so that agents side by side cannot all take the last one. */
  steps = 0;
  tokens = 0;

  constructor(readonly budget: Budget) {}

  /** Why no further step may be taken, if none may. */
  get exhausted(): string | undefined {
    const { steps = Infinity, tokens = Infinity } = this.budget;
    if (this.steps >= steps) return budgetReason(steps, 'step');
    return this.tokens >= tokens ? budgetReason(tokens, 'token') : undefined;
  }
}

/** What the user is told when a budget is used up. */
export function budgetReason(amount: number, unit: 'step' | 'token' | 'minute'): string {
  return `The budget of ${counted(amount, unit)} is used up. Resume to go on.`;
}
