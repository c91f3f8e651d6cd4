import type { Runner } from '../agents/runner';
import type { WorkspaceLocation } from '../registry/known-workspace';
import type { CommandPermissions } from '../storage/permissions';
import type { SessionLog } from '../storage/session-log';
import type { StateStore } from '../storage/state-store';
import type { Trees } from '../tree/trees';
import type { Staging } from '../vfs/overlay';
import type { WorkspaceHost } from './workspace';

/** What the use cases of one open workspace share. */
export interface Services {
  readonly location: WorkspaceLocation;
  readonly log: SessionLog;
  /** This machine's own store, for what must not be shared with the history. By default it is the log's. */
  readonly local: StateStore;
  readonly staging: Staging;
  readonly runner: Runner;
  readonly trees: Trees;
  readonly permissions: CommandPermissions;
  readonly host: WorkspaceHost;
}
