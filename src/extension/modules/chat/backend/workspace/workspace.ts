/*
 * The use cases that every host calls. Each group has a file of its own. Every use case is asynchronous and passes plain
 * data, since a host may call it from another thread. Failures that a user can act on reject with a `GreenroomError`.
 */
import type { WorkspaceQuery } from '../registry/known-workspace';
import type { Agents } from './agents';
import type { Checkpoints } from './checkpoints';
import type { Comments } from './comments/comments';
import type { Commits } from './flushes/commits';
import type { Files } from './files';
import type { Flushes } from './flushes/flushes';
import type { Gates } from './gates';
import type { Guests } from './guests';
import type { History } from './history/history';
import type { Images } from './images';
import type { McpServers } from './mcp-servers';
import type { Project } from './project';
import type { Review } from './review/review';
import type { Rounds } from './rounds/rounds';
import type { Runs } from './runs';
import type { Sessions } from './sessions';
import type { Tasks, Workflows } from './tasks';
import type { Terminals } from './terminals';
import type { Upkeep } from './upkeep/upkeep';
import type { WorkspaceInfo } from './views';

/** One workspace's history and staged changes. */
export interface Workspace {
  readonly sessions: Sessions;
  readonly runs: Runs;
  readonly agents: Agents;
  readonly guests: Guests;
  readonly gates: Gates;
  readonly tasks: Tasks;
  readonly workflows: Workflows;
  readonly review: Review;
  readonly comments: Comments;
  readonly rounds: Rounds;
  readonly files: Files;
  readonly flushes: Flushes;
  readonly commits: Commits;
  readonly terminals: Terminals;
  readonly checkpoints: Checkpoints;
  readonly history: History;
  readonly images: Images;
  readonly project: Project;
  readonly mcpServers: Omit<McpServers, 'toolsFor'>;
  readonly upkeep: Upkeep;
  info(): Promise<WorkspaceInfo>;
  /** The workspace path of an absolute `file`, or undefined if it lies outside every root. */
  pathOf(file: string): Promise<string | undefined>;
  /** The absolute location of a workspace path. */
  fileOf(path: string): Promise<string>;
  /** Writes a consistent copy of the store to `file`, which must not exist unless `replace` is set. */
  backup(file: string, options?: { readonly replace?: boolean }): Promise<void>;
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
