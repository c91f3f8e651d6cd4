import { userInfo } from 'node:os';
import type { WaitingAgents } from '../agents/hosting/waiting-agents';
import type { RunningServers } from '../agents/mcp/running-servers';
import type { EditorModels } from '../agents/providers/editor';
import type { Runner } from '../agents/runner';
import type { WorkspaceLocation } from '../registry/known-workspace';
import type { CallPermissions } from '../storage/permissions';
import type { SessionLog } from '../storage/session-log';
import type { StateStore } from '../storage/state-store';
import type { Trees } from '../tree/trees';
import type { Staging } from '../vfs/overlay';
import type { EditorFiles } from '../vfs/user-files';
import type { TranscriptItem } from './views';

/** What the use cases of one open workspace share. */
export interface Services {
  readonly location: WorkspaceLocation;
  /** The folder of per-user data. */
  readonly home: string;
  readonly log: SessionLog;
  /** This machine's own store, for what must not be shared with the history. By default it is the log's. */
  readonly local: StateStore;
  readonly staging: Staging;
  readonly runner: Runner;
  readonly trees: Trees;
  readonly permissions: CallPermissions;
  readonly toolServers: RunningServers;
  readonly waitingAgents: WaitingAgents;
  readonly host: WorkspaceHost;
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
  /** A commit in this process, or one of its hooks, has printed more. */
  | { readonly type: 'committing'; readonly session: string; readonly text: string }
  /** Long work that this host started under the name `job` has come this far, from 0 to 1. */
  | { readonly type: 'progress'; readonly job: string; readonly fraction: number; readonly message: string };

/** Says how far a job has come, from 0 to 1. It rejects if the job was cancelled, so it is called between steps. */
export type ReportProgress = (fraction: number, message: string) => Promise<void>;

/** Who is deciding: the login name of this process's user. */
export function personName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return process.env.USER ?? process.env.USERNAME ?? 'unknown';
  }
}
