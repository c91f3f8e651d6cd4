/*
 * The folders and names that the agent sees: what a path leads to, and the deletions and moves that change that. Each
 * change checks everything that it will touch before it stages anything.
 */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, parse, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { sizeInWords } from '../../../../../shared/wording';
import { sameData, type OverlayEntry } from '../events/files';
import { plainLookalikes } from '../text/lookalikes';
import type { Disk, PathKind } from './disk';
import { originAt, originOf, originOnceGone } from './moves';
import type { Overlay } from './overlay';
import {
  ancestorsOf,
  checkCanCreate,
  checkCanHold,
  childOf,
  foldName,
  isGitName,
  isWithin,
  nameOf,
  parentOf,
} from './paths';

/** A path and the kind of thing that it holds. */
export interface TreeEntry {
  readonly path: string;
  readonly kind: PathKind;
}

/** What a path is wanted for. */
export interface PathUse {
  /** The file itself is meant, so a last symlink is followed, and a hard link leads to the name that is staged. */
  readonly follow: boolean;
  readonly write: boolean;
}

/** Throws if an entry may not be touched. */
type EntryGuard = (entry: OverlayEntry) => Promise<void>;

const SEPARATORS = sep === '\\' ? /[\\/]/ : '/';
const OTHERS_READ = 0o004;
const HOME = /^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[\\/]|$)/;
/** Starts of a path that a model does not mean as a folder's name, and what each one is. */
const NOT_A_FOLDER: readonly (readonly [RegExp, string])[] = [
  [/^[a-z][\w+.-]+:\/\//i, 'it is an address, not a path'],
  [/^(\$[A-Z_][A-Z\d_]*|\$\{\w+\}|%\w+%|~[\w.-]+)[\\/]/, 'only a shell could expand its start'],
  ...(sep === '/'
    ? [[/^([a-z]:\/|[^/]*\\)/i, 'it is a Windows path, and this system separates names with /'] as const]
    : []),
];

/** The shape of the workspace as the agent sees it: the disk under the overlay. A staged file implies its folders. */
export class StagedTree {
  readonly disk: Disk;
  private index?: { edition: number; folders: Map<string, Map<string, PathKind | undefined>> };

  constructor(readonly overlay: Overlay) {
    this.disk = overlay.files.disk;
  }

  kindOf(path: string): PathKind | undefined {
    if (path === '') return 'folder';
    const staged = this.stagedIn(parentOf(path));
    return staged?.has(nameOf(path)) ? staged.get(nameOf(path)) : this.disk.kindOf(path);
  }

  /** What a folder holds, sorted by name. */
  children(folder: string): TreeEntry[] {
    const roots = this.disk.roots;
    const kinds: Map<string, PathKind | undefined> = roots.split(folder)
      ? this.disk.children(folder)
      : new Map(folder === '' ? roots.outermost.map(({ name }) => [name, 'folder']) : []);
    for (const [name, kind] of this.stagedIn(folder) ?? []) kinds.set(name, kind);
    return [...kinds.keys()].sort().flatMap((name) => {
      const kind = kinds.get(name);
      return kind ? [{ path: childOf(folder, name), kind }] : [];
    });
  }

  /** Everything under `folder`, each folder before what it holds, leaving out whatever `enter` turns down. */
  async *walk(folder: string, enter?: (entry: TreeEntry) => Promise<boolean>): AsyncGenerator<TreeEntry> {
    for (const entry of this.children(folder)) {
      if (enter && !(await enter(entry))) continue;
      yield entry;
      if (entry.kind === 'folder') yield* this.walk(entry.path, enter);
    }
  }

  /** The names in `folder` that the overlay changes; undefined stands for a deletion. */
  private stagedIn(folder: string): ReadonlyMap<string, PathKind | undefined> | undefined {
    if (this.index?.edition !== this.overlay.edition) {
      const folders = new Map<string, Map<string, PathKind | undefined>>();
      const set = (path: string, kind: PathKind | undefined): void => {
        const names = folders.get(parentOf(path)) ?? new Map<string, PathKind | undefined>();
        folders.set(parentOf(path), names.set(nameOf(path), kind));
      };
      const entries = [...this.overlay.entries.values()];
      for (const { path, staged } of entries) set(path, staged?.kind);
      for (const { path, staged } of entries) if (staged) for (const above of ancestorsOf(path)) set(above, 'folder');
      this.index = { edition: this.overlay.edition, folders };
    }
    return this.index.folders.get(folder);
  }
}

/** The one workspace path that `given` stands for in the staged tree. Refuses whatever leads out of the workspace. */
export async function resolvePath(tree: StagedTree, given: string, use: PathUse): Promise<string> {
  checkCanHold(given);
  const start = startOf(tree, expanded(tree, given), use);
  if (!start) return '';
  const { roots } = tree.disk;
  const names = [...start.names];
  let file = start.folder;
  let hops = 0;

  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    if (use.write && isGitName(name)) throw refused(given, 'it is inside a .git folder, which Greenroom never writes');
    const folder = roots.pathOf(file);
    if (folder !== undefined && !['folder', undefined].includes(tree.kindOf(folder))) {
      throw new GreenroomError('invalid', `Can't use ${given}: ${folder} is a file, not a folder.`);
    }
    const next = name === '..' ? dirname(file) : join(file, folder === undefined ? name : spelling(tree, folder, name));
    const target = use.follow || names.length > 0 ? await linkTarget(tree, next) : undefined;
    if (target === undefined) {
      file = next;
      continue;
    }
    if (++hops > limits.symlinkHops) throw refused(given, 'its symlinks go round in a circle');
    if (isAbsolute(target)) file = parse(target).root;
    names.unshift(...namesOf(target));
  }

  const path = roots.pathOf(file);
  if (path === undefined) throw refused(given, `it leads outside the workspace${hops > 0 ? ' through a symlink' : ''}`);
  return use.follow ? stagedNameOf(tree, path) : path;
}

