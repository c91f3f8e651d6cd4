/* Staging the changes that reshape the tree. Each checks everything that it will touch before it stages anything. */
import { basename } from 'node:path';
import { sameData } from '../model/content';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';
import { sizeInWords } from '../model/wording';
import type { OverlayEntry } from '../model/overlay-entry';
import { checkCanCreate, checkCanHold, isGitName } from './path-guards';
import { childOf, isWithin, nameOf, parentOf } from './paths';
import { resolvePath } from './resolve-path';
import type { StagedTree } from './staged-tree';

/** Throws if an entry may not be touched. */
type Guard = (entry: OverlayEntry) => Promise<void>;

const OTHERS_READ = 0o004;

/** Stages a new folder, unless there is one. */
export async function createFolder(tree: StagedTree, path: string): Promise<void> {
  const kind = tree.kindOf(path);
  if (kind === 'folder') return;
  if (kind) throw new GreenroomError('invalid', `Can't create the folder ${path}: there is a file of that name.`);
  checkCanCreate(path);
  await tree.overlay.stage((await tree.overlay.get(path)).entry, { kind: 'folder' });
}

/** Stages the deletion of `path` and of all that it holds. */
export async function deletePath(tree: StagedTree, path: string, guard: Guard): Promise<void> {
  for (const entry of await gather(tree, path, 'delete', guard)) await remove(tree, entry);
}

/** Stages a move as a deletion and an addition that are decided together. It never replaces anything. */
export async function movePath(
  tree: StagedTree,
  givenFrom: string,
  givenTo: string,
  guard: Guard,
): Promise<{ from: string; to: string }> {
  const { overlay } = tree;
  const from = await resolvePath(tree, givenFrom, { follow: false, write: true });
  const resolved = await resolvePath(tree, givenTo, { follow: false, write: true });
  // Where case is ignored, the new name of a rename that only changes case resolves to the old one.
  const to = resolved === from ? childOf(parentOf(from), basename(givenTo)) : resolved;
  const entries = await gather(tree, from, 'move', guard);
  if (tree.kindOf(to))
    throw new GreenroomError(
      'invalid',
      `Can't move ${from} to ${to}: that exists. Delete it first, or choose another name.`,
    );
  if (isWithin(to, from)) throw new GreenroomError('invalid', `Can't move ${from} into itself.`);
  checkCanCreate(to);

  const moves = entries.map((source) => ({ source, path: to + source.path.slice(from.length) }));
  for (const { path } of moves) checkCanHold(path);
  const filled = new Set(entries.map((entry) => parentOf(entry.path)));
  for (const { source, path } of moves) {
    const { staged } = source;
    // A folder's files imply it, so it needs an entry of its own only if it is empty or private.
    const implied =
      staged?.kind === 'folder' && filled.has(source.path) && ((staged.mode ?? OTHERS_READ) & OTHERS_READ) !== 0;
    const origin = source.movedFrom ?? (source.base === null ? undefined : source.path);
    overlay.seenFiles.moved(source.path, path);
    await remove(tree, source);
    if (!staged || implied) continue;
    await overlay.stage(
      { ...(await overlay.get(path)).entry, movedFrom: origin === path ? undefined : origin },
      staged,
    );
  }
  return { from, to };
}

async function remove({ overlay }: StagedTree, entry: OverlayEntry): Promise<void> {
  await overlay.stage({ ...entry, movedFrom: undefined }, null);
  overlay.seenFiles.wrote(entry.path, null);
}

/** The entries of `path` and of everything under it. */
async function gather(tree: StagedTree, path: string, verb: string, guard: Guard): Promise<OverlayEntry[]> {
  const refuse = (why: string): GreenroomError =>
    new GreenroomError('refused', `Can't ${verb} ${path || '.'}: ${why}.`);
  const kind = tree.kindOf(path);
  if (!kind) throw new GreenroomError('not-found', `Can't ${verb} ${path}: there is no such file or folder.`);
  const { roots } = tree.disk;
  if (roots.all.some((root) => isWithin(roots.pathOf(root.folder) ?? root.name, path)))
    throw refuse('it is, or holds, a root of the workspace');

  const paths = [path];
  let bytes = 0;
  for await (const inside of kind === 'folder' ? tree.walk(path) : []) {
    if (isGitName(nameOf(inside.path)))
      throw refuse(`it holds ${inside.path}, and Greenroom never writes a .git folder`);
    if (inside.path.includes('\ufffd') && !tree.kindOf(inside.path))
      throw refuse('it holds a name that is not valid Unicode');
    bytes += Number(tree.disk.stat(inside.path)?.size ?? 0);
    if (paths.push(inside.path) > limits.folderFiles) throw refuse(`it holds more than ${limits.folderFiles} files`);
    if (bytes > limits.folderBytes) throw refuse(`it holds more than ${sizeInWords(limits.folderBytes)}`);
  }

  const entries: OverlayEntry[] = [];
  for (const each of paths) {
    const { entry } = await tree.overlay.get(each);
    await guard(entry);
    if (
      entry.staged?.kind === 'file' &&
      entry.staged.inode &&
      entry.base &&
      !sameData(entry.base, entry.staged) &&
      !entry.movedFrom
    ) {
      throw refuse(`${each} has other names (hard links) that share its staged edits, which must be flushed first`);
    }
    entries.push(entry);
  }
  return entries;
}
