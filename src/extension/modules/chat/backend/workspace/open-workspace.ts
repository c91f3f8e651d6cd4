import { dirname, join } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { isInStagedTree } from '../agents/commands/environment';
import { WaitingAgents } from '../agents/hosting/waiting-agents';
import { RunningServers } from '../agents/mcp/running-servers';
import { ToolLists } from '../agents/mcp/tool-lists';
import { Runner, RunWatcher } from '../agents/runner';
import { defaultHome } from '../registry/catalog';
import type { WorkspaceLocation } from '../registry/known-workspace';
import { CallPermissions } from '../storage/permissions';
import { SessionLog } from '../storage/session-log';
import { readOnlyStore, type StateStore } from '../storage/state-store';
import { Trees, treesFolder } from '../tree/trees';
import { Disk } from '../vfs/disk';
import { Checkout } from '../vfs/flush/checkout';
import type { FileOperations } from '../vfs/flush/disk-writer';
import { FlushJournal } from '../vfs/flush/journal';
import { Staging } from '../vfs/overlay';
import { Roots } from '../vfs/paths';
import { Agents } from './agents';
import { Checkpoints } from './checkpoints';
import { Comments } from './comments/comments';
import { Commits } from './flushes/commits';
import { Files } from './files';
import { Flushes } from './flushes/flushes';
import { Gates } from './gates';
import { Guests } from './guests';
import { historyUseCases } from './history/history';
import { Images } from './images';
import { McpServers } from './mcp-servers';
import { Project } from './project';
import { Review } from './review/review';
import { Rounds } from './rounds/rounds';
import { Runs } from './runs';
import type { WorkspaceHost } from './services';
import { Sessions } from './sessions';
import { backUpAsSqlite } from './stores/copy-history';
import { openWorkspaceStore, watchForOtherStore, type WorkspaceStores } from './stores/open-stores';
import { Tasks, Workflows } from './tasks';
import { Terminals } from './terminals';
import { Upkeep } from './upkeep/upkeep';
import { writeNew } from './upkeep/write-new';
import { Verifier } from './verification';
import type { Workspace, WorkspaceOptions } from './workspace';

/** Opens the workspace that a query names, in the calling thread. */
export async function openWorkspace(
  { query, readOnly, store }: WorkspaceOptions,
  host: WorkspaceHost = {},
): Promise<Workspace> {
  const stores = await openWorkspaceStore(query, store, !readOnly);
  const home = query.home ?? defaultHome();
  const ownData = [home, ...(stores.kind === 'json' ? [stores.name.replace(/^json:/, '')] : [])];
  return assembleWorkspace({ ...stores, home, ownData, readOnly, host }).catch(async (error: unknown) => {
    await stores.close();
    throw error;
  });
}

/** The parts that a workspace is put together from. It takes over the stores, and closes them. */
export interface WorkspaceParts extends Partial<WorkspaceStores> {
  readonly location: WorkspaceLocation;
  readonly store: StateStore;
  readonly host: WorkspaceHost;
  /** The folder of per-user data. */
  readonly home?: string;
  /** The folders of Greenroom's own data besides the store's, which a sandbox hides. */
  readonly ownData?: readonly string[];
  readonly readOnly?: boolean;
  readonly operations?: FileOperations;
}

