/*
 * Committing what a session has flushed. `vfs/commit/` does the work in each repository; this file keeps the record:
 *
 * 1. A request is stored, with its message, before git runs. So neither a failure nor a crash loses the message.
 * 2. A commit covers the last flush, and what is still uncommitted of those right before it, on which it builds.
 * 3. Each repository's commit is stored with its paths, so another try does only what is left.
 */
import { dirname } from 'node:path';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { remembered } from '../../../../../../shared/maps';
import { pathsInWords } from '../../../../../../shared/wording';
import { isExecutable, isLeaf, sameData, type Content, type FlushStep } from '../../events/files';
import type { SessionLog } from '../../storage/session-log';
import type { AttendedGit } from '../../system/git';
import { requireTopLevel } from '../../tasks/agent-tree';
import { gitModes, type PathChange, type WorkingFile } from '../../vfs/commit/changes';
import {
  commitChanges,
  CommitRefused,
  obstacleIn,
  type ChangeSet,
  type RepositoryCommit,
} from '../../vfs/commit/commit';
import { Repository } from '../../vfs/commit/repository';
import { hashesOf, type Contents } from '../../vfs/contents';
import { repositoryOf } from '../../vfs/ignore-rules';
import type { Overlay } from '../../vfs/overlay';
import { mergeContents } from '../../vfs/rebase';
import { noteBranches, untouchedSince } from './branches';
import { draftMessage } from './commit-message';
import type { Services } from '../services';

const NO_REPOSITORY = 'These files are in no git repository. Make one with git init first.';

/** What a commit would start from. */
export interface CommitDraft {
  /** That of the last try, if it failed; otherwise drafted from the session. */
  readonly message: string;
  /** The paths that are flushed and not committed. */
  readonly uncommitted: readonly string[];
  /** Why a commit would fail, if that is known already. */
  readonly obstacle?: string;
}

/** How to commit. */
export interface CommitOptions {
  /** By default, the draft's. */
  readonly message?: string;
  /** A person is at this process's terminal, where a hook or a signing program may ask. */
  readonly terminal?: boolean;
}

/** What came of a commit. Whatever it says, the flush stands. */
export interface CommitOutcome {
  /** One for each repository. There is no branch if HEAD is detached. */
  readonly commits: readonly { readonly commit: string; readonly branch?: string; readonly repository: string }[];
  /** Sentences on what was left out or added. */
  readonly notes: readonly string[];
  /** Why some or all of it is not committed, and the end of what git printed. The commit can be tried again. */
  readonly failure?: { readonly reason: string; readonly output: string };
}

/** Steps that are yet to be committed, in the order in which they happened. */
interface Backlog {
  readonly flushes: number[];
  readonly batches: readonly { readonly steps: readonly FlushStep[]; readonly onOverlap: ChangeSet['onOverlap'] }[];
  /** Those that no commit was asked for yet. */
  readonly fresh: readonly FlushStep[];
  /** Of those, the ones from before the last flush. */
  readonly earlier: readonly FlushStep[];
  readonly message?: string;
  /** The position of the session's last commit. */
  readonly lastCommit?: number;
}

/** One try at committing a backlog. */
interface Attempt {
  readonly session: string;
  readonly backlog: Backlog;
  readonly message: string;
  readonly attended: AttendedGit;
  /** Gathers the outcome's notes. */
  readonly notes: string[];
}

/** Commits flushed changes with the user's own git. Hosts call it at a person's request alone. */
export class Commits {
  private readonly active = new Map<string, AbortController>();

  constructor(private readonly services: Services) {}

  async draft(session: string): Promise<CommitDraft> {
    const { log } = this.services;
    await requireTopLevel(log, session, 'commit');
    const backlog = await this.backlogOf(session);
    const uncommitted = pathsOf(backlog);
    const staged = [...(await log.state(session)).work.overlay.keys()];
    const tops = [...this.byRepository([...uncommitted, ...staged]).keys()];
    const repositories = tops.flatMap((top) => (top === undefined ? [] : new Repository(top)));
    const obstacles = await Promise.all(repositories.map(obstacleIn));
    return {
      message: backlog.message ?? (await draftMessage(log, session, backlog.lastCommit)),
      uncommitted,
      obstacle: tops.length > 0 && repositories.length === 0 ? NO_REPOSITORY : obstacles.find(Boolean),
    };
  }

