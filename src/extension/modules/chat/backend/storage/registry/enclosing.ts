/* Which workspace a command means when it is given only a folder. */
import os from 'node:os';
import path from 'node:path';
import { exists } from './files';
import { isUntitled, type KnownWorkspace, type WorkspaceLayout, type TrackedRoot } from './known-workspace';
import {
  carriedAlong,
  findTracked,
  findMoved,
  foldersUpFrom,
  hasSameFingerprint,
  trackPath,
  type TrackedPath,
} from './place';
import { recognise } from './recognise';
import { wasWritten } from './store-folders';

/** A workspace as it is on the disk now, and the registry's entry for it if there is one. */
export interface Identified {
  readonly layout: WorkspaceLayout;
  readonly known: KnownWorkspace | undefined;
}

/** The workspace that is just this folder. */
export function layoutOfFolder(folder: TrackedPath): WorkspaceLayout {
  return { roots: [{ ...folder, name: '' }] };
}

/**
 * The known workspace of the first of `folders` that has one. A folder's own wins over a multi-root one that lists it. A stray
 * one does not count: having looked at a folder must not change where later commands keep their history.
 */
export async function findHolder(
  workspaces: readonly KnownWorkspace[],
  folders: readonly TrackedPath[],
): Promise<Identified | undefined> {
  const roots = workspaces.flatMap((known) => (known.file ? known.roots.map((root) => ({ known, root })) : []));
  for (const folder of folders) {
    const layout = layoutOfFolder(folder);
    const own = await recognise(workspaces, layout);
    if (own && !(await isStray(own))) return { layout, known: own };
    const listed = await findTracked(roots, ({ root }) => root, folder);
    if (listed) return { layout: await followLayout(listed.known, listed.root, folder), known: listed.known };
  }
  return undefined;
}

/** The top of the git repository that holds `start`, else the nearest folder where a command was run, else `start`. */
export async function guessProject(workspaces: readonly KnownWorkspace[], start: TrackedPath): Promise<TrackedPath> {
  const folders = await projectFolders(start);
  for (const folder of folders) if (await exists(path.join(folder.path, '.git'))) return folder;
  for (const folder of folders) if (await recognise(workspaces, layoutOfFolder(folder))) return folder;
  return start;
}

/** Tells whether a workspace is known only because a command was started in it, and has stored nothing. */
async function isStray({ guessed, store }: KnownWorkspace): Promise<boolean> {
  return guessed === true && !(await wasWritten(store));
}

/** `start` and the folders above it, short of those that hold unrelated projects, as the user's home folder does. */
export async function projectFolders(start: TrackedPath): Promise<TrackedPath[]> {
  const home = (await trackPath(os.homedir()))?.path ?? os.homedir();
  const general = new Set([
    ...foldersUpFrom(home),
    ...['Desktop', 'Documents', 'Downloads'].map((name) => path.join(home, name)),
    (await trackPath(os.tmpdir()))?.path,
    path.parse(start.path).root,
  ]);
  const folders = [start];
  for (const folder of foldersUpFrom(start.path).slice(1)) {
    if (general.has(folder)) break;
    folders.push((await trackPath(folder)) ?? { path: folder });
  }
  return folders;
}

/** Where the file and roots of `known` are, given that its root `seen` is now at `now`. */
async function followLayout(known: KnownWorkspace, seen: TrackedRoot, now: TrackedPath): Promise<WorkspaceLayout> {
  const follow = async (old: TrackedPath): Promise<TrackedPath> => {
    const candidates = [await trackPath(old.path), await trackPath(carriedAlong(old.path, seen.path, now.path))];
    const certain = candidates.find((place) => hasSameFingerprint(place, old)) ?? (await findMoved(old));
    return certain ?? candidates.find((place) => place !== undefined) ?? old;
  };
  const followRoot = async (root: TrackedRoot): Promise<TrackedRoot> => ({
    ...(root === seen ? now : await follow(root)),
    name: root.name,
  });
  const [first, ...rest] = known.roots;
  return {
    file: known.file && !isUntitled(known.file) ? await follow(known.file) : known.file,
    roots: [await followRoot(first), ...(await Promise.all(rest.map(followRoot)))],
  };
}