/** Wires the use cases to their parts, after ending any flush that was interrupted. */
export async function assembleWorkspace(parts: WorkspaceParts): Promise<Workspace> {
  const { location, store, host, operations, name = location.store, home = defaultHome() } = parts;
  const restriction = restrictionOn(parts.readOnly);
  const restricted = (open: StateStore): StateStore => (restriction ? readOnlyStore(open, restriction) : open);
  const log = new SessionLog(restricted(store));
  const local = restricted(parts.local ?? store);
  const roots = new Roots(location.roots);
  const disk = new Disk(roots);
  const checkout = parts.checkout ?? new Checkout(location.store, 'local');
  const journal = new FlushJournal(log, disk, checkout, operations);
  const runner = new Runner(log);
  const staging = new Staging(log, disk, journal, host.files);
  const trees = new Trees(staging, treesFolder(location.store), {
    ownData: [dirname(location.store), ...(parts.ownData ?? [])],
    refusal: restriction,
  });
  const toolServers = new RunningServers(new ToolLists(join(dirname(location.store), 'mcp-tools')));
  const waitingAgents = new WaitingAgents(log, (session) => runner.isActive(session));
  const services = {
    location,
    home,
    log,
    local,
    runner,
    host,
    staging,
    trees,
    toolServers,
    waitingAgents,
    permissions: new CallPermissions(local),
  };
  const verifier = new Verifier(services);
  const commits = new Commits(services);
  const terminals = new Terminals(services);
  const recovered = restriction ? [] : [...(await recover(journal)), ...(await recover(trees))];
  const notices = [...location.notices, ...recovered];

  const changed = (sessions: readonly string[]): void => host.onEvent?.({ type: 'changed', sessions });
  const watcher = new RunWatcher(log, runner, (session) => changed([session]));
  const stopWatching = store.watch((sessions) => {
    // A session that runs cannot be deleted.
    void log.forgetDeleted(sessions.filter((session) => !runner.isActive(session)));
    void runner.notice(sessions);
    void waitingAgents.notice(sessions);
    changed(sessions);
  });
  const stopFollowing = watchForOtherStore(parts, () => host.onEvent?.({ type: 'store-changed' }));

  const project = new Project(services);
  const mcpServers = new McpServers(services, { home: parts.home, store: parts.kind === 'mcp' ? name : undefined });
  const guests = new Guests(services);
  const review = new Review(services);
  const sessions = new Sessions(services, watcher);
  return {
    sessions,
    runs: new Runs(services, project, mcpServers),
    agents: new Agents(services),
    mcpServers,
    guests,
    gates: new Gates(services),
    tasks: new Tasks(services, sessions),
    workflows: new Workflows(services),
    review,
    comments: new Comments(services),
    rounds: new Rounds(services),
    files: new Files(services),
    flushes: new Flushes(services, review, verifier, sessions),
    commits,
    terminals,
    project,
    images: new Images(services),
    upkeep: new Upkeep(services),
    history: historyUseCases(services),
    checkpoints: new Checkpoints(services),
    info: () => Promise.resolve({ roots: location.roots, store: name, inMemory: parts.kind === 'memory', notices }),
    pathOf: (file) => Promise.resolve(roots.pathOfAnyName(file)),
    fileOf: (path) => new Promise((resolve) => resolve(roots.fileOf(path))),
    backup(file, { replace = false } = {}) {
      const write = parts.backup ?? ((to: string): Promise<void> => backUpAsSqlite(store, to, dirname(location.store)));
      // The store's own files, whose names all start alike, are never replaced.
      return replace && !file.startsWith(location.store) ? writeNew(file, write, { replace }) : write(file);
    },
    async close() {
      stopWatching();
      stopFollowing();
      watcher.close();
      await Promise.all([runner.close(), guests.close(), verifier.stop(), commits.stop(), terminals.closeAll()]);
      await Promise.all([toolServers.close(), waitingAgents.close()]);
      await journal.settled();
      if (parts.kind === 'memory')
        for (const { id } of await log.summaries({ all: true })) await trees.remove(id, { isGone: true });
      await (parts.close ? parts.close() : store.close());
    },
  };
}

/** Why this process may only browse, if that is so. */
function restrictionOn(untrusted = false): string | undefined {
  if (untrusted) return 'This workspace is not trusted, so its history can only be browsed. Trust it to go on.';
  // Otherwise an agent could flush its own changes, or approve its own commands, by running the CLI.
  if (isInStagedTree())
    return 'Greenroom refuses to flush, approve or change anything from inside a command on staged files. Use another terminal.';
  return undefined;
}

/** A flush or a terminal that cannot be recovered yet must not lock the user out of their history. */
async function recover(part: FlushJournal | Trees): Promise<string[]> {
  try {
    return await part.recover();
  } catch (error) {
    if (error instanceof GreenroomError) return [error.message];
    throw error;
  }
}
