/* From a workspace as it is now to its entry in the registry, and from there to what a host is told. */
import { isDeepStrictEqual } from 'node:util';
import type { WorkspaceRoot } from '../../model/workspace-root';
import type { WorkspaceCatalog } from './catalog';
import { exists } from './files';
import { anchorOf, type KnownWorkspace, type WorkspaceLayout } from './known-workspace';
import { hasSameFingerprint } from './place';
import { storeTimeOf } from './recognise';
import { nameRoots } from './root-names';
import { warnIfShared } from './shared-folder';
import type { WorkspaceLocation } from './workspace-query';

/** The entry that gives `store` to `layout`, with what is worth keeping from the entry `before`. */
export async function entryFor(
  layout: WorkspaceLayout,
  store: string,
  before: KnownWorkspace | undefined,
  relinked = false,
): Promise<KnownWorkspace> {
  const moved = before !== undefined && anchorOf(before).path !== anchorOf(layout).path;
  return {
    store,
    file: layout.file,
    ...nameRoots(layout, before, relinked),
    updatedAt: before?.updatedAt ?? 0,
    storeSeen: await exists(store),
    cameFrom: moved ? anchorOf(before).path : before?.cameFrom,
    replaced: before && !moved && !layout.file ? await replacedFolder(layout, before) : undefined,
  };
}

/** Tells whether the two would be stored alike. */
export function isUnchanged(entry: KnownWorkspace, before: KnownWorkspace | undefined): boolean {
  const stored = (value: KnownWorkspace): unknown => JSON.parse(JSON.stringify(value));
  return before !== undefined && isDeepStrictEqual(stored(entry), stored(before));
}

/** What a host is told of a saved entry. */
export async function locationOf(catalog: WorkspaceCatalog, entry: KnownWorkspace): Promise<WorkspaceLocation> {
  const notices = [...catalog.notices, ...(await warnIfShared(entry.store))];
  const roots: WorkspaceRoot[] = [];
  for (const { name, path: folder } of entry.roots) {
    if (await exists(folder)) roots.push({ name, folder });
    else notices.push(`The folder ${folder} is missing. Bring it back, or remove it from the workspace.`);
  }
  return { store: entry.store, roots, notices };
}

async function replacedFolder(layout: WorkspaceLayout, before: KnownWorkspace): Promise<KnownWorkspace['replaced']> {
  const { fingerprint } = anchorOf(before);
  if (fingerprint === undefined || hasSameFingerprint({ fingerprint }, anchorOf(layout))) return before.replaced;
  return { fingerprint, storeTime: await storeTimeOf(before.store) };
}
