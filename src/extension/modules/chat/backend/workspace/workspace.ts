/* The use cases that every host calls. Failures that a user can act on reject with a `GreenroomError`. */
import type { EditorModels } from '../agents/providers/editor';
import type { Budget } from '../agents/run';
import type { ModelAccess } from '../events/messages';
import type { WorkspaceQuery } from '../registry/known-workspace';
import type { TaskLimits } from '../tasks/agent-pool';
import type { ExecutionView, LockView, TaskView, WorkflowView } from '../tasks/views';
import type { Resolution } from '../vfs/conflicts';
import type { HunkSelection } from '../vfs/decisions';
import type { FlushOutcome } from '../vfs/flush/flush';
import type { SecretAccess } from '../vfs/secrets';
import type { EditorFiles } from '../vfs/user-files';
import type { Guests } from './guests/guests';
import type { History } from './history/views';
import type { Project } from './project';
import type { Terminals } from './terminal-views';
import type { Upkeep } from './upkeep/upkeep';
import type {
  CheckpointView,
  FileText,
  FileVersion,
  GateView,
  MonitorView,
  Prompt,
  ReviewDocument,
  ReviewView,
  RunOutcome,
  SessionView,
  TranscriptItem,
  TranscriptPage,
  TranscriptQuery,
  VerificationView,
  WorkspaceInfo,
} from './views';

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

/** What a host offers the workspace. */
export interface WorkspaceHost {
  readonly files?: EditorFiles;
  readonly models?: EditorModels;
  onEvent?(event: WorkspaceEvent): void;
}

/** News for a host. Changes to the user's files are not among it: a host that sees one asks for its views again. */
export type WorkspaceEvent =
  /** Any process changed or deleted these sessions, or the process that ran one of them died. */
  | { readonly type: 'changed'; readonly sessions: readonly string[] }
  /** Another store was chosen, or this one was removed or relinked. It takes no more changes, so open the workspace again. */
  | { readonly type: 'store-changed' }
  /** A run in this process has more to show than is stored yet. */
  | { readonly type: 'streamed'; readonly session: string; readonly item: TranscriptItem }
  /** A check in this process has printed more. */
  | { readonly type: 'verifying'; readonly session: string; readonly text: string }
  /** Long work that this host started under the name `job` has come this far, from 0 to 1. */
  | { readonly type: 'progress'; readonly job: string; readonly fraction: number; readonly message: string };

