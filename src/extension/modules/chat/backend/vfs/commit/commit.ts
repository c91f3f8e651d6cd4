/*
 * Committing flushed changes in one repository. Its invariants:
 *
 * 1. The user's own `git commit` makes the commit, from a scratch index that holds HEAD and those changes alone.
 * 2. Nothing here writes the working tree. Only the user's hooks may.
 * 3. The user's index changes only once the commit exists, and only by what was committed.
 * 4. It is safe to repeat. Changes that HEAD has already make no commit, and only bring the index up to date.
 */
import fs from 'node:fs/promises';
import { join } from 'node:path';
import { GreenroomError, messageOf, systemCode } from '../../../../../../shared/errors';
import { pathsInWords } from '../../../../../../shared/wording';
import { runGitWithHooks, type AttendedGit } from '../../system/git';
import { ChangedEntries, gitModes, sameEntry, type Overlap, type PathChange, type WorkingFile } from './changes';
import type { GitEntry, Head, IndexEntry, Repository } from './repository';

const KEPT_OUTPUT_CHARACTERS = 20_000;

/** Changes that happened at once. */
export interface ChangeSet {
  readonly changes: readonly PathChange[];
  /** What to do where they overlap the user's own: commit nothing, leave that file out, or leave those lines out. */
  readonly onOverlap: 'refuse' | 'skip-file' | 'skip-lines';
}

/** What was committed. There is no `commit` if HEAD had it all already. */
export interface RepositoryCommit extends Head {
  /** Sentences on what was left out or added. */
  readonly notes: readonly string[];
}

/** `git commit` itself failed, or was stopped. */
export class CommitRefused extends GreenroomError {
  constructor(
    message: string,
    /** The end of what git and its hooks printed. */
    readonly output: string,
  ) {
    super('refused', message);
  }
}

/** Why nothing can be committed in `repository` for now, if that is so. */
export async function obstacleIn(repository: Repository): Promise<string | undefined> {
  const operation = await repository.operationUnderWay();
  return operation && `A ${operation} is under way in ${repository.top}. Finish or abort it first.`;
}

/** Commits `sets`, one on top of the other. If it rejects, it may be called again. */
export async function commitChanges(
  repository: Repository,
  sets: readonly ChangeSet[],
  message: string,
  attended: AttendedGit,
): Promise<RepositoryCommit> {
  const obstacle = await obstacleIn(repository);
  if (obstacle !== undefined) throw new GreenroomError('refused', obstacle);
  await repository.requireFreeIndex();
  // A hook that runs in a container can reach the git folder, but not the system's temporary one.
  const gitFolder = await repository.gitFolder();
  const scratch = await fs.mkdtemp(join(gitFolder, 'greenroom-commit-'));
  try {
    await copyIndex(join(gitFolder, 'index'), join(scratch, 'index'));
    return await new Commit(repository, scratch, await repository.head()).make(sets, message, attended);
  } finally {
    await fs.rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A copy spares git reading every file, and keeps a sparse checkout's flags. Git trusts its entries by its time. */
async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const { atime, mtime } = await fs.stat(from);
    await fs.copyFile(from, to);
    await fs.utimes(to, atime, mtime);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw error;
  }
}

class Commit {
  private readonly index: string;
  private readonly notes: string[] = [];

  constructor(
    private readonly repository: Repository,
    private readonly scratch: string,
    private readonly head: Head,
  ) {
    this.index = join(scratch, 'index');
  }

  async make(given: readonly ChangeSet[], message: string, attended: AttendedGit): Promise<RepositoryCommit> {
    const { repository, index, head, notes } = this;
    await repository.text(['read-tree', ...(head.commit ? ['--reset', head.commit] : ['--empty'])], { index });
    const parent = await repository.entries(index);
    const sets = await this.withoutIgnored(given, parent);
    const planned = await this.plan(sets, parent);
    if ([...planned.updates].every(([path, entry]) => sameEntry(entry, parent.get(path)))) {
      await this.updateUsersIndex(sets, parent, planned.updates);
      return { notes };
    }
    await repository.update(planned.updates, parent, index);
    const intended = await repository.entries(index);
    const unstaged = await this.unstaged();
    const commit = await this.runCommit(message, attended);

    await repository.text(['read-tree', '--reset', commit], { index });
    const committed = await repository.entries(index);
    const byHooks = [...new Set([...intended.keys(), ...committed.keys()])].filter(
      (path) => !sameEntry(intended.get(path), committed.get(path)),
    );
    if (byHooks.length > 0) {
      await this.requireNoneSweptIn(
        commit,
        byHooks.filter((path) => unstaged.has(path)),
      );
      notes.push(`A hook changed ${pathsInWords(byHooks)} in the commit.`);
    }
    const changes = byHooks.map((path) => ({
      path,
      before: this.workingFile(path, intended.get(path)),
      after: this.workingFile(path, committed.get(path)),
    }));
    const updates = new Map([...planned.updates.keys(), ...byHooks].map((path) => [path, committed.get(path)]));
    await this.updateUsersIndex([...sets, { changes, onOverlap: 'skip-lines' }], parent, updates).catch(
      (cause: unknown) => {
        const made = `Git made the commit ${commit.slice(0, 7)}, but your index lacks it. Committing again only updates the index.`;
        throw new GreenroomError('io', `${made} ${messageOf(cause)}`, { cause });
      },
    );
    return { branch: head.branch, commit, notes };
  }