/** Resolves `~` and `file:`, and refuses the like. A name that the workspace really has, or one after `./`, is just a name. */
function expanded(tree: StagedTree, given: string): string {
  const problem = NOT_A_FOLDER.find(([start]) => start.test(given))?.[1];
  const isUrl = /^file:\//i.test(given);
  if (problem === undefined && !isUrl && !HOME.test(given)) return given;
  const [first = ''] = namesOf(given);
  if (tree.disk.roots.all.some(({ name }) => name === first || tree.kindOf(childOf(name, first)))) return given;
  if (HOME.test(given)) return given.replace(HOME, () => homedir());
  if (!isUrl) throw refused(given, `${problem}. Give a path in the workspace, with ./ before it if this is its name`);
  let file: string;
  try {
    file = fileURLToPath(given);
  } catch {
    throw refused(given, 'it names no file on this machine');
  }
  checkCanHold(file);
  return file;
}

/** The error for a path that holds nothing. It names a neighbour that a model could have taken for it. */
export function missingPath(tree: StagedTree, what: string, path: string): GreenroomError {
  const looks = (each: string): string => plainLookalikes(foldName(nameOf(each))).replaceAll('\xa0', ' ');
  const twin = tree.children(parentOf(path)).find((entry) => entry.path !== path && looks(entry.path) === looks(path));
  const spelled = JSON.stringify(twin?.path ?? '').replace(
    /[^ -~]/g,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return new GreenroomError('not-found', `There is no ${what} ${path}.${twin ? ` There is ${spelled}.` : ''}`);
}

/** Where the walk begins; undefined for the top of a multi-root workspace, which is no place on the disk. */
function startOf(tree: StagedTree, given: string, use: PathUse): { folder: string; names: string[] } | undefined {
  const names = namesOf(given);
  if (isAbsolute(given)) return { folder: parse(given).root, names };
  const roots = tree.disk.roots.all;
  const named = roots.find((root) => root.name === names[0]);
  if (named) return { folder: named.folder, names: names.slice(1) };
  if (roots.length === 1 && roots[0]) return { folder: roots[0].folder, names };
  if (names.length === 0) return undefined;

  const inner = names.join('/');
  const holders = roots.filter((root) => !names.includes('..') && tree.kindOf(childOf(root.name, inner)));
  if (holders.length === 1 && holders[0]) return { folder: holders[0].folder, names };
  const choices = (holders.length > 0 ? holders : roots).map((root) => childOf(root.name, inner)).join(' or ');
  const problem = holders.length > 0 || use.write ? 'is ambiguous' : 'is in none of the roots';
  throw new GreenroomError('invalid', `${given} ${problem}. Start the path with its root's name: ${choices}.`);
}

function namesOf(path: string): string[] {
  const inner = isAbsolute(path) ? path.slice(parse(path).root.length) : path;
  return inner.split(SEPARATORS).filter((name) => name !== '' && name !== '.');
}

/**
 * The spelling under which `folder` already holds `name`. Nobody can tell two Unicode forms of a name apart, so those are
 * always one name. Two cases are one where the file system takes them for one.
 */
function spelling(tree: StagedTree, folder: string, name: string): string {
  if (tree.kindOf(childOf(folder, name))) return name;
  const twins = tree.children(folder).filter(({ path }) => foldName(nameOf(path)) === foldName(name));
  const twin =
    twins.find(({ path }) => nameOf(path).normalize() === name.normalize()) ??
    twins.find(({ path }) => tree.disk.ignoresCase(parentOf(path)));
  return twin ? nameOf(twin.path) : name;
}

async function linkTarget(tree: StagedTree, file: string): Promise<string | undefined> {
  const path = tree.disk.roots.pathOf(file);
  if (path === undefined) {
    // The way into the workspace may itself be a symlink, as /tmp is on macOS.
    return fs.promises.readlink(file).catch(() => undefined);
  }
  if (tree.kindOf(path) !== 'link') return undefined;
  const { staged } = (await tree.overlay.get(path)).entry;
  return staged?.kind === 'link' ? staged.target : undefined;
}

/** Hard links are one file, so its changes are staged under the first of its names to be changed. */
function stagedNameOf(tree: StagedTree, path: string): string {
  const inode = tree.overlay.entries.has(path) ? undefined : tree.disk.inodeOf(path);
  if (inode === undefined) return path;
  const entries = [...tree.overlay.entries.values()];
  return entries.find(({ staged }) => staged?.kind === 'file' && staged.inode === inode)?.path ?? path;
}

function refused(given: string, why: string): GreenroomError {
  return new GreenroomError('refused', `Can't use ${given}: ${why}.`);
}

/** Stages the deletion of `path` and of all that it holds. */
export async function deletePath(tree: StagedTree, path: string, guard: EntryGuard): Promise<void> {
  for (const entry of await gather(tree, path, 'delete', guard)) await remove(tree, entry);
}

/** Stages a move as a deletion and an addition that are decided together. It never replaces anything. */
export async function movePath(
  tree: StagedTree,
  givenFrom: string,
  givenTo: string,
  guard: EntryGuard,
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
    const origin = originOf(source);
    overlay.seenFiles.moved(source.path, path);
    await remove(tree, source);
    if (!staged || implied) continue;
    await overlay.stage({ ...(await overlay.get(path)).entry, movedFrom: originAt(overlay, path, origin) }, staged);
  }
  return { from, to };
}

async function remove({ overlay }: StagedTree, entry: OverlayEntry): Promise<void> {
  await overlay.stage({ ...entry, movedFrom: originOnceGone(entry) }, null);
  overlay.seenFiles.wrote(entry.path, null);
}

/** The entries of `path` and of everything under it. */
async function gather(tree: StagedTree, path: string, verb: string, guard: EntryGuard): Promise<OverlayEntry[]> {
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