  /** Rejects if git would refuse this message, so that a host can check before it flushes. */
  check(message: string): Promise<void> {
    const refuse = (why: string): Promise<void> =>
      Promise.reject(new GreenroomError('invalid', `The commit message ${why}`));
    if (message.trim() === '') return refuse('is empty. Write one.');
    if (message.includes('\0')) return refuse('holds a NUL character. Take that out.');
    const most = limits.commitMessageCharacters;
    return message.length > most ? refuse(`is over ${most} characters. Shorten it.`) : Promise.resolve();
  }

  /** Commits what the session has flushed, and only that: the user's other changes stay as they are, staged or not. */
  async commit(session: string, options: CommitOptions = {}): Promise<CommitOutcome> {
    const { log, staging, host } = this.services;
    await requireTopLevel(log, session, 'commit');
    if (options.message !== undefined) await this.check(options.message);
    if (this.active.has(session))
      throw new GreenroomError('busy', 'This session is being committed. Wait for that, or stop it.');
    const controller = new AbortController();
    const attended: AttendedGit = {
      terminal: options.terminal ?? false,
      signal: controller.signal,
      onOutput: (text) => host.onEvent?.({ type: 'committing', session, text }),
    };
    this.active.set(session, controller);
    // No flush or undo may change the files while the hooks look at them.
    return staging.journal
      .exclusively(() => this.commitBacklog(session, options.message, attended))
      .finally(() => this.active.delete(session));
  }

  /** Stops this process's commit of one session, or of all. */
  stop(session?: string): Promise<void> {
    for (const [id, controller] of this.active) if ((session ?? id) === id) controller.abort();
    return Promise.resolve();
  }

  private async commitBacklog(
    session: string,
    given: string | undefined,
    attended: AttendedGit,
  ): Promise<CommitOutcome> {
    const { log } = this.services;
    const backlog = await this.backlogOf(session);
    const { flushes } = backlog;
    const groups = this.byRepository(pathsOf(backlog));
    if (groups.size === 0) return { commits: [], notes: [] };
    const message = given ?? backlog.message ?? (await draftMessage(log, session, backlog.lastCommit));
    await log.append(session, { type: 'git-commit-requested', flushes, message });

    const commits: CommitOutcome['commits'][number][] = [];
    const notes: string[] = [];
    const attempt = { session, backlog, message, attended, notes };
    const outside = groups.get(undefined) ?? [];
    try {
      if (groups.size === 1 && outside.length > 0) throw new GreenroomError('refused', NO_REPOSITORY);
      await this.requireNoNewHooks(backlog.fresh);
      for (const [top, paths] of groups) {
        if (top === undefined) continue;
        const { commit, branch } = await this.commitIn(new Repository(top), paths, attempt);
        await log.append(session, { type: 'git-committed', flushes, paths, commit, branch });
        if (commit !== undefined) commits.push({ commit, branch, repository: top });
      }
    } catch (error) {
      if (!(error instanceof GreenroomError)) throw error;
      const output = error instanceof CommitRefused ? error.output : '';
      return { commits, notes, failure: { reason: error.message, output } };
    }
    if (outside.length > 0) {
      await log.append(session, { type: 'git-committed', flushes, paths: outside });
      notes.push(`Left out, since it is in no git repository: ${pathsInWords(outside)}.`);
    }
    await noteBranches(this.services, session);
    return { commits, notes };
  }

