/* Past flushes. Their commits are small and are kept in an index; a flush's steps are read only when they are needed. */
import { unlessUnreadable } from '../../../../../../shared/errors';
import { EventOrigins } from '../../agents/past-sessions';
import type { FlushStep } from '../../events/files';
import type { EventRange, Place } from '../../events/place';
import type { SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import { EventIndex } from './event-index';
import { inSession } from './points';
import type { InSession } from './views';

const SESSIONS_AT_ONCE = 32;

/** The commit of a flush, or of the undo of one. */
export interface FlushCommit extends Place {
  readonly at: number;
  /** The paths of its steps, without the folders that were made only to hold a file. */
  readonly written: readonly string[];
  readonly leftAlone: readonly string[];
  readonly kind: 'standing' | 'undone' | 'undo';
}

/** A flush or an undo, with what it did. */
export interface FlushRecord extends FlushCommit {
  /** The position of its `flush-started`. */
  readonly started: number;
  /** Without those that a recovery left alone. */
  readonly steps: readonly FlushStep[];
}

/** A flush, and the session under which it shows. */
export interface ShownFlush extends FlushRecord {
  readonly shownIn: InSession;
}

const commitIndex = new EventIndex(
  ['flush-committed'],
  ({ session, position, at, written, leftAlone, undo }): FlushCommit => {
    return { session, position, at, written, leftAlone, kind: undo ? 'undo' : 'standing' };
  },
);

/** The flushes and undos that were committed in a range, oldest first. Only an undo in the range makes one `undone`. */
export async function flushesIn(log: SessionLog, range: EventRange): Promise<FlushRecord[]> {
  const commits = markUndone(await commitIndex.inRanges(log, [range]));
  return (await Promise.all(commits.map((commit) => withSteps(log, commit)))).filter((flush) => flush !== undefined);
}

/**
 * The workspace's flushes that wrote a wanted path, without the undos. Each is tested only when its turn comes, so a
 * caller can follow a file through a rename.
 */
export async function* flushesNewestFirst(
  log: SessionLog,
  isWanted: (path: string) => boolean,
): AsyncGenerator<ShownFlush> {
  const origins = new EventOrigins(log);
  const chats = (await log.summaries({ all: true })).filter(({ kind }) => kind === 'chat');
  const commits: { commit: FlushCommit; summary: SessionSummary }[] = [];
  for (let start = 0; start < chats.length; start += SESSIONS_AT_ONCE) {
    const batch = chats.slice(start, start + SESSIONS_AT_ONCE);
    const read = await Promise.all(batch.map((summary) => unlessUnreadable(commitIndex.inSession(log, summary))));
    batch.forEach((summary, index) =>
      markUndone(read[index] ?? []).forEach((commit) => commits.push({ commit, summary })),
    );
  }
  for (const { commit, summary } of commits.sort((a, b) => a.commit.at - b.commit.at).reverse()) {
    if (commit.kind === 'undo' || !commit.written.some(isWanted)) continue;
    const label = await origins.labelOf(summary, commit.position);
    const flush = label && (await unlessUnreadable(withSteps(log, commit)));
    if (flush) yield { ...flush, shownIn: inSession(label) };
  }
}

/** Each undo takes back the last flush before it that still stands. */
function markUndone(commits: readonly FlushCommit[]): FlushCommit[] {
  let undos = 0;
  const marked = commits.toReversed().map((commit): FlushCommit => {
    if (commit.kind === 'undo') undos++;
    if (commit.kind === 'undo' || undos === 0) return commit;
    undos--;
    return { ...commit, kind: 'undone' };
  });
  return marked.reverse();
}

/** Undefined if a repair has lost the flush's start. */
async function withSteps(log: SessionLog, commit: FlushCommit): Promise<FlushRecord | undefined> {
  const types = ['flush-started', 'flush-committed'] as const;
  const [start] = await log.events(commit.session, {
    through: commit.position - 1,
    types,
    newestFirst: true,
    limit: 1,
  });
  if (start?.type !== 'flush-started') return undefined;
  const steps = start.steps.filter(({ path }) => !commit.leftAlone.includes(path));
  return { ...commit, started: start.position, steps };
}