  private async withoutIgnored(
    sets: readonly ChangeSet[],
    parent: ReadonlyMap<string, GitEntry>,
  ): Promise<ChangeSet[]> {
    const all = sets.flatMap(({ changes }) => changes);
    const staged = await this.repository.entries();
    const unmerged = all.find(({ path }) => staged.get(path)?.tag?.toUpperCase() === 'M');
    if (unmerged)
      throw new GreenroomError('refused', `Git has ${unmerged.path} as unmerged. Resolve it with git add first.`);
    const isTracked = (path: string): boolean => parent.has(path) || staged.has(path);
    // As with `git mv`, a tracked file stays tracked wherever it goes.
    const untracked = all.filter(({ path, from = path, after }) => after && !isTracked(path) && !isTracked(from));
    const ignored =
      untracked.length > 0 ? await this.repository.ignoredAmong(untracked.map(({ path }) => path)) : undefined;
    if (ignored?.size) this.notes.push(`Left out, since git ignores it: ${pathsInWords([...ignored])}.`);
    return sets.map((set) => ({ ...set, changes: set.changes.filter(({ path }) => !ignored?.has(path)) }));
  }

  private async plan(sets: readonly ChangeSet[], parent: ReadonlyMap<string, GitEntry>): Promise<ChangedEntries> {
    const planned = new ChangedEntries(this.repository, parent);
    const inWords = (overlaps: readonly Overlap[]): string =>
      pathsInWords(overlaps.map(({ path, why }) => `${path} (${why})`));
    for (const { changes, onOverlap } of sets) {
      const overlaps = await planned.apply(changes, { around: onOverlap === 'skip-lines' });
      if (overlaps.length === 0 || onOverlap === 'skip-lines') continue;
      const what = `can't be told apart from your own uncommitted work in ${inWords(overlaps)}`;
      if (onOverlap === 'refuse') {
        const next = 'Commit those files with git first, or undo the flush and commit your own work before it.';
        throw new GreenroomError('refused', `The flushed changes ${what}. ${next}`);
      }
      this.notes.push(`Left out: an earlier flush's changes ${what}.`);
    }
    return planned;
  }

  /** The paths at which the working tree differs from the scratch index. */
  private async unstaged(): Promise<Set<string>> {
    const args = ['ls-files', '--modified', '--others', '--exclude-standard', '-z'];
    return new Set(await this.repository.fields(args, { index: this.index }));
  }

  private async runCommit(message: string, attended: AttendedGit): Promise<string> {
    const { repository, index, head } = this;
    const file = join(this.scratch, 'message');
    await fs.writeFile(file, message);
    // On top of another commit, the scratch index would take that commit's changes back.
    if ((await repository.commitOf('HEAD')) !== head.commit)
      throw new GreenroomError('stale', 'HEAD moved while the commit was being prepared.');
    let output = '';
    const onOutput = (text: string): void => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      attended.onOutput(text);
    };
    const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit', '--quiet', '--file', file];
    const succeeded = await runGitWithHooks(repository.top, args, index, { ...attended, onOutput });
    const commit = await repository.commitOf('HEAD');
    // A git that is stopped during `post-commit` has made its commit.
    if (commit !== undefined && commit !== head.commit && (succeeded || (await this.isOfIndex(commit)))) return commit;
    throw new CommitRefused(attended.signal.aborted ? 'The commit was stopped.' : 'git commit failed.', output.trim());
  }

  private async isOfIndex(commit: string): Promise<boolean> {
    return (
      (await this.repository.text(['diff-index', '--cached', '--name-only', commit, '--'], { index: this.index })) ===
      ''
    );
  }

  /** A hook that runs `git add` on a whole file adds the user's other work in it too. Such a commit is taken back. */
  private async requireNoneSweptIn(commit: string, suspects: readonly string[]): Promise<void> {
    const unstaged = await this.unstaged();
    const swept = suspects.filter((path) => !unstaged.has(path));
    if (swept.length === 0) return;
    const back = this.head.commit ? ['HEAD', this.head.commit] : ['-d', 'HEAD'];
    await this.repository.text(['update-ref', '-m', 'greenroom: a hook added other changes', ...back, commit]);
    throw new GreenroomError(
      'refused',
      `A hook added your own uncommitted work in ${pathsInWords(swept)} to the commit, so that commit (${commit.slice(0, 7)}) was taken back. Commit or stash that work first.`,
    );
  }

  /** Where the user had staged nothing, the index gets what was committed. Elsewhere the changes go around theirs. */
  private async updateUsersIndex(
    sets: readonly ChangeSet[],
    parent: ReadonlyMap<string, GitEntry>,
    committed: ReadonlyMap<string, GitEntry | undefined>,
  ): Promise<void> {
    const { repository } = this;
    await repository.requireFreeIndex();
    const staged: ReadonlyMap<string, IndexEntry> = await repository.entries();
    const isStaged = (path: string): boolean => !sameEntry(staged.get(path), parent.get(path));
    const merged = new ChangedEntries(repository, staged);
    const theirs = new Set<string>();
    for (const { path, from = path } of sets.flatMap(({ changes }) => changes))
      if (committed.has(path) && (isStaged(path) || isStaged(from) || theirs.has(from))) theirs.add(path);
    for (const { changes } of sets)
      await merged.apply(
        changes.filter(({ path }) => theirs.has(path)),
        { around: true },
      );
    await repository.update(
      new Map([...[...committed].filter(([path]) => !theirs.has(path)), ...merged.updates]),
      staged,
    );
    // This only spares the next git command reading those files, so it may fail.
    await repository.text(['update-index', '-q', '--refresh']).catch(() => undefined);
  }

  private workingFile(path: string, entry: GitEntry | undefined): WorkingFile | undefined {
    const filtered = entry?.mode === gitModes.link ? undefined : path;
    return entry && { mode: entry.mode, bytes: () => this.repository.read(entry.oid, filtered) };
  }
}
