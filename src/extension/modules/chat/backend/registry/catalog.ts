/*
 * The list of known workspaces, in the home folder.
 *
 * 1. It is read and written only under the registry's lock.
 * 2. `registry.json` is never the only record: a pointer names each store, and the identity file beside the store
 *    repeats its entry. Both are written first.
 * 3. A damaged file is kept aside, and one from a newer release is not touched.
 */
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { GreenroomError, messageOf, systemCode } from '../../../../../shared/errors';
import { withLock } from '../system/file-lock';
import { withoutSuspension } from '../system/suspension';
import { keepAside, listFolder, makeFolder, readText, readVersioned, writeText, writeVersioned } from './files';
import {
  anchorOf,
  knownWorkspaceSchema,
  type KnownWorkspace,
  type WorkspaceLayout,
  type WorkspaceQuery,
} from './known-workspace';
import { isReachable, nameFor, readIdentity, workspacesIn, writeIdentity } from './store-folders';

const registrySchema = z.object({ workspaces: z.array(knownWorkspaceSchema) });

/** Runs `work` on the catalog of the query's home folder, while no other process can change it. */
export async function withCatalog<T>(
  query: WorkspaceQuery,
  work: (catalog: WorkspaceCatalog) => Promise<T>,
): Promise<T> {
  const home = query.home ?? defaultHome();
  const catalog = new WorkspaceCatalog(home, query.home === undefined ? homeInSnap() : undefined);
  try {
    await makeFolder(home);
    return await withoutSuspension(() =>
      withLock(path.join(home, 'registry.lock'), async () => work(await catalog.load())),
    );
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    throw new GreenroomError(
      'io',
      `Can't find this workspace's history through ${home}: ${messageOf(error)}. ` +
        'Check the permissions and the free space there, or set GREENROOM_HOME to another folder.',
      { cause: error },
    );
  }
}

/** The known workspaces. Nothing is written before `save`. */
export class WorkspaceCatalog {
  /** What to tell the user about this use of the registry. */
  readonly notices: string[] = [];
  private readonly byStore = new Map<string, KnownWorkspace>();
  private readonly file: string;
  private readonly pointers: string;
  private readonly ownStores: string;
  private damaged = false;

  /** The stores that `otherHome` points at are listed too, and stay where they are. */
  constructor(
    home: string,
    private readonly otherHome?: string,
  ) {
    this.file = path.join(home, 'registry.json');
    this.pointers = path.join(home, 'pointers');
    this.ownStores = path.join(home, 'workspaces');
  }

  /** Reads the registry, and adds the stores that it has lost track of. */
  async load(): Promise<this> {
    const registry = await readVersioned(this.file, registrySchema);
    this.damaged = registry.state === 'damaged';
    const listed = registry.state === 'intact' ? registry.value.workspaces : await this.inOwnStores();
    for (const workspace of listed) this.byStore.set(workspace.store, workspace);
    await this.addPointedAt(this.pointers);
    if (this.otherHome !== undefined) await this.addPointedAt(path.join(this.otherHome, 'pointers'));
    return this;
  }

  /** Least recently updated first. */
  all(): KnownWorkspace[] {
    return [...this.byStore.values()].sort((a, b) => a.updatedAt - b.updatedAt);
  }

  /** Those that a query can reach, in the same order. */
  inUse(): KnownWorkspace[] {
    return this.all().filter((workspace) => !workspace.setAside);
  }

  get(store: string): KnownWorkspace | undefined {
    return this.byStore.get(store);
  }

  /** The present, or later than every entry if the clock says otherwise. */
  now(): number {
    return Math.max(Date.now(), (this.all().at(-1)?.updatedAt ?? 0) + 1);
  }

  /** The folder for a new store. Under the home folder it follows from the path, so it is found even with no record. */
  baseFor(query: WorkspaceQuery, layout: WorkspaceLayout): string {
    return query.kind === 'window' ? query.storage : path.join(this.ownStores, nameFor(anchorOf(layout).path));
  }

  /** Adds or replaces these entries, in this order. Files that would not change are not written. */
  async save(...workspaces: KnownWorkspace[]): Promise<void> {
    for (const workspace of workspaces) {
      this.byStore.set(workspace.store, workspace);
      await writeText(path.join(this.pointers, nameFor(workspace.store)), workspace.store);
      // A store that is out of reach may be on a disk that is not mounted, where no folder must be made.
      if (!workspace.setAside || (await isReachable(workspace.store))) await writeIdentity(workspace);
    }
    if (this.damaged) {
      const kept = await keepAside(this.file);
      this.notices.push(`The list of workspaces was damaged, and has been rebuilt. The damaged file is now ${kept}.`);
    }
    this.damaged = false;
    await writeVersioned(this.file, registrySchema.parse({ workspaces: this.all() }));
  }

  private async inOwnStores(): Promise<KnownWorkspace[]> {
    return workspacesIn((await listFolder(this.ownStores)).map((name) => path.join(this.ownStores, name)));
  }

  private async addPointedAt(pointers: string): Promise<void> {
    const listed = new Set([...this.byStore.keys()].map(nameFor));
    for (const name of await listFolder(pointers)) {
      const store = listed.has(name) ? undefined : await readText(path.join(pointers, name));
      const workspace = store !== undefined && nameFor(store) === name ? await readIdentity(store) : undefined;
      if (workspace) this.byStore.set(workspace.store, workspace);
    }
  }
}

/** The folder of per-user data: `GREENROOM_HOME`, else the platform's. */
export function defaultHome(env = process.env, platform = process.platform): string {
  if (env.GREENROOM_HOME) return path.resolve(env.GREENROOM_HOME);
  if (platform === 'darwin') return path.join(os.homedir(), 'Library', 'Application Support', 'Greenroom');
  if (platform === 'win32') return path.join(folderFrom(env.LOCALAPPDATA, 'AppData/Local'), 'Greenroom');
  // VS Code's snap keeps the user's own value under this name.
  const data = snapsDataFolder(env) === undefined ? env.XDG_DATA_HOME : env.XDG_DATA_HOME_VSCODE_SNAP_ORIG;
  return path.join(folderFrom(data, '.local/share'), 'greenroom');
}

/** Inside a snap, the home folder under the snap's own `XDG_DATA_HOME`, which may hold history too. */
function homeInSnap(env = process.env): string | undefined {
  const data = env.GREENROOM_HOME ? undefined : snapsDataFolder(env);
  return data && path.join(data, 'greenroom');
}

/** A snap points `XDG_DATA_HOME` at a folder of its own revision, which programs outside it know nothing of. */
function snapsDataFolder({ XDG_DATA_HOME: data }: NodeJS.ProcessEnv): string | undefined {
  return data?.startsWith(path.join(os.homedir(), 'snap', path.sep)) ? data : undefined;
}

function folderFrom(variable: string | undefined, inUserHome: string): string {
  return variable && path.isAbsolute(variable) ? variable : path.join(os.homedir(), inUserHome);
}
