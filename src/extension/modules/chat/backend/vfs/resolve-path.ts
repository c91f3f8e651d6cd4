import fs from 'node:fs';
import { dirname, isAbsolute, join, parse, sep } from 'node:path';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';
import { checkCanHold, isGitName } from './path-guards';
import { childOf, foldName, nameOf, parentOf } from './paths';
import type { StagedTree } from './staged-tree';

/** What a path is wanted for. */
export interface PathUse {
  /** Means the file itself, under whichever name, rather than this name of it. */
  readonly follow: boolean;
  readonly write: boolean;
}

const SEPARATORS = sep === '\\' ? /[\\/]/ : '/';

/** The one workspace path that `given` stands for in the staged tree. Refuses whatever leads out of the workspace. */
export async function resolvePath(tree: StagedTree, given: string, use: PathUse): Promise<string> {
  checkCanHold(given);
  const start = startOf(tree, given, use);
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

/** The spelling under which `folder` already holds `name`, where the file system would take the two for one. */
function spelling(tree: StagedTree, folder: string, name: string): string {
  if (tree.kindOf(childOf(folder, name))) return name;
  const twin = tree.children(folder).find(({ path }) => foldName(nameOf(path)) === foldName(name));
  return twin && tree.disk.ignoresCase(parentOf(twin.path)) ? nameOf(twin.path) : name;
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