/** Sessions and their conversations. */
export interface Sessions {
  /** The top-level sessions, the one last worked on first. */
  list(page?: { readonly offset?: number; readonly limit?: number }): Promise<SessionView[]>;
  /** How many sessions there are, and how many files they stage between them. */
  totals(): Promise<{ readonly sessions: number; readonly stagedFiles: number }>;
  get(session: string): Promise<SessionView>;
  /** The id of the session that `idOrPrefix` names; without it, of the top-level one last worked on. */
  find(idOrPrefix?: string): Promise<string>;
  /** Without a title, the first message gives it one. */
  create(title?: string): Promise<string>;
  rename(session: string, title: string): Promise<void>;
  /** Cleanup spares a pinned session. */
  pin(session: string, pinned: boolean): Promise<void>;
  /** Refused while the session runs. What its forks need of it is kept, out of sight, until the last of them goes. */
  delete(session: string): Promise<void>;
  transcript(session: string, page?: TranscriptQuery): Promise<TranscriptPage>;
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

/** Looking at staged changes and deciding on them. Nothing here writes the working tree. */
export interface Review {
  get(session: string): Promise<ReviewView>;
  /** Undefined if nothing is staged at `path`. */
  document(session: string, path: string): Promise<ReviewDocument | undefined>;
  /** The staged changes, everywhere or in and under `paths`, as a patch for `git apply`. */
  patch(session: string, paths?: readonly string[]): Promise<Uint8Array>;
  /** Undefined if the path is absent in that version. A path with nothing staged reads through to the disk. */
  read(session: string, path: string, version: FileVersion): Promise<FileText | undefined>;
  /** Stages the user's own edit of the staged text that they read at `revision`. */
  edit(session: string, path: string, text: string, revision: string): Promise<void>;
  /** Returns how many hunks were decided. An id that is gone rejects with `stale`, and decides nothing. */
  accept(session: string, selection: HunkSelection): Promise<number>;
  /** Like `accept`. By id, it also takes back an accepted hunk. The model is told on its next step. */
  reject(session: string, selection: HunkSelection, reason?: string): Promise<number>;
  /** Ends a conflict. What then differs from the user's file is staged for review. */
  resolve(session: string, path: string, resolution: Resolution): Promise<void>;
  /** Takes back the last accept, reject, resolve, edit or restage, and says what that was, as `lastStep` does. */
  undo(session: string): Promise<string>;
}

/** What to do before a flush. */
export interface FlushOptions {
  /** Accepts the pending hunks, unless nothing is written. */
  readonly all?: boolean;
  /** Runs this command on what would be flushed. Unless it passes, nothing is written and `unverified` says why. */
  readonly verify?: string;
}

/** What came of a flush. */
export interface Flushed extends FlushOutcome {
  readonly unverified?: VerificationView;
  /** Names the flush, if anything was written. */
  readonly flush?: string;
  /** Says that an install is due, if the flush changed what the project depends on. */
  readonly advice?: string;
}

/** The only ways to write the working tree. Hosts call them at a person's request alone. */
export interface Flushes {
  /** Writes the accepted hunks. Unsaved editors of those files are saved first. */
  flush(session: string, options?: FlushOptions): Promise<Flushed>;
  /** Runs `command` on exactly what a flush would leave, and stores the result. It writes nothing. */
  verify(session: string, command: string): Promise<VerificationView>;
  /** Makes this process's check of the session reject. */
  stopVerifying(session: string): Promise<void>;
  /** Takes back the session's last flush, around later edits. Its changes become pending again. With `flush`, it rejects with `stale` unless that is the one. */
  undo(session: string, flush?: string): Promise<FlushOutcome>;
  /** Puts back the user's files that changed during a command: as the notice at `place` says, or else the last not yet undone. */
  undoCommand(session: string, place?: string): Promise<FlushOutcome>;
}

/** Points in a session's history. */
export interface Checkpoints {
  /** Oldest first. */
  list(session: string): Promise<CheckpointView[]>;
  /** Returns the new checkpoint's id. */
  create(session: string, label?: string): Promise<string>;
  /** Brings back the conversation, staged files and decisions, after making a checkpoint of the present. */
  restore(checkpoint: string): Promise<void>;
}

/** A session's tasks, and the agents that do them. Any agent's session stands for the top-level one that it works for. */
export interface Tasks {
  /** Past and present, in the order of their ids, so that a task comes before those that its worker delegated. */
  list(session: string): Promise<TaskView[]>;
  /** All that a person needs to judge a task, as Markdown: its input, report, commands, check, review and diff. */
  card(session: string, task: string): Promise<string>;
  monitor(session: string): Promise<MonitorView>;
  locks(session: string): Promise<LockView[]>;
  /** Frees the locks on and under `path`, and returns them. What two tasks then both change is merged three ways. */
  release(session: string, path: string): Promise<LockView[]>;
  /** Stops the run and fails every unfinished task. What was approved is merged first. Returns how many were unfinished. */
  callOff(session: string): Promise<number>;
}

/** Workflows, and their executions. */
export interface Workflows {
  /** The project's and the built-in ones, sorted by name. One of the project's replaces a built-in one of its name. */
  list(): Promise<WorkflowView[]>;
  /** Stores a workflow's tasks in a new session, and returns that. `Runs.resume` then runs it. */
  start(name: string, goal: string): Promise<string>;
  /** Newest first. */
  executions(): Promise<ExecutionView[]>;
}
