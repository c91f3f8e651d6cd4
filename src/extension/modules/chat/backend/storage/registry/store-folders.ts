/* A store's folder holds the database and an identity file, which says whose it is when the registry cannot. */
import path from 'node:path';
import { hashOf } from '../../model/blob';
import { hasCode } from '../../model/errors';
import { redoLogOf } from '../sqlite/redo-log';
import { copyTo, exists, keepAside, listFolder } from './files';
import { knownWorkspaceSchema, type KnownWorkspace } from './known-workspace';
import { readVersioned, writeVersioned } from './versioned-file';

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

/** The workspaces whose stores `freeStore` put in any of `bases`. One of a newer release must not bar the others. */
export async function workspacesIn(bases: readonly string[]): Promise<KnownWorkspace[]> {
  const found: KnownWorkspace[] = [];
  for (const base of new Set(bases)) {
    const names = await listFolder(base);
    if (!names.includes(identityName)) continue;
    for (const folder of ['', ...names.filter((name) => /^\d+$/.test(name))]) {
      const workspace = await readIdentity(path.join(base, folder, databaseName)).catch((error: unknown) => {
        if (!hasCode(error, 'too-new')) throw error;
      });
      if (workspace) found.push(workspace);
    }
  }
  return found;
}

/** The folders like a window's `storage`, which the editor lays out as `workspaceStorage/WINDOW/EXTENSION`. */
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
