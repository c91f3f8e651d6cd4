import { sameData, type Content } from '../../model/content';
import type { EventOf, Logged } from '../../model/events';
import { isUnchanged, type OverlayEntry } from '../../model/overlay-entry';
import type { Place } from '../../model/place';
import { conversationOf } from '../../model/run-state';
import type { SessionLog } from '../../storage/session-log';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import { agentAt } from '../../workflow/agent-tree';
import { followLine, type FileLine } from './follow-line';
import { newestFirst } from './stretches';
import { taskAt, type NamedTask } from './tasks-in';

/** How an agent's line came into a session's overlay. */
export interface LineStaging {
  /** In that session: the result of the call that staged it, or the end of the task whose merge did. */
  readonly arrival: Place;
  /** The result of the call that wrote it, in whichever session; the end of its task if that session is deleted. */
  readonly call: Place;
  /** Set if a worker wrote it. */
  readonly task?: NamedTask;
  /** Set if a guest wrote it. */
  readonly guest?: string;
}

/** A line of a file. */
interface Trace {
  readonly line: FileLine;
  readonly scope: FileScope;
}

/** How a line that a session had staged at `place` got there; undefined if it was a person who staged it. */
export async function stagingOf(log: SessionLog, place: Place, trace: Trace): Promise<LineStaging | undefined> {
  const change = await firstChangeWith(log, place, trace);
  if (!change) return undefined;
  // A change is stored with its call's result or its task's end, and at most the files that were seen in between.
  const following = await log.events(change.place.session, { after: change.place.position, limit: 2 });
  const next = following.find(({ type }) => type !== 'files-seen');
  if (next?.type === 'call-finished' && next.changed.length > 0) return { arrival: next, call: next };
  if (next?.type === 'guest-called' && next.changed.length > 0) return { arrival: next, call: next, guest: next.guest };
  const merged = next?.type === 'task-ended' && next.changed.length > 0 && (await stagingInTask(log, next, change));
  return merged ? { ...merged, arrival: next } : undefined;
}

/** Follows a line into a task's worker, and on into those of the failed tasks whose changes that took over. */
async function stagingInTask(
  log: SessionLog,
  ended: Logged<EventOf<'task-ended'>>,
  trace: Trace,
): Promise<Omit<LineStaging, 'arrival'> | undefined> {
  const task = await taskAt(log, ended, ended.task);
  const worker = await agentAt(log, task?.task.worker);
  if (worker?.state.parent !== ended.session) return { call: ended, task };
  const staging = await stagingOf(log, { session: worker.session, position: worker.state.position }, trace);
  if (staging) return { call: staging.call, task: staging.task ?? task };

  const corrected = task?.task.corrects?.task;
  if (corrected === undefined) return undefined;
  const before = conversationOf(ended.session, await log.stateAt(ended.session, ended.position - 1));
  for await (const earlier of newestFirst(log, before, ['task-ended'])) {
    if (earlier.task === corrected) return stagingInTask(log, earlier, trace);
  }
  return undefined;
}

/** Follows a line back through the overlay's versions of its file, to the change that brought it in. */
async function firstChangeWith(
  log: SessionLog,
  { session, position }: Place,
  { line: latest, scope }: Trace,
): Promise<(Trace & { place: Place }) | undefined> {
  const conversation = conversationOf(session, await log.stateAt(session, position));
  let line = latest;
  let path: string | undefined = scope.path;
  /** With the paths that it emptied, one of which the file may have moved from. */
  let first: { place: Place; path: string; staged: Content; emptied: Set<string> } | undefined;

  for await (const event of newestFirst(log, conversation, ['overlay-changed'])) {
    const { entries } = event;
    const later = first;
    const entry: OverlayEntry | undefined =
      entries.find((each) => later?.emptied.has(each.path) && sameData(each.staged, later.staged)) ??
      entries.find((each) => each.path === path);
    if (!entry) continue;
    const found = await lineInEntry(line, entry, scope);
    if (found) {
      const emptied = new Set(entries.filter(({ staged }) => staged === null).map((each) => each.path));
      [line, path, first] = [found, entry.path, { place: event, path: entry.path, staged: entry.staged, emptied }];
    } else if (later) {
      if (later.emptied.size === 0) break;
      path = undefined;
    }
  }
  return first && { place: first.place, line, scope: { ...scope, path: first.path } };
}

/** An accepted line is still there while a newer change to it is pending. */
async function lineInEntry(line: FileLine, entry: OverlayEntry, scope: FileScope): Promise<FileLine | undefined> {
  if (isUnchanged(entry)) return undefined;
  return (
    followLine(line, await textLinesOf(entry.staged, scope)) ??
    followLine(line, await textLinesOf(entry.accepted, scope))
  );
}
