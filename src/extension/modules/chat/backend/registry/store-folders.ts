/* A store's folder holds the database and an identity file, which says whose it is when the registry cannot. */
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { unlessFails } from '../../../../../shared/errors';
import { hashOf } from '../events/blob';
import { redoLogOf } from '../storage/sqlite/redo-log';
import { copyTo, exists, keepAside, listFolder, readText, readVersioned, statOf, writeVersioned } from './files';
import { knownWorkspaceSchema, type KnownWorkspace } from './known-workspace';
import { foldersUpFrom, realPathOf } from './tracked-path';

const databaseName = 'greenroom.sqlite';
const identityName = 'workspace.json';
const identitySchema = knownWorkspaceSchema.omit({ store: true });

/** A file name that stands for `file`. */
export function nameFor(file: string): string {
  return hashOf(file);
}

/** The workspace that the database at `store` says it belongs to. */
export async function readIdentity(store: string): Promise<KnownWorkspace | undefined> {
  if (path.basename(store) !== databaseName) return undefined;
  const identity = await readVersioned(identityFileOf(store), identitySchema);
  return identity.state === 'intact' ? { store, ...identity.value } : undefined;
}

/** Makes the store's folder if need be, and brings its identity file up to date. */
export async function writeIdentity(workspace: KnownWorkspace): Promise<void> {
  const file = identityFileOf(workspace.store);
  if ((await readVersioned(file, identitySchema)).state === 'damaged') await keepAside(file);
  await writeVersioned(file, identitySchema.parse(workspace));
}

/** Tells whether the database or its identity file is still where it was. */
export async function isReachable(store: string): Promise<boolean> {
  return (await exists(store)) || exists(identityFileOf(store));
}

/** Tells whether a database that was written is gone. One that another process is about to make is not. */
export async function hasLostDatabase({ store, storeSeen }: KnownWorkspace): Promise<boolean> {
  return (storeSeen || (await wasWritten(store))) && !(await exists(store));
}

/** Tells whether anything was ever stored: the first write leaves a redo log beside the database, and it stays. */
export function wasWritten(store: string): Promise<boolean> {
  return exists(redoLogOf(store));
}

/** Changes whenever the database is written. */
export async function storeTimeOf(store: string): Promise<string> {
  return String((await statOf(store))?.mtimeNs ?? 0);
}

/** Copies a database to `store`, with its redo log if it has one: after a crash, the log may hold its last commits. */
export async function copyDatabase(store: string, source: string): Promise<void> {
  if (await wasWritten(source)) await copyTo(redoLogOf(store), redoLogOf(source));
  await copyTo(store, source);
}

/**
 * Where a new store goes: in `base`, or in a numbered folder there if `base` has another workspace's. Two workspaces
 * get the same base when one is made at the path that the other left.
 */
export async function freeStore(base: string, isTaken: (store: string) => Promise<boolean>): Promise<string> {
  for (let number = 1; ; number++) {
    const store = path.join(base, number === 1 ? '' : String(number), databaseName);
    if (!(await isTaken(store)) && !(await readIdentity(store))) return store;
  }
}

/** The workspaces whose stores `freeStore` put in any of `bases`. One that a newer release wrote is skipped. */
export async function workspacesIn(bases: readonly string[]): Promise<KnownWorkspace[]> {
  const found: KnownWorkspace[] = [];
  for (const base of new Set(bases)) {
    const names = await listFolder(base);
    if (!names.includes(identityName)) continue;
    for (const folder of ['', ...names.filter((name) => /^\d+$/.test(name))]) {
      const workspace = await unlessFails(readIdentity(path.join(base, folder, databaseName)), 'too-new');
      if (workspace) found.push(workspace);
    }
  }
  return found;
}

/** Other windows' storage folders. The editor lays them out as `workspaceStorage/WINDOW/EXTENSION`. */
export async function siblingsOf(storage: string): Promise<string[]> {
  const [parent, grandparent] = [path.dirname(storage), path.resolve(storage, '../..')];
  return [
    ...(await listFolder(parent)).map((name) => path.join(parent, name)),
    ...(await listFolder(grandparent)).map((name) => path.join(grandparent, name, path.basename(storage))),
  ];
}

function identityFileOf(store: string): string {
  return path.join(path.dirname(store), identityName);
}

const networkTypes =
  /^(nfs4?|cifs|smb3|smbfs|afpfs|afs|webdav|davfs|9p|ceph|lustre|vboxsf|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs))$/;
const syncedNames =
  /^(Dropbox( \(.+\))?|OneDrive( - .+)?|Google Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage|Nextcloud|ownCloud)$/i;

/** A warning if `store` is on a network or synced folder. Its lock keeps out only this computer's processes. */
export async function warnIfShared(store: string): Promise<string[]> {
  const sharing = sharingOf(await realPathOf(store), await mountTable());
  if (!sharing) return [];
  return [
    `This workspace's history is on a ${sharing} folder (${path.dirname(store)}), where another computer can damage ` +
      'it. Use it from one computer only, or move it to a local disk with "greenroom backup" and "greenroom relink".',
  ];
}

/** How `file` is shared with other computers, given the text of Linux's `/proc/self/mounts` or macOS's `mount`. */
export function sharingOf(file: string, mounts: string): 'network' | 'synced' | undefined {
  if (/^\\\\(?![?.]\\[a-z]:)/i.test(file)) return 'network';
  const types = new Map(mounts.split('\n').map(parseMount));
  const mountPoint = foldersUpFrom(file).find((folder) => types.has(folder));
  if (mountPoint && networkTypes.test(types.get(mountPoint) ?? '')) return 'network';
  return file.split(/[/\\]/).some((name) => syncedNames.test(name)) ? 'synced' : undefined;
}

function parseMount(line: string): [folder: string, type: string] {
  const [, folder = '', type = ''] = / on (\/.*) \(([^,)]+)/.exec(line) ?? line.split(' ');
  return [folder.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))), type];
}

/** Empty if the system will not say what is mounted, which loses only the warning. */
async function mountTable(): Promise<string> {
  try {
    if (process.platform === 'darwin') return (await promisify(execFile)('/sbin/mount', { timeout: 2000 })).stdout;
    return (await readText('/proc/self/mounts')) ?? '';
  } catch {
    return '';
  }
}
