import { basename, dirname, join, relative, resolve } from 'node:path';
import { askGit } from '../system/git';
import { repositoryOf } from '../vfs/ignore-rules';
import { realName } from '../vfs/paths';
import { stampOf, statsOf, textOf, withSlashes, type Stamp } from './folders';

/** With more paths than this, git is asked about all of them instead. */
const MOST_PATHS = 100;

/** A repository's own git folder, and the one that it shares with other worktrees. */
export function gitFoldersOf(repository: string): string[] {
  const own = gitFolderNamedBy(join(repository, '.git')) ?? realName(join(repository, '.git'));
  const shared = realName(resolve(own, textOf(join(own, 'commondir')).trim()));
  return [own, shared].filter((folder) => statsOf(folder)?.isDirectory());
}

/** Asks the user's own repositories. Without git, or with a repository that it refuses, nothing is tracked. */
export class Repositories {
  private readonly listings = new Map<string, { readonly index?: Stamp; readonly sorted: Promise<string[]> }>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Tells whether git tracks the absolute `file`, or something inside it. */
  async tracks(file: string): Promise<boolean> {
    const repository = repositoryOf(dirname(file));
    if (repository === undefined) return false;
    const index = stampOf(statsOf(indexOf(repository)));
    let listing = this.listings.get(repository);
    if (!listing || listing.index !== index) {
      listing = {
        index,
        sorted: this.git(repository, ['ls-files', '-z']).then((text) => (text ?? '').split('\0').sort()),
      };
      this.listings.set(repository, listing);
    }
    const [sorted, path] = [await listing.sorted, pathIn(repository, file)];
    return firstFrom(sorted, path) === path || firstFrom(sorted, `${path}/`)?.startsWith(`${path}/`) === true;
  }

  /** Those of the user's `files` that differ from the last commit, or are in none. */
  async uncommitted(files: readonly string[]): Promise<string[]> {
    const found: string[] = [];
    for (const [repository, inside] of byRepository(files)) {
      const paths = inside.length > MOST_PATHS ? [] : inside.map((file) => pathIn(repository, file));
      const status = await this.git(repository, [
        'status',
        '--porcelain',
        '-z',
        '-uall',
        '--no-renames',
        '--',
        ...paths,
      ]);
      const changed = new Set(status?.split('\0').map((line) => line.slice('XY '.length)));
      found.push(...inside.filter((file) => changed.has(pathIn(repository, file))));
    }
    return found;
  }

  /** The text of `file` in the last commit. */
  committed(file: string): Promise<string | undefined> {
    return this.git(dirname(file), ['cat-file', 'blob', `HEAD:./${basename(file)}`]);
  }

  /** Has git pass over those of `files` that belong to the user's `index`, in `copy`: a fresh copy of it, out of commands' reach. */
  async passOver(index: string, copy: string, files: readonly string[]): Promise<void> {
    for (const [repository, inside] of byRepository(files)) {
      if (indexOf(repository) !== index) continue;
      for (const file of inside) {
        if (!(await this.tracks(file))) continue;
        const args = ['-c', 'core.splitIndex=false', 'update-index', '--skip-worktree', '--', pathIn(repository, file)];
        await this.git(repository, args, { GIT_INDEX_FILE: copy });
      }
    }
  }

  private git(folder: string, args: readonly string[], more?: NodeJS.ProcessEnv): Promise<string | undefined> {
    return askGit(folder, args, this.env, more);
  }
}

/** Where a `.git` file, as a worktree or a submodule has, says that its repository is. */
export function gitFolderNamedBy(file: string): string | undefined {
  const named = /^gitdir: (.+?)\r?$/m.exec(textOf(file))?.[1];
  return named === undefined ? undefined : realName(resolve(dirname(file), named));
}

function indexOf(repository: string): string {
  return join(gitFoldersOf(repository)[0] ?? repository, 'index');
}

function pathIn(repository: string, file: string): string {
  return withSlashes(relative(repository, file));
}

function byRepository(files: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const file of files) {
    const repository = repositoryOf(dirname(file));
    if (repository === undefined) continue;
    const group = groups.get(repository) ?? [];
    groups.set(repository, group);
    group.push(file);
  }
  return groups;
}

/** The first of the `sorted` texts that does not come before `text`. */
function firstFrom(sorted: readonly string[], text: string): string | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') < text) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}
