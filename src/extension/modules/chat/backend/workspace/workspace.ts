/* The use cases that every host calls. Failures that a user can act on reject with a `GreenroomError`. */
import type { Budget } from '../agents/run';
import type { ModelAccess } from '../events/messages';
import type { WorkspaceQuery } from '../registry/known-workspace';
import type { TaskLimits } from '../tasks/agent-pool';
import type { SecretAccess } from '../vfs/secrets';
import type { Checkpoints } from './checkpoints';
import type { Flushes } from './flushes';
import type { Guests } from './guests/guests';
import type { History } from './history/views';
import type { Project } from './project';
import type { Review } from './review';
import type { Sessions } from './sessions';
import type { Tasks, Workflows } from './tasks';
import type { Terminals } from './terminal-views';
import type { Upkeep } from './upkeep/upkeep';
import type { GateView, Prompt, RunOutcome, WorkspaceInfo } from './views';

/** One workspace's history and staged changes. */
export interface Workspace {
  readonly sessions: Sessions;
  readonly runs: Runs;
  readonly guests: Guests;
  readonly gates: Gates;
  readonly tasks: Tasks;
  readonly workflows: Workflows;
  readonly review: Review;
  readonly flushes: Flushes;
  readonly terminals: Terminals;
  readonly checkpoints: Checkpoints;
  readonly history: History;
  readonly project: Project;
  readonly upkeep: Upkeep;
  info(): Promise<WorkspaceInfo>;
  /** The workspace path of an absolute `file`, or undefined if it lies outside every root. */
  pathOf(file: string): Promise<string | undefined>;
  /** The absolute location of a workspace path. */
  fileOf(path: string): Promise<string>;
  /** Writes a consistent copy of the store to `file`, which must not exist. */
  backup(file: string): Promise<void>;
  /** Ends this process's runs, leaving them interrupted, and closes the store. */
  close(): Promise<void>;
}

/** How to open a workspace. */
export interface WorkspaceOptions {
  readonly query: WorkspaceQuery;
  /** Allows browsing only, as in an untrusted workspace: every change is refused, and no flush is recovered. */
  readonly readOnly?: boolean;
  /** The user's own setting, which names a store to use instead of the one that was chosen for the workspace. */
  readonly store?: string;
}

/** What a run needs besides its session. */
export interface RunOptions {
  readonly model: ModelAccess;
  /** Lets the tools read likely secrets, such as `.env` and private keys: all, or those named. Only the user's own settings may set it. */
  readonly allowSecretFiles?: SecretAccess;
  /** The model's context window. */
  readonly contextTokens?: number;
  /** Covers the session's workers and reviewers too. */
  readonly budget?: Budget;
  readonly tasks?: Partial<TaskLimits>;
  /** The command that is run on each task's files before its review. */
  readonly verify?: string;
  /** The commands that need no approval: whole command lines, or a start followed by ` *`. `all` allows every one. */
  readonly allowedCommands?: 'all' | readonly string[];
  /** Every other command waits for approval, instead of running in the sandbox. Only the user's own settings may set it. */
  readonly askBeforeCommands?: boolean;
}

/**
 * Runs of the agent. `send` and `resume` resolve when the run ends, and reject with `busy` if one is under way. A run
 * covers the session's workers and reviewers: to resume or stop one of theirs is to resume or stop the whole tree.
 */
export interface Runs {
  /** Rejects if a run could not start with these options, so that a host need not create a session for it. */
  check(options: RunOptions): Promise<void>;
  /** Rejects only if the message was not stored. A model that fails gives the status `failed`. It waits for open tasks. */
  send(session: string, prompt: Prompt, options: RunOptions): Promise<RunOutcome>;
  /** Continues from the last stored step. With nothing left to do, it completes without asking the model. */
  resume(session: string, options: RunOptions): Promise<RunOutcome>;
  /** Stores a message for the next step of the run under way, in whichever process. False if none is under way. */
  steer(session: string, prompt: Prompt, options?: Pick<RunOptions, 'allowSecretFiles'>): Promise<boolean>;
  /** Stops the run under way, in whichever process. */
  stop(session: string): Promise<void>;
  /** Stops one background command, in whichever process. */
  stopCommand(id: string): Promise<void>;
}

/**
 * Questions for a person. Hosts answer at a person's request alone. An answer takes effect at once while the
 * session's other tasks keep it running, and else at the next resume.
 */
export interface Gates {
  /** The open ones, of every session. */
  list(): Promise<GateView[]>;
  /** With `always`, a command's exact line needs no approval in this workspace from now on; or, with `prefix`, the gate's `rules` hold. */
  approve(
    gate: string,
    options?: { readonly comment?: string; readonly always?: boolean | 'prefix' },
  ): Promise<GateView>;
  /** The model is given the comment as the reason. */
  deny(gate: string, comment?: string): Promise<GateView>;
  /** The command lines and the rules that were approved with `always`. */
  allowed(): Promise<string[]>;
  revoke(command: string): Promise<void>;
}
