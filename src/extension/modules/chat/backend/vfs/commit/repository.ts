/* One of the user's repositories, as far as a commit needs it. Paths here are git's: from the top of the working tree. */
import fs from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GreenroomError } from '../../../../../../shared/errors';
import { runGit, type GitOptions } from '../../system/git';
import { isWithin, nameOf, realName } from '../paths';

/** An editor's `git status` holds the index for a moment after each write of a file. */
const LOCK_WAITS_MS = [50, 100, 200, 400, 800, 1500];

const UNDER_WAY = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};
const COMMIT_HOOK = /^(pre-commit|prepare-commit-msg|commit-msg|post-commit|reference-transaction|post-index-change)$/;
/** The files in which hook managers keep the commands that their hooks run. */
const HOOK_CONFIG =
  /^(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.lintstagedrc.*|lint-staged\.config\.\w+)$/;

/** What an index or a tree holds at a path. */
export interface GitEntry {
  readonly mode: string;
  readonly oid: string;
}

/** An entry of an index. */
export interface IndexEntry extends GitEntry {
  /** As `git ls-files -v` has it: `M` is unmerged, `S` is skip-worktree, and lower case is assume-unchanged. */
  readonly tag?: string;
}

/** New entries by path. Undefined removes one. */
export type EntryUpdates = ReadonlyMap<string, GitEntry | undefined>;

/** Where HEAD is. It has no branch if it is detached, and no commit if its branch is unborn. */
export interface Head {
  readonly branch?: string;
  readonly commit?: string;
}

/** A working tree with its index: a repository's own, a linked one or a submodule's. */
export class Repository {
  constructor(readonly top: string) {}

  /** What a git command prints, without the last line break. */
  async text(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await runGit(this.top, args, options)).toString().replace(/\r?\n$/, '');
  }

  /** The fields that a git command with `-z` prints. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await runGit(this.top, args, options)).toString().split('\0').slice(0, -1);
  }

  pathOf(file: string): string {
    return relative(this.top, file).split(sep).join('/');
  }

  async gitFolder(): Promise<string> {
    return resolve(this.top, await this.text(['rev-parse', '--git-dir']));
  }

  async head(): Promise<Head> {
    const [ref, commit] = await Promise.all([
      this.text(['symbolic-ref', '-q', 'HEAD'], { mayFindNothing: true }),
      this.commitOf('HEAD'),
    ]);
    return { ...(ref !== '' && { branch: ref.replace(/^refs\/heads\//, '') }), ...(commit && { commit }) };
  }

  /** Undefined if this repository has no such commit. */
  async commitOf(name: string): Promise<string | undefined> {
    return (
      (await this.text(['rev-parse', '-q', '--verify', `${name}^{commit}`], { mayFindNothing: true })) || undefined
    );
  }

  /** A commit now would conclude such an operation, or land in the middle of it. */
  async operationUnderWay(): Promise<string | undefined> {
    const folder = await this.gitFolder();
    return Object.entries(UNDER_WAY).find(([name]) => fs.existsSync(join(folder, name)))?.[1];
  }

  /** Waits a little for another git process to let go of the index. */
  async requireFreeIndex(): Promise<void> {
    const lock = join(await this.gitFolder(), 'index.lock');
    for (const wait of LOCK_WAITS_MS) if (fs.existsSync(lock)) await sleep(wait);
    if (fs.existsSync(lock))
      throw new GreenroomError(
        'busy',
        `Another git process holds ${lock}. Let it end, or delete that file if none runs.`,
      );
  }

  /** Those of `paths` that are hooks of a commit, lie beside them, or say what they run. */
  async hooksAmong(paths: readonly string[]): Promise<string[]> {
    const folder = realName(
      resolve(this.top, await this.text(['rev-parse', '--git-path', 'hooks'], { withHooks: true })),
    );
    const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
    const hooks = names.filter((name) => COMMIT_HOOK.test(name)).map((name) => realName(join(folder, name)));
    if (hooks.length === 0) return [];
    // Husky's hooks are in `.husky/_`, and run the scripts of the folder above.
    const places = [folder.replace(/[\\/]_$/, ''), ...hooks].map((place) => this.pathOf(place));
    return paths.filter((path) => HOOK_CONFIG.test(nameOf(path)) || places.some((place) => isWithin(path, place)));
  }

  /** Those of `paths` that git ignores, which no tracked one is. */
  async ignoredAmong(paths: readonly string[]): Promise<Set<string>> {
    // Without `./`, a name that starts with a colon would be read as a pattern.
    const input = paths.map((path) => `./${path}\0`).join('');
    const ignored = await this.fields(['check-ignore', '--no-index', '-z', '--stdin'], { input, mayFindNothing: true });
    return new Set(ignored.map((path) => path.slice(2)));
  }

  /** The entries of the repository's index, or of another. */
  async entries(index?: string): Promise<Map<string, IndexEntry>> {
    const lines = await this.fields(['ls-files', '--stage', '-v', '-z'], { index });
    return new Map(
      lines.map((line) => {
        const tab = line.indexOf('\t');
        const [tag, mode = '', oid = ''] = line.slice(0, tab).split(' ');
        return [line.slice(tab + 1), { tag, mode, oid }];
      }),
    );
  }

  /** Changes the repository's index, or another, and keeps the flags that `earlier` entries had. */
  async update(updates: EntryUpdates, earlier: ReadonlyMap<string, IndexEntry>, index?: string): Promise<void> {
    const run = async (options: readonly string[], fields: readonly string[]): Promise<void> => {
      if (fields.length === 0) return;
      if (index === undefined) await this.requireFreeIndex();
      await this.text(['update-index', '-z', ...options], { index, input: fields.map((each) => `${each}\0`).join('') });
    };
    const removed = [...earlier].filter(([path]) => updates.has(path) && !updates.get(path));
    const put = [...updates].flatMap(([path, entry]) => (entry ? [{ path, ...entry }] : []));
    await run(
      ['--index-info'],
      [
        ...removed.map(([path, { oid }]) => `0 ${oid}\t${path}`),
        ...put.map(({ path, mode, oid }) => `${mode} ${oid}\t${path}`),
      ],
    );
    const tagged = (tag: RegExp): string[] =>
      put.map(({ path }) => path).filter((path) => tag.test(earlier.get(path)?.tag ?? ''));
    await run(['--assume-unchanged', '--stdin'], tagged(/[a-z]/));
    await run(['--skip-worktree', '--stdin'], tagged(/s/i));
  }

  /** Stores `bytes` as a blob: as `git add` would for a file at `path`, or without one as they are. */
  store(bytes: Uint8Array, path?: string): Promise<string> {
    return this.text(['hash-object', '-w', ...filtersOf(path), '--stdin'], { input: bytes });
  }

  /** Like `store`, but only gives the id. */
  idOf(bytes: Uint8Array, path?: string): Promise<string> {
    return this.text(['hash-object', ...filtersOf(path), '--stdin'], { input: bytes });
  }

  /** A blob: as a checkout would write it at `path`, or without one as it is stored. */
  read(oid: string, path?: string): Promise<Buffer> {
    return runGit(this.top, ['cat-file', ...(path === undefined ? ['blob'] : ['--filters', `--path=${path}`]), oid]);
  }
}

function filtersOf(path: string | undefined): string[] {
  return [path === undefined ? '--no-filters' : `--path=${path}`];
}