  private async commitIn(
    repository: Repository,
    paths: readonly string[],
    { session, backlog, message, attended, notes }: Attempt,
  ): Promise<RepositoryCommit> {
    const { log, staging } = this.services;
    const overlay = await staging.open(await log.state(session));
    const inRepository = new Set(paths);
    const all = backlog.batches.flatMap(({ steps }) => steps).filter(({ path }) => inRepository.has(path));
    const wanted = await unreverted(all, overlay);
    const wantedPaths = new Set([...wanted].map(({ path }) => path));
    const leftOut = paths.filter((path) => !wantedPaths.has(path));
    if (leftOut.length > 0)
      notes.push(`Left out, since you have taken its flushed changes back: ${pathsInWords(leftOut)}.`);
    const sets: ChangeSet[] = [];
    for (const { steps, onOverlap } of backlog.batches)
      sets.push({
        onOverlap,
        changes: await changesOf(
          steps.filter((step) => wanted.has(step)),
          repository,
          overlay,
        ),
      });
    const before = paths.map((path) => savedFile(overlay, path));
    try {
      const made = await commitChanges(repository, sets, message, attended);
      const earlier = new Set(backlog.earlier.filter((step) => wanted.has(step)).map(({ path }) => path));
      if (made.commit && earlier.size > 0)
        notes.push(`The commit also has what you flushed earlier in ${pathsInWords([...earlier])}.`);
      notes.push(...made.notes);
      const above = made.commit && (await repository.text(['rev-parse', '--show-superproject-working-tree']));
      if (above) notes.push(`${repository.top} is a submodule. Its new commit is not yet recorded in ${above}.`);
      return made;
    } catch (error) {
      // Many hooks reformat a file and then fail. They would refuse the text that was flushed every time.
      const steps = (error instanceof CommitRefused ? paths : [])
        .map((path, index) => ({ path, before: before[index] ?? null, after: savedFile(overlay, path) }))
        .filter((step) => step.before && step.after && !sameData(step.before, step.after));
      if (steps.length > 0) {
        const blobs = overlay.contents.unstored(steps.flatMap((step) => hashesOf(step.before, step.after)));
        await log.update(session, () => ({
          events: [{ type: 'git-hook-edited', flushes: backlog.flushes, steps }],
          blobs,
        }));
        notes.push(
          `${pathsInWords(steps.map(({ path }) => path))} changed while the hooks ran. The next try includes that.`,
        );
      }
      throw error;
    }
  }

  /** A commit runs hooks outside any sandbox. Accepting a hook is no consent to that, so the first try is refused. */
  private async requireNoNewHooks(fresh: readonly FlushStep[]): Promise<void> {
    const { roots } = this.services.staging.disk;
    for (const [top, paths] of this.byRepository(fresh.map(({ path }) => path))) {
      if (top === undefined) continue;
      const repository = new Repository(top);
      const hooks = await repository.hooksAmong(paths.map((path) => repository.pathOf(roots.fileOf(path))));
      if (hooks.length === 0) continue;
      const what = `This flush changed ${pathsInWords(hooks)}, which a commit would run on this machine.`;
      throw new GreenroomError('refused', `${what} Read it first: the next try runs it.`);
    }
  }

  /** Workspace paths by the top of the nearest repository, if they have one. */
  private byRepository(paths: readonly string[]): Map<string | undefined, string[]> {
    const { roots } = this.services.staging.disk;
    const groups = new Map<string | undefined, string[]>();
    for (const path of paths) {
      const top = roots.split(path) && repositoryOf(dirname(roots.fileOf(path)));
      remembered(groups, top, () => []).push(path);
    }
    return groups;
  }

  private async backlogOf(session: string): Promise<Backlog> {
    const { log, staging } = this.services;
    const records = await log.events(session, { types: ['git-commit-requested', 'git-hook-edited', 'git-committed'] });
    const timed: (Backlog['batches'][number] & { readonly position: number })[] = [];
    const flushes: number[] = [];
    const fresh: FlushStep[] = [];
    const earlier: FlushStep[] = [];
    const left = (steps: readonly FlushStep[], flush: number): FlushStep[] => {
      const done = new Set(
        records.flatMap((each) => (each.type === 'git-committed' && each.flushes.includes(flush) ? each.paths : [])),
      );
      return steps.filter(({ path, before, after }) => (isLeaf(before) || isLeaf(after)) && !done.has(path));
    };
    for (const position of (await log.state(session)).flushes.toReversed()) {
      const isLast = flushes.length === 0;
      const isRequested = records.some((each) => each.flushes.includes(position));
      const intent = await log.eventAt({ session, position }, 'flush-started');
      // Another checkout's flush wrote other files than these.
      let steps = intent && (await staging.journal.mayUndo(intent)) ? left(intent.steps, position) : [];
      if (!isLast && steps.length > 0) {
        // A file that the user has committed since is as they want it in git.
        const paths = steps.map(({ path }) => path);
        const untouched = await untouchedSince(this.services, session, position, paths);
        steps = steps.filter(({ path }) => untouched?.has(path) ?? isRequested);
        if (!isRequested) earlier.unshift(...steps);
      }
      if (steps.length === 0) break;
      flushes.unshift(position);
      timed.push({ position, steps, onOverlap: isLast ? 'refuse' : 'skip-file' });
      if (!isRequested) fresh.push(...steps);
    }
    const isOpen = (record: { readonly flushes: readonly number[] }): boolean =>
      flushes.includes(record.flushes.at(-1) ?? 0);
    for (const record of records)
      if (record.type === 'git-hook-edited' && isOpen(record))
        timed.push({ position: record.position, steps: record.steps, onOverlap: 'skip-lines' });

    // The message is kept after an undo of its flush too, since a user undoes it to mend an overlap with their own lines.
    const last = records.findLast(({ type }) => type !== 'git-hook-edited');
    const request = records.findLast((each) => each.type === 'git-commit-requested');
    return {
      flushes,
      fresh,
      earlier,
      batches: timed.sort((a, b) => a.position - b.position),
      message: request?.message && (request === last || isOpen(request)) ? request.message : undefined,
      lastCommit: records.findLast((each) => each.type === 'git-committed')?.position,
    };
  }
}

