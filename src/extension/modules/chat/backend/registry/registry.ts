/*
 * The per-user registry, which leads every host to a workspace's one store.
 *
 * 1. Whoever opens a workspace first chooses where its store goes, under a lock. Everyone else follows.
 * 2. History follows a rename only where identity is certain.
 * 3. No store is ever overwritten, moved or forgotten here. One that loses its workspace can be relinked.
 * 4. Nothing is written in the workspace.
 */
import fs from 'node:fs/promises';
import { GreenroomError } from '../../../../../shared/errors';
import { withCatalog, type WorkspaceCatalog } from './catalog';
import { exists, statOf } from './files';
import { identify } from './identify';
import {
  anchorOf,
  type KnownWorkspace,
  type LostWorkspace,
  type WorkspaceLayout,
  type WorkspaceLocation,
  type WorkspaceQuery,
} from './known-workspace';
import { entryFor, locate, locationOf, lostAmong } from './locate';
import { copyDatabase, freeStore, readIdentity, wasWritten } from './store-folders';
import { findTracked, realPathOf, trackPath } from './tracked-path';

/** Finds the workspace's store and roots, registering it if it is new. */
export function locateWorkspace(query: WorkspaceQuery): Promise<WorkspaceLocation> {
  return withCatalog(query, (catalog) => locate(catalog, query));
}

/**
 * Gives the workspace the history that `from` names: a store, a backup, or the folder or workspace file where another
 * workspace was. The history that it had becomes one of the `lostWorkspaces`. No store is changed or removed.
 */
export function relinkWorkspace(query: WorkspaceQuery, from: string): Promise<WorkspaceLocation> {
  return withCatalog(query, (catalog) => relink(catalog, query, from));
}

/** The histories that could be relinked, because their workspace is gone or has another store now. Latest first. */
export function lostWorkspaces(query: WorkspaceQuery): Promise<LostWorkspace[]> {
  return withCatalog(query, async (catalog) => {
    const { known } = await identify(catalog.inUse(), query);
    const others = catalog.all().filter((workspace) => workspace !== known);
    const lost = await lostAmong(catalog, others);
    return lost.map((workspace) => ({ was: anchorOf(workspace).path, store: workspace.store }));
  });
}

const sqliteHeader = Buffer.from('SQLite format 3\0');

async function relink(catalog: WorkspaceCatalog, query: WorkspaceQuery, from: string): Promise<WorkspaceLocation> {
  const { layout, known: current } = await identify(catalog.inUse(), query);
  const source = await findSource(catalog, from, current);
  if (source && source.store === current?.store) return locate(catalog, query);
  if (source) await checkFits(catalog, source, layout);

  const store = source?.store ?? (await copyBackup(catalog, catalog.baseFor(query, layout), from));
  const entry = { ...(await entryFor(layout, store, source ?? current, true)), updatedAt: catalog.now() };
  // The new entry comes first: after a crash between the two, the later of two entries wins.
  await catalog.save(entry, ...(current ? [{ ...current, setAside: true }] : []));
  if (current && (await exists(current.store))) {
    catalog.notices.push(
      `The history that this workspace had is kept. To go back to it, run: greenroom relink "${current.store}"`,
    );
  }
  return locationOf(catalog, entry);
}

/** The workspace whose store, folder or file `from` is or was. Undefined for anything else, such as a backup. */
async function findSource(
  catalog: WorkspaceCatalog,
  from: string,
  current: KnownWorkspace | undefined,
): Promise<KnownWorkspace | undefined> {
  const real = await realPathOf(from);
  const tracked = (await trackPath(from)) ?? { path: real };
  const others = catalog.all().filter((workspace) => workspace !== current);
  const inUse = others.filter((workspace) => !workspace.setAside);
  const isCurrent = current && [anchorOf(current).path, current.cameFrom].includes(real);
  return (
    catalog.get(from) ??
    (await findByStore(catalog, real)) ??
    (await findTracked(inUse, anchorOf, tracked)) ??
    inUse.findLast((workspace) => anchorOf(workspace).path === real) ??
    (isCurrent ? current : others.findLast((workspace) => anchorOf(workspace).path === real))
  );
}

async function findByStore(catalog: WorkspaceCatalog, real: string): Promise<KnownWorkspace | undefined> {
  const unlisted = await readIdentity(real);
  if (!unlisted) return undefined;
  for (const workspace of catalog.all()) {
    if ((await realPathOf(workspace.store)) === real) return workspace;
  }
  return unlisted;
}

async function checkFits(catalog: WorkspaceCatalog, source: KnownWorkspace, layout: WorkspaceLayout): Promise<void> {
  const was = anchorOf(source).path;
  if (!(await exists(source.store))) {
    throw new GreenroomError('not-found', `The history of ${was} was in ${source.store}, which is gone. Try a backup.`);
  }
  if (!source.file !== !layout.file) {
    const kind = source.file ? 'a multi-root workspace' : 'a single folder';
    throw new GreenroomError(
      'invalid',
      `The history of ${was} is that of ${kind}, so its paths would not fit this workspace. Relink it from ${kind}.`,
    );
  }
  if (catalog.get(source.store) && (await lostAmong(catalog, [source])).length === 0) {
    catalog.notices.push(
      `${was} no longer has this history. To give it back, run there: greenroom relink "${source.store}"`,
    );
  }
}

/** The workspace gets a copy, so that the backup is never written to. */
async function copyBackup(catalog: WorkspaceCatalog, base: string, file: string): Promise<string> {
  if (!(await isDatabase(file))) {
    throw new GreenroomError(
      'not-found',
      `${file} is neither a workspace with history nor a backup. Run "greenroom relink" alone to list what is known.`,
    );
  }
  // Another database's redo log, left in the folder, could be played into the copy.
  const store = await freeStore(
    base,
    async (store) => catalog.get(store) !== undefined || (await exists(store)) || wasWritten(store),
  );
  await copyDatabase(store, file);
  return store;
}

async function isDatabase(file: string): Promise<boolean> {
  if (!(await statOf(file))?.isFile()) return false;
  const handle = await fs.open(file);
  try {
    return (await handle.read(Buffer.alloc(sqliteHeader.length))).buffer.equals(sqliteHeader);
  } finally {
    await handle.close();
  }
}
