/* Which workspace a command means when it is given only a folder. */
import os from 'node:os';
import path from 'node:path';
import { exists } from './files';
import { isUntitled, type KnownWorkspace, type Layout, type Root } from './known-workspace';
import { carriedAlong, findByPlace, findMoved, foldersUpFrom, isSame, placeAt, type Place } from './place';
import { recognise } from './recognise';
import { wasWritten } from './store-folders';

/** A workspace as it is on the disk now, and the registry's entry for it if there is one. */
export interface Identified {
  readonly layout: Layout;
  readonly known: KnownWorkspace | undefined;
}

/** The workspace that is just this folder. */
export function layoutOfFolder(folder: Place): Layout {
  return { roots: [{ ...folder, name: '' }] };
}

/** The nearest known workspace that is or holds `start`. A folder's own wins over a multi-root one that lists it. */
export async function findHolder(workspaces: readonly KnownWorkspace[], start: Place): Promise<Identified | undefined> {
  const roots = workspaces.flatMap((known) => (known.file ? known.roots.map((root) => ({ known, root })) : []));
  let inRepository = false;
  for (const folder of await projectFolders(start)) {
    const layout = layoutOfFolder(folder);
    const own = await recognise(workspaces, layout);
    // One stray command in a folder full of projects must not make them all one workspace.
    const isStray = inRepository && own?.guessed === true && !(await wasWritten(own.store));
    if (own && !isStray) return { layout, known: own };
    const listed = await findByPlace(roots, ({ root }) => root, folder);
    if (listed) return { layout: await followLayout(listed.known, listed.root, folder), known: listed.known };
    inRepository ||= await isRepository(folder);
  }
  return undefined;
}

/** The top of the git repository that holds `start`. */
export async function findRepository(start: Place): Promise<Place | undefined> {
  for (const folder of await projectFolders(start)) {
    if (await isRepository(folder)) return folder;
  }
  return undefined;
}

/** Tells whether `folder` is the top of a git repository or work tree. */
export function isRepository(folder: Place): Promise<boolean> {
  return exists(path.join(folder.path, '.git'));
}

/** `start` and the folders above it, short of those that hold unrelated projects, as the user's home folder does. */
async function projectFolders(start: Place): Promise<Place[]> {
  const home = (await placeAt(os.homedir()))?.path ?? os.homedir();
  const general = new Set([
    ...foldersUpFrom(home),
    ...['Desktop', 'Documents', 'Downloads'].map((name) => path.join(home, name)),
    (await placeAt(os.tmpdir()))?.path,
    path.parse(start.path).root,
  ]);
  const folders = [start];
  for (const folder of foldersUpFrom(start.path).slice(1)) {
    if (general.has(folder)) break;
    folders.push((await placeAt(folder)) ?? { path: folder });
  }
  return folders;
}

/** Where the file and roots of `known` are, given that its root `seen` is now at `now`. */
async function followLayout(known: KnownWorkspace, seen: Root, now: Place): Promise<Layout> {
  const follow = async (old: Place): Promise<Place> => {
    const candidates = [await placeAt(old.path), await placeAt(carriedAlong(old.path, seen.path, now.path))];
    const certain = candidates.find((place) => isSame(place, old)) ?? (await findMoved(old));
    return certain ?? candidates.find((place) => place !== undefined) ?? old;
  };
  const followRoot = async (root: Root): Promise<Root> => ({
    ...(root === seen ? now : await follow(root)),
    name: root.name,
  });
  const [first, ...rest] = known.roots;
  return {
    file: known.file && !isUntitled(known.file) ? await follow(known.file) : known.file,
    roots: [await followRoot(first), ...(await Promise.all(rest.map(followRoot)))],
  };
}
