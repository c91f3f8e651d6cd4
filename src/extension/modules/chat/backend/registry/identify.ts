/* Works out which workspace a host means, and recognises it after a rename or a move. Nothing here writes. */
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import { exists, statOf } from './files';
import {
  anchorOf,
  isUntitled,
  type KnownWorkspace,
  type TrackedRoot,
  type WorkspaceLayout,
  type WorkspaceQuery,
} from './known-workspace';
import { storeTimeOf, wasWritten } from './store-folders';
import {
  movedAlong,
  findMoved,
  findTracked,
  foldersUpFrom,
  hasSameFingerprint,
  realPathOf,
  trackPath,
  workspaceFileEnding,
  type TrackedPath,
} from './tracked-path';

type Folders = readonly { readonly name: string; readonly path: string }[];

/** A workspace as it is on the disk now, and the registry's entry for it if there is one. */
interface Identified {
  readonly layout: WorkspaceLayout;
  readonly known: KnownWorkspace | undefined;
}

/** The workspace that `query` means, among the registry's `workspaces`. */
export async function identify(workspaces: readonly KnownWorkspace[], query: WorkspaceQuery): Promise<Identified> {
  const recognised = async (layout: WorkspaceLayout): Promise<Identified> => ({
    layout,
    known: await recognise(workspaces, layout),
  });
  if (query.kind === 'window') return recognised(await layoutOfWindow(query.folders, query.workspaceFile));
  if (query.path.endsWith(workspaceFileEnding) && (await statOf(query.path))?.isFile()) {
    return recognised(await layoutOfFile(query.path, await readWorkspaceFile(query.path)));
  }

  const folder = await existingFolder(query.path);
  const enclosing = await findEnclosing(workspaces, query.kind === 'at' ? [folder] : await projectFolders(folder));
  if (enclosing) return enclosing;
  return recognised(layoutOfFolder(query.kind === 'around' ? await guessProject(workspaces, folder) : folder));
}

async function layoutOfWindow(folders: Folders, file: string | undefined): Promise<WorkspaceLayout> {
  const [only] = folders;
  if (file === undefined && only && folders.length === 1) return layoutOfFolder(await existingFolder(only.path));
  return layoutOfFile(file ?? `untitled:${folders.map((folder) => folder.path).join()}`, folders);
}

async function layoutOfFile(file: string, folders: Folders): Promise<WorkspaceLayout> {
  const roots = new Map<string, TrackedRoot>();
  for (const { name, path: given } of folders) {
    const tracked = (await trackPath(given)) ?? { path: await realPathOf(given) };
    if (!roots.has(tracked.path)) roots.set(tracked.path, { ...tracked, name });
  }
  const [first, ...rest] = roots.values();
  if (!first) throw new GreenroomError('invalid', 'This workspace has no folder on this computer. Add or open one.');
  const tracked = path.isAbsolute(file) ? await trackPath(file) : undefined;
  return { file: tracked ?? { path: file }, roots: [first, ...rest] };
}

async function existingFolder(given: string): Promise<TrackedPath> {
  const tracked = await trackPath(given);
  if (!tracked) throw new GreenroomError('not-found', `There is no folder at ${given}. Check the path.`);
  if ((await statOf(given))?.isDirectory()) return tracked;
  throw new GreenroomError('invalid', `${given} is not a workspace. Give a folder or a ${workspaceFileEnding} file.`);
}

const workspaceFileSchema = z.object({
  folders: z.array(z.object({ name: z.string().optional(), path: z.string().optional(), uri: z.string().optional() })),
});

/** The local folders that a `.code-workspace` file lists, named as the editor names them. */
async function readWorkspaceFile(file: string): Promise<{ name: string; path: string }[]> {
  const errors: ParseError[] = [];
  const text = (await fs.readFile(file, 'utf8')).replace(/^\uFEFF/, '');
  const parsed = workspaceFileSchema.safeParse(parse(text, errors, { allowTrailingComma: true }));
  if (errors.length > 0 || !parsed.success) {
    throw new GreenroomError('invalid', `Can't read the list of folders in ${file}. Open it in the editor to fix it.`);
  }
  return parsed.data.folders.flatMap((entry) => {
    const given = entry.path ?? (entry.uri?.startsWith('file:') ? fileURLToPath(entry.uri) : undefined);
    if (given === undefined) return [];
    const folder = path.resolve(path.dirname(file), given);
    return [{ name: entry.name ?? path.basename(folder), path: folder }];
  });
}

/** The workspace that is just this folder. */
function layoutOfFolder(folder: TrackedPath): WorkspaceLayout {
  return { roots: [{ ...folder, name: '' }] };
}

/**
 * The known workspace of the first of `folders` that has one. A folder's own workspace wins over a multi-root one that
 * lists it. A stray one does not count, or running one command in a folder would decide where later ones keep history.
 */
async function findEnclosing(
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
async function guessProject(workspaces: readonly KnownWorkspace[], start: TrackedPath): Promise<TrackedPath> {
  const folders = await projectFolders(start);
  for (const folder of folders) if (await exists(path.join(folder.path, '.git'))) return folder;
  for (const folder of folders) if (await recognise(workspaces, layoutOfFolder(folder))) return folder;
  return start;
}

/** Tells whether a workspace is known only because a command was started in it, and has stored nothing. */
async function isStray({ guessed, store }: KnownWorkspace): Promise<boolean> {
  return guessed === true && !(await wasWritten(store));
}

/** `start` and the folders above it, up to the first that holds unrelated projects, such as the home folder. */
async function projectFolders(start: TrackedPath): Promise<TrackedPath[]> {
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
    const candidates = [await trackPath(old.path), await trackPath(movedAlong(old.path, seen.path, now.path))];
    const certain = candidates.find((tracked) => hasSameFingerprint(tracked, old)) ?? (await findMoved(old));
    return certain ?? candidates.find((tracked) => tracked !== undefined) ?? old;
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

/** The one of `known` that `layout` is, perhaps under another name. */
export async function recognise(
  known: readonly KnownWorkspace[],
  layout: WorkspaceLayout,
): Promise<KnownWorkspace | undefined> {
  const alike = known.filter((workspace) => !workspace.file === !layout.file);
  const found = await findTracked(alike, anchorOf, anchorOf(layout));
  return found ?? (layout.file ? findByRoots(alike, layout) : findReplaced(alike, anchorOf(layout)));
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
 * A folder that moved far away looks deleted, so a new folder at its path is given its history. When the old one turns
 * up, it gets the history back, unless the new folder has added to it.
 */
async function findReplaced(
  known: readonly KnownWorkspace[],
  folder: TrackedPath,
): Promise<KnownWorkspace | undefined> {
  const workspace = known.findLast(({ replaced }) => hasSameFingerprint(replaced, folder));
  return workspace && workspace.replaced?.storeTime === (await storeTimeOf(workspace.store)) ? workspace : undefined;
}
