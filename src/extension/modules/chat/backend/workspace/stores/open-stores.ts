/* Opens the stores of a workspace: its local SQLite file, and the back end that has its history. */
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { GreenroomError } from '../../../../../../shared/errors';
import { defaultHome } from '../../registry/catalog';
import type { WorkspaceLocation, WorkspaceQuery } from '../../registry/known-workspace';
import { locateWorkspace } from '../../registry/registry';
import { readIdentity, wasWritten } from '../../registry/store-folders';
import { openJsonStore } from '../../storage/json/json-store';
import { MCPStateAdapter } from '../../storage/mcp/mcp-state-adapter';
import { openMemoryStore } from '../../storage/memory-store';
import { openPostgresStore } from '../../storage/postgres/postgres-store';
import { openStoreInWorker } from '../../storage/sqlite/store-thread';
import type { StateStore } from '../../storage/state-store';
import { parseStoreChoice, storeName, type StoreChoice } from '../../storage/store-choice';
import { keepReserve, reservePieces } from '../../system/disk-reserve';
import { Checkout } from '../../vfs/flush/checkout';
import { ChosenStore, readMcpConfig } from './chosen-store';

const POLL_MS = 1000;

/** A workspace's open stores. */
export interface WorkspaceStores {
  readonly location: WorkspaceLocation;
  /** Its history. */
  readonly store: StateStore;
  /** This machine's own store, which keeps what its user has allowed even where the history is shared. */
  readonly local: StateStore;
  /** Tells what was done here from what others who share the history did. */
  readonly checkout: Checkout;
  /** Which back end has the history. */
  readonly kind: StoreChoice['kind'];
  /** Where the history is, for a person to read: the database's path, or else the text that chose the store. */
  readonly name: string;
  /** Set unless a setting overrides the workspace's own choice. */
  readonly chosen?: ChosenStore;
  /** Copies the file of a SQLite store. Other back ends have none. */
  readonly backup?: (file: string) => Promise<void>;
  close(): Promise<void>;
}

/** Opens the store that `setting` or GREENROOM_STORE names, or else the one that was chosen for the workspace. */
export async function openWorkspaceStore(
  query: WorkspaceQuery,
  setting: string | undefined,
  trusted: boolean,
): Promise<WorkspaceStores> {
  const location = await locateWorkspace(query);
  const { choice, chosen } = await choiceInForce(location, setting);
  if (choice.kind === 'memory') return inMemory(location);

  if (chosen) checkIsStillThere(choice, location);
  const isUsed = choice.kind !== 'sqlite' || (await wasWritten(location.store));
  const local = await openStoreInWorker(location.store);
  try {
    const history = await openBackEnd(choice, location, local, trusted);
    const isLocal = choice.kind === 'sqlite';
    // A workspace in which nothing is ever stored needs no room kept for it.
    if (isUsed) keepReserves(query, location);
    else onFirstChange(local, () => keepReserves(query, location));
    return {
      location,
      store: chosen?.guard(history) ?? history,
      local,
      checkout: await Checkout.of(location.store, local, history),
      kind: choice.kind,
      name: isLocal ? location.store : storeName(choice),
      chosen,
      backup: isLocal ? (file) => local.backup(file) : undefined,
      close: () => history.close().finally(() => local.close()),
    };
  } catch (error) {
    await local.close();
    throw error;
  }
}

function keepReserves({ home = defaultHome() }: WorkspaceQuery, { store }: WorkspaceLocation): void {
  keepReserve(home, reservePieces.locks);
  keepReserve(dirname(store), reservePieces.locks + reservePieces.deletion);
}

function onFirstChange(store: StateStore, listener: () => void): void {
  const stop = store.watch(() => {
    stop();
    listener();
  });
}

/** The host's setting comes first, then the environment, then the workspace's own choice. */
export async function choiceInForce(
  location: WorkspaceLocation,
  setting?: string,
): Promise<{ choice: StoreChoice; chosen?: ChosenStore }> {
  const given = [setting, process.env.GREENROOM_STORE].find((text) => text?.trim());
  if (given !== undefined) return { choice: parseStoreChoice(given, location.roots[0]?.folder ?? process.cwd()) };
  const chosen = await ChosenStore.read(location);
  return { choice: chosen.choice, chosen };
}

/** The store that a choice names. For SQLite that is `local` itself. */
export async function openBackEnd(
  choice: StoreChoice,
  location: WorkspaceLocation,
  local: StateStore,
  trusted: boolean,
): Promise<StateStore> {
  switch (choice.kind) {
    case 'sqlite':
      return local;
    case 'memory':
      return openMemoryStore();
    case 'json':
      return openJsonStore(jsonFolderOf(choice.path, location));
    case 'postgres':
      return openPostgresStore(choice.url);
    case 'mcp': {
      const { config, request, isInProject } = await readMcpConfig(location, local, choice.path);
      if (isInProject && !trusted)
        throw new GreenroomError(
          'refused',
          "The history is in the project's MCP servers. Trust the workspace to start them.",
        );
      if (!request) return MCPStateAdapter.open(config, join(dirname(location.store), 'mcp'));
      throw new GreenroomError(
        'refused',
        `${request.file} would start servers that you have not consented to. See them with Choose Store, or: greenroom store use "mcp:${request.file}"`,
      );
    }
  }
}

function jsonFolderOf(named: string | undefined, { store }: WorkspaceLocation): string {
  return named ?? join(dirname(store), 'json');
}

/** Refuses a chosen folder that is gone. Opening it would start an empty history, and hide that a drive is unplugged. */
export function checkIsStillThere(choice: StoreChoice, location: WorkspaceLocation): void {
  if (choice.kind !== 'json') return;
  const folder = jsonFolderOf(choice.path, location);
  if (existsSync(folder)) return;
  throw new GreenroomError(
    'not-found',
    `This workspace's history was in ${folder}, which is gone. Bring it back, or name its new place with Choose Store or \`greenroom store use\`.`,
  );
}

/** What commands need on a disk goes to a folder that is removed with the store. */
async function inMemory(location: WorkspaceLocation): Promise<WorkspaceStores> {
  const scratch = await fs.mkdtemp(join(tmpdir(), 'greenroom-'));
  const store = openMemoryStore();
  const file = join(scratch, basename(location.store));
  return {
    location: { ...location, store: file },
    store,
    local: store,
    // Its flushes take turns with those of any other process on these files.
    checkout: new Checkout(location.store, 'elsewhere'),
    kind: 'memory',
    name: 'memory',
    close: () => store.close().finally(() => fs.rm(scratch, { recursive: true, force: true })),
  };
}

/**
 * Reports, once, that opening the workspace now would not give the store that is open: another was chosen or relinked,
 * or this one was removed. Returns a function that stops it.
 */
export function watchForOtherStore(
  { chosen, location }: Pick<WorkspaceStores, 'chosen' | 'location'>,
  listener: () => void,
): () => void {
  const wasThere = existsSync(location.store);
  const isOutdated = async (): Promise<boolean> => {
    if (chosen?.isOutdated || (wasThere && !existsSync(location.store))) return true;
    return (await readIdentity(location.store))?.setAside === true;
  };
  let isWatching = true;
  const stop = (): void => {
    isWatching = false;
    clearInterval(timer);
  };
  const check = async (): Promise<void> => {
    // What cannot be read now is read at the next check.
    if (!(await isOutdated().catch(() => false)) || !isWatching) return;
    stop();
    listener();
  };
  const timer = setInterval(() => void check(), POLL_MS).unref();
  return stop;
}
