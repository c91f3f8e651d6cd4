/* The branch that a session's work was made on, and how the one that is checked out now stands to it. */
import { basename, dirname } from 'node:path';
import { unlessFails } from '../../../../../../shared/errors';
import { firstFew } from '../../../../../../shared/wording';
import type { SessionEvent } from '../../events/events';
import type { RootBranch } from '../../events/files';
import { Repository, type Head } from '../../vfs/commit/repository';
import { repositoryOf } from '../../vfs/ignore-rules';
import { isWithin } from '../../vfs/paths';
import type { Services } from '../services';
import type { SessionView } from '../views';

const MOST_NAMES = 5;
const FIELDS = ['root', 'branch', 'commit'];

/** What a person should know before a flush. */
export interface FlushDestination {
  /** Says that the branch has diverged from the session's, if it has. */
  readonly divergence?: string;
  /** Names the other sessions that have staged changes, if any do. */
  readonly waiting?: string;
}

/** The event that gives a new session its branches; none outside a repository. */
export async function firstBranches(services: Services): Promise<SessionEvent[]> {
  const branches = await branchesNow(services);
  return branches.length > 0 ? [{ type: 'branches-noted', branches }] : [];
}

/**
 * Keeps a session's branches up to date. Staged work stays with the branch that it was made on, until the `flush` at
 * that position moves the session to the present one.
 */
export async function noteBranches(services: Services, session: string, flush?: number): Promise<void> {
  const present = await branchesNow(services);
  if (present.length === 0) return;
  await services.log.update(session, ({ branches: earlier = [], work }) => {
    const branches = present.flatMap((now) => {
      const then = earlier.find(({ root }) => root === now.root);
      const follows = flush !== undefined || work.overlay.size === 0 || (then !== undefined && isSameBranch(then, now));
      return follows ? now : (then ?? []);
    });
    const isNews = JSON.stringify(branches, FIELDS) !== JSON.stringify(earlier, FIELDS);
    return isNews || flush !== undefined ? { events: [{ type: 'branches-noted', branches, flush }] } : undefined;
  });
}

/**
 * Those of a flush's paths that no commit has changed since it was made. Undefined if it is not known where HEAD was then.
 * That is noted only for the roots' own repositories, so a path in a nested one is never among them.
 */
export async function untouchedSince(
  { log, location, staging }: Services,
  session: string,
  flush: number,
  paths: readonly string[],
): Promise<Set<string> | undefined> {
  const notes = await log.events(session, { types: ['branches-noted'], after: flush });
  const branches = notes.find((each) => each.flush === flush)?.branches;
  if (!branches) return undefined;
  const untouched = new Set<string>();
  for (const then of branches) {
    const root = location.roots.find(({ name }) => name === then.root);
    const top = root && repositoryOf(root.folder);
    if (top === undefined) continue;
    const repository = new Repository(top);
    const changed = await unlessFails(changedSince(repository, then), 'io');
    if (!changed) continue;
    for (const path of paths.filter((each) => isWithin(each, then.root))) {
      const file = staging.disk.roots.fileOf(path);
      if (repositoryOf(dirname(file)) === top && !changed.has(repository.pathOf(file))) untouched.add(path);
    }
  }
  return untouched;
}

async function changedSince(repository: Repository, then: Head): Promise<Set<string>> {
  const { commit } = await repository.head();
  if (commit === then.commit) return new Set();
  const commits = [then.commit, commit].filter((each) => each !== undefined);
  // Beside an unborn branch, every file of the other has changed.
  const command = commits.length === 2 ? 'diff-tree' : 'ls-tree';
  return new Set(await repository.fields([command, '-r', '-z', '--name-only', ...commits, '--']));
}

/** Where a flush of `session` would go. */
export async function destinationOf(
  services: Services,
  sessions: { get(session: string): Promise<SessionView> },
  session: string,
): Promise<FlushDestination> {
  const { log, location } = services;
  const { branches = [], work } = await log.state(session);
  const sentences = new Set<string>();
  for (const then of branches) {
    const root = location.roots.find(({ name }) => name === then.root);
    const top = root && repositoryOf(root.folder);
    if (top === undefined || ![...work.overlay.keys()].some((path) => isWithin(path, then.root))) continue;
    const now = await unlessFails(divergedHead(new Repository(top), then), 'io');
    const subject = location.roots.length > 1 ? `${basename(top)} is` : 'you are';
    if (now)
      sentences.add(
        `This session worked on ${nameOf(then)}, but ${subject} on ${nameOf(now)}, which has diverged from it.`,
      );
  }

  const names: string[] = [];
  for (const { id } of (await log.summaries()).filter((other) => other.id !== session && other.stagedFiles > 0)) {
    const view = await unlessFails(sessions.get(id), 'not-found');
    if (!view || view.stagedFiles === 0 || view.status === 'damaged') continue;
    const branch = (await log.state(id)).branches?.[0]?.branch;
    names.push(`“${view.title}” (${id}${branch === undefined ? '' : `, on ${branch}`})`);
  }
  return {
    ...(sentences.size > 0 && { divergence: [...sentences].join(' ') }),
    ...(names.length > 0 && { waiting: `Still waiting with staged changes: ${firstFew(names, MOST_NAMES)}.` }),
  };
}

/** HEAD if it has diverged from `then`: it is on another branch, and has neither that commit nor that branch's tip. */
async function divergedHead(repository: Repository, then: Head): Promise<Head | undefined> {
  const now = await repository.head();
  if (then.commit === undefined || isSameBranch(then, now)) return undefined;
  if (now.commit === undefined) return now;
  for (const name of [then.commit, ...(then.branch === undefined ? [] : [`refs/heads/${then.branch}`])]) {
    const commit = await repository.commitOf(name);
    if (commit && (await repository.text(['rev-list', '-1', commit, `^${now.commit}`, '--'])) === '') return undefined;
  }
  return now;
}

/** A repository that git cannot read is no reason to refuse a session. */
async function branchesNow({ location }: Services): Promise<RootBranch[]> {
  const branches = location.roots.map(async ({ name, folder }) => {
    const top = repositoryOf(folder);
    const head = top === undefined ? undefined : await unlessFails(new Repository(top).head(), 'io');
    return head ? [{ root: name, ...head }] : [];
  });
  return (await Promise.all(branches)).flat();
}

function isSameBranch(a: Head, b: Head): boolean {
  return a.branch !== undefined && a.branch === b.branch;
}

function nameOf({ branch, commit = '' }: Head): string {
  return branch ?? `the commit ${commit.slice(0, 7)}`;
}