/** The commits that hold the flush which started at `position`. */
export async function commitsOf(log: SessionLog, session: string, position: number): Promise<string[]> {
  const made = await log.events(session, { types: ['git-committed'], after: position });
  return made.flatMap(({ flushes, commit }) => (flushes.includes(position) ? (commit ?? []) : []));
}

function pathsOf({ batches }: Backlog): string[] {
  const flushed = batches.filter(({ onOverlap }) => onOverlap !== 'skip-lines');
  return [...new Set(flushed.flatMap(({ steps }) => steps.map(({ path }) => path)))];
}

/**
 * The steps whose change their file still had at its next step, or else has now. To commit another would commit what the
 * user has thrown away.
 */
async function unreverted(steps: readonly FlushStep[], overlay: Overlay): Promise<Set<FlushStep>> {
  const kept = new Set<FlushStep>();
  const nextKept = new Map<string, FlushStep>();
  for (const step of steps.toReversed()) {
    const next = nextKept.get(step.path);
    const later = next ? next.before : savedContent(overlay, step.path);
    if (later !== undefined && (await lacks(later, step, overlay))) continue;
    kept.add(step);
    nextKept.set(step.path, step);
  }
  return kept;
}

async function lacks(mine: Content, { path, before, after }: FlushStep, overlay: Overlay): Promise<boolean> {
  if (sameData(mine, after)) return false;
  const merged = await mergeContents({ base: before, mine, theirs: after }, await overlay.scopeOf(path));
  // A conflict means that they have worked on top of the change.
  return 'content' in merged && !sameData(merged.content, mine);
}

/** What is on the disk at `path` now, unless that can't be read. */
function savedContent(overlay: Overlay, path: string): Content | undefined {
  const reading = overlay.files.disk.read(path);
  return 'unreadable' in reading ? undefined : (savedFile(overlay, path) ?? reading.content);
}

async function changesOf(steps: readonly FlushStep[], repository: Repository, overlay: Overlay): Promise<PathChange[]> {
  const { contents, files } = overlay;
  const inGit = (path: string): string => repository.pathOf(files.disk.roots.fileOf(path));
  const byPath = new Map(steps.map((step) => [step.path, step]));
  const changes: PathChange[] = [];
  for (const { path, before, after, movedFrom } of steps) {
    // A moved file takes the user's uncommitted lines along, so it is compared with its source.
    const source = movedFrom === undefined || isLeaf(before) ? undefined : byPath.get(movedFrom);
    changes.push({
      path: inGit(path),
      from: source && inGit(source.path),
      before: workingFile(source ? source.before : before, contents),
      after: workingFile(after, contents),
      encoding: (await overlay.scopeOf(path)).encoding,
    });
  }
  return changes;
}

function workingFile(content: Content, contents: Contents): WorkingFile | undefined {
  if (content?.kind === 'link')
    return { mode: gitModes.link, bytes: () => Promise.resolve(Buffer.from(content.target)) };
  if (content?.kind !== 'file') return undefined;
  return {
    mode: isExecutable(content) ? gitModes.executable : gitModes.file,
    bytes: () => contents.bytes(content),
  };
}

/** The file that is on the disk at `path` now, whatever an editor holds. */
function savedFile({ files, contents }: Overlay, path: string): Content {
  const reading = files.disk.read(path);
  return 'bytes' in reading && reading.bytes ? contents.file(reading.bytes, reading.content) : null;
}
