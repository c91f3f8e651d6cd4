import os from 'node:os';
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { GreenroomError } from '../../../../../shared/errors';
import { repositoryOf } from '../vfs/ignore-rules';
import { realName, type Roots } from '../vfs/paths';
import { liesIn, statsOf, withSlashes } from './folders';
import { gitFoldersOf } from './repositories';

/** The real folders that a tree stands in for: the roots, the repositories around them, and those ones' git folders. */
export class Areas {
  /** None lies in another. */
  readonly folders: readonly string[];
  readonly rootFolders: readonly string[];
  private readonly gitFolders: string[] = [];

  /** `trees` is where the trees themselves are kept. */
  constructor(
    readonly roots: Roots,
    trees: string,
  ) {
    this.rootFolders = roots.outermost.map(({ folder }) => folder);
    const folders = new Set<string>();
    for (const folder of this.rootFolders) {
      if (liesIn(trees, folder)) {
        throw new GreenroomError(
          'refused',
          `Can't run commands in ${folder}: it holds Greenroom's own data, ${trees}. Open a folder inside it.`,
        );
      }
      if (!statsOf(folder)?.isDirectory()) {
        throw new GreenroomError('not-found', `Can't run commands: the workspace's folder ${folder} is missing.`);
      }
      const top = repositoryOf(folder);
      // A repository of dotfiles is no project.
      folders.add(top === undefined || liesIn(trees, top) || liesIn(os.homedir(), top) ? folder : top);
      if (top !== undefined) this.gitFolders.push(...gitFoldersOf(top));
    }
    const all = [...new Set([...folders, ...this.gitFolders])];
    this.folders = all.filter((folder) => !all.some((other) => other !== folder && liesIn(folder, other))).sort();
  }

  /** The area that holds the absolute `file`. */
  of(file: string): string | undefined {
    return this.folders.find((folder) => liesIn(file, folder));
  }

  /** Tells whether `file` is, or lies in, a repository's own data. */
  isGit(file: string): boolean {
    // A worktree may lie inside its repository's git folder, so only what is below a root counts there.
    if (this.holdsRoot(file)) return false;
    const root = this.rootFolders.find((folder) => liesIn(file, folder)) ?? '';
    if ((file.slice(root.length) + sep).includes(`${sep}.git${sep}`)) return true;
    return this.gitFolders.some((folder) => folder.length > root.length && liesIn(file, folder));
  }

  /** Tells whether `file` is a root's folder, or one above it. */
  holdsRoot(file: string): boolean {
    return this.rootFolders.some((folder) => liesIn(folder, file));
  }
}

/**
 * Where a tree keeps its copy of each of the user's files, and under which name commands see that copy. All over
 * `tree/`, a `file` is the absolute name that something has or would have among the user's files.
 */
export class TreeLayout {
  /** Each name that commands know an area by, in each spelling that programs print, with the real name. */
  readonly aliases = new Map<string, string>();
  private readonly copies = new Map<string, string>();

  /** The areas keep their names under `top`, and their places beside each other. `isMounted` shows them at the real paths. */
  constructor(
    readonly areas: Areas,
    readonly top: string,
    readonly isMounted: boolean,
  ) {
    const drives = [...new Set(areas.folders.map((area) => parse(area).root))];
    for (const area of areas.folders) {
      const drive = parse(area).root;
      const parents = areas.folders.filter((each) => parse(each).root === drive).map((each) => dirname(each));
      let shared = dirname(area);
      while (!parents.every((parent) => liesIn(parent, shared))) shared = dirname(shared);
      const copy = join(top, drives.length > 1 ? String(drives.indexOf(drive)) : '', relative(shared, area));
      this.copies.set(area, copy);
      for (const spell of isMounted ? [] : [asUrl, asInGitBash, withSlashes, String])
        this.aliases.set(spell(copy), spell(area));
    }
  }

  /** Where this process finds the tree's copy of `file`. */
  locate(file: string): string {
    for (const [area, copy] of this.copies) if (liesIn(file, area)) return copy + file.slice(area.length);
    throw new Error(`${file} is in no area of the tree.`);
  }

  /** The name under which commands find the tree's copy of `file`. */
  seen(file: string): string {
    return this.isMounted ? file : this.locate(file);
  }

  /** `text` with the real paths in it turned into those that commands know. */
  toSeen(text: string): string {
    if (this.isMounted) return text;
    return replacePaths(text, new Map([...this.aliases].map(([alias, real]) => [real, alias])));
  }

  /** The reverse of `toSeen`. */
  toReal(text: string): string {
    return replacePaths(text, this.aliases);
  }

  /** The target that the link `file` needs in the tree: one that ends in an area must end in its copy. */
  linkTarget(file: string, target: string): string {
    const area = this.areas.of(file) ?? file;
    const climbsOut = join(relative(area, dirname(file)), target).split(sep)[0] === '..';
    if (this.isMounted || (!isAbsolute(target) && !climbsOut)) return target;
    const named = resolve(dirname(file), target);
    const inside = [named, realName(named)].find((end) => this.areas.of(end) !== undefined);
    if (inside !== undefined) return this.locate(inside);
    return isAbsolute(target) ? target : named;
  }
}

function asUrl(file: string): string {
  return pathToFileURL(file).href;
}

/** Git Bash writes `C:\shop` as `/c/shop`. */
function asInGitBash(file: string): string {
  return withSlashes(file).replace(/^([a-z]):/i, (_, drive: string) => `/${drive.toLowerCase()}`);
}

/** Rewrites a stream of text, holding back only what may be the start of a name that it replaces. */
export interface PathFilter {
  push(text: string): string;
  end(): string;
}

/** A filter that replaces each key of `names` by its value. */
export function pathFilter(names: ReadonlyMap<string, string>): PathFilter {
  const keys = [...names.keys()];
  const pattern = new RegExp(anyOf(keys), 'g');
  const longest = Math.max(0, ...keys.map((key) => key.length));
  let held = '';
  return {
    push(chunk) {
      const text = held + chunk;
      const last = [...text.matchAll(pattern)].at(-1);
      let cut = Math.max(last ? last.index + last[0].length : 0, text.length - longest);
      while (cut < text.length && !keys.some((key) => key.startsWith(text.slice(cut)))) cut++;
      held = text.slice(cut);
      return text.slice(0, cut).replace(pattern, (name) => names.get(name) ?? name);
    },
    end() {
      const rest = held;
      held = '';
      return rest;
    },
  };
}

/** Replaces each key of `names` in `text` where it is a whole path, or the folders that a path starts with. */
export function replacePaths(text: string, names: ReadonlyMap<string, string>): string {
  const namePart = String.raw`[\p{L}\p{N}_.~@+-]`;
  const pattern = new RegExp(`(?<!${namePart})(?:${anyOf([...names.keys()])})(?!${namePart})`, 'gu');
  return text.replace(pattern, (name) => names.get(name) ?? name);
}

function anyOf(texts: readonly string[]): string {
  const longestFirst = texts.toSorted((a, b) => b.length - a.length);
  return longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|') || '(?!)';
}
