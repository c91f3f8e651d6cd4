import { exists, statOf } from './files';
import { anchorOf, isUntitled, type KnownWorkspace, type WorkspaceLayout } from './known-workspace';
import { findTracked, findMoved, hasSameFingerprint, type TrackedPath } from './place';

/** The one of `known` that `layout` is, perhaps under another name. */
export async function recognise(
  known: readonly KnownWorkspace[],
  layout: WorkspaceLayout,
): Promise<KnownWorkspace | undefined> {
  const alike = known.filter((workspace) => !workspace.file === !layout.file);
  const found = await findTracked(alike, anchorOf, anchorOf(layout));
  return found ?? (layout.file ? findByRoots(alike, layout) : findReplaced(alike, anchorOf(layout)));
}

/** Changes whenever the database is written. */
export async function storeTimeOf(store: string): Promise<string> {
  return String((await statOf(store))?.mtimeNs ?? 0);
}

/** An untitled workspace that was saved, or a file that was saved anew and then renamed, is known only by its roots. */
async function findByRoots(
  known: readonly KnownWorkspace[],
  { roots }: WorkspaceLayout,
): Promise<KnownWorkspace | undefined> {
  for (const workspace of known.toReversed()) {
    const sameRoots =
      workspace.roots.length === roots.length &&
      workspace.roots.every((old) => roots.some((root) => hasSameFingerprint(old, root) || old.path === root.path));
    if (sameRoots && (await isGone(anchorOf(workspace)))) return workspace;
  }
  return undefined;
}

async function isGone(file: TrackedPath): Promise<boolean> {
  return isUntitled(file) || !((await exists(file.path)) || (await findMoved(file)));
}

/**
 * A folder that moved far away looks deleted, so a new one at its path is given its history. When it turns up, it gets
 * the history back, unless the new folder has added to it.
 */
async function findReplaced(
  known: readonly KnownWorkspace[],
  folder: TrackedPath,
): Promise<KnownWorkspace | undefined> {
  const workspace = known.findLast(({ replaced }) => hasSameFingerprint(replaced, folder));
  return workspace && workspace.replaced?.storeTime === (await storeTimeOf(workspace.store)) ? workspace : undefined;
}
