import type { Runner } from '../agents/runner';
import type { SessionLog } from '../storage/session-log';
import type { Staging } from '../vfs/staging';
import type { WorkspaceHost } from './workspace';

/** What the use cases of one open workspace share. */
export interface Services {
  readonly log: SessionLog;
  readonly staging: Staging;
  readonly runner: Runner;
  readonly host: WorkspaceHost;
}
