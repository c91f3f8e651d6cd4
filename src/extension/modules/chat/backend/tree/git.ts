/*
 * 1. A tree's git folder is a copy that borrows the real one's objects, and whose hook refuses to move a ref.
 * 2. Commands may change its index and add objects. Any other change to it is put back.
 * 3. Greenroom runs git only in the user's own repositories, never in a tree, whose config a command may have written.
 */
import { execFile } from 'node:child_process';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { repositoryOf } from '../vfs/ignore-rules';
import { realName } from '../vfs/roots';
import { stampOf, statsOf, textOf, withSlashes, type Stamp } from './folders';

/** What the model and the user are told in place of a commit, a stash or a new branch. */
export const REFS_ADVICE =
  'Commits, stashes and branches cannot be made in the staged files: the user commits after reviewing them. ' +
  'Leave the changes as they are. To run a command without them, give run_command the argument without_changes.';

/** It lets a ref be set to what it is, as `git reset` does, and lets git keep notes to itself such as ORIG_HEAD. */
export const REFS_HOOK = `#!/bin/sh
[ "$1" = prepared ] || exit 0
while read -r old new ref; do
  case $ref in HEAD | refs/*) ;; *) continue ;; esac
  [ "$new" = "$(git rev-parse -q --verify "$ref")" ] && continue
  echo "Greenroom: ${REFS_ADVICE}" >&2
  exit 1
done
`;

/** The files in which git may name a working tree or another git folder. */
const POINTERS = ['gitdir', 'commondir', 'config', 'config.worktree'];
const CREDENTIALS = /(?<=https?:\/\/)[^/@\s]+@|^\s*(extraheader|password|token)\s*=.*$/gim;
/** With more paths than this, git is asked about all of them instead. */
const MOST_PATHS = 100;

/** A repository's own git folder, and the one that it shares with other worktrees. */
export function gitFoldersOf(repository: string): string[] {
  const own = gitFolderNamedBy(join(repository, '.git')) ?? realName(join(repository, '.git'));
  const shared = realName(resolve(own, textOf(join(own, 'commondir')).trim()));
  return [own, shared].filter((folder) => statsOf(folder)?.isDirectory());
}

/** The role of something in a git folder. The user's hooks, passing locks and the store of large files stay out. */
export function roleInGit(file: string, side: 'real' | 'copy'): 'git' | 'ignored' | 'objects' | 'omitted' {
  const name = basename(file);
  if (side === 'real' && name.endsWith('.lock')) return 'omitted';
  if (!/^(index|sharedindex\.\w+|objects|hooks|lfs)$/.test(name) || !statsOf(join(dirname(file), 'HEAD'))) return 'git';
  if (name === 'objects') return 'objects';
  if (name === 'hooks') return side === 'real' ? 'omitted' : 'git';
  return name === 'lfs' && side === 'real' ? 'omitted' : 'ignored';
}

/** Tells whether a change to this file of git's is one to a branch, a tag or the stash, or is a new repository. */
export function isRef(file: string): boolean {
  return (
    /\/(HEAD|packed-refs|refs\/.+|reftable\/.+|\.git)$/.test(withSlashes(file)) &&
    !/\/logs\/|\.lock$/.test(withSlashes(file))
  );
}

/** What a tree keeps in its copy of the folder `objects`: the hook, and the place at which the real objects are mounted. */
export function placesIn(objects: string): { hooks: string; borrowed: string } {
  return { hooks: join(objects, 'info', 'hooks'), borrowed: join(objects, 'info', 'borrowed') };
}

/** How the names in git's files are to be written in a tree. */
export interface Naming {
  toSeen(text: string): string;
  /** Undefined for a folder that the tree has no copy of. */
  folder(real: string): string | undefined;
}

/** The text that a tree needs in a file of git's, if that differs from the real one's. */
export function gitTextFor(file: string, naming: Naming): string | undefined {
  const [name, folder] = [basename(file), dirname(file)];
  if (name === '.git') {
    const named = gitFolderNamedBy(file);
    // Git would write to a repository that is not copied, so it is better that it finds none.
    return named && `gitdir: ${withSlashes(naming.folder(named) ?? 'outside-the-workspace')}\n`;
  }
  if (!POINTERS.includes(name) || !statsOf(join(folder, 'HEAD'))) return undefined;
  const text = naming.toSeen(textOf(file));
  if (!name.startsWith('config')) return text;
  const { hooks } = placesIn(resolve(folder, textOf(join(folder, 'commondir')).trim(), 'objects'));
  const own = `[core]\n\thooksPath = ${JSON.stringify(withSlashes(naming.folder(hooks) ?? hooks))}\n\tfsmonitor = false\n[gc]\n\tauto = 0\n`;
  return `${text.replace(CREDENTIALS, '')}\n${own}`;
}

/** Tells whether the text of a git config holds a password or a token. */
export function holdsCredentials(config: string): boolean {
  return config.search(CREDENTIALS) >= 0;
}

/** Asks the user's own repositories. Without git, or with a repository that it refuses, nothing is tracked. */
export class Repositories {
  private readonly listings = new Map<string, { readonly index?: Stamp; readonly sorted: Promise<string[]> }>();
  private readonly env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_')));
  }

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

  private async git(
    folder: string,
    args: readonly string[],
    more: NodeJS.ProcessEnv = {},
  ): Promise<string | undefined> {
    // A repository's config can name a program as its file monitor, and a hook for a change to its index.
    const quiet = [
      '-c',
      'core.fsmonitor=false',
      '-c',
      'core.hooksPath=/dev/null',
      '--no-optional-locks',
      '--literal-pathspecs',
    ];
    const options = { env: { ...this.env, ...more }, maxBuffer: Infinity, windowsHide: true };
    const running = promisify(execFile)('git', [...quiet, '-C', folder, ...args], options);
    return running.then(({ stdout }) => stdout).catch(() => undefined);
  }
}

/** Where a `.git` file, as a worktree or a submodule has, says that its repository is. */
function gitFolderNamedBy(file: string): string | undefined {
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
