/*
 * A line is followed back from the user's file through every flush of that file, newest first, to the one that has it
 * after and not before. Then it is followed through that session's overlay, to the call that staged it; and if a
 * task's merge did, through that worker's overlay in the same way.
 */
import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { EventOrigins } from '../../agents/past-sessions';
import type { EventOf, Logged } from '../../events/events';
import { isUnchanged, sameData, type Content, type EntryContents } from '../../events/files';
import { placeId, type Place } from '../../events/place';
import { conversationOf, initialState } from '../../events/session-state';
import { conversationAt, newestFirst } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { agentAt } from '../../tasks/agent-tree';
import { diffSequences, type SequenceChange } from '../../text/sequence-diff';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import { checkIsWorkspacePath } from '../../vfs/paths';
import type { Services } from '../services';
import { artifactId } from './artifacts';
import { decisionsIn, inOrder, turnAround } from './decisions';
import { EventIndex } from './event-index';
import { flushesNewestFirst, type ShownFlush } from './flush-records';
import { delegationAt, endedTask, type NamedTask } from './past-tasks';
import { inSession } from './points';
import type { HostedCall, LineOrigin } from './views';

const NOT_FLUSHED = 'No agent wrote this line, unless it was changed since or its session was deleted.';
const BY_HAND = 'No agent wrote this line: a person put it into the staged file before it was flushed.';

/** The paths that each change to an overlay names. */
const changeIndex = new EventIndex(['overlay-changed'], ({ session, position, entries }) => {
  return { session, position, paths: entries.map(({ path }) => path) };
});

interface LineSource extends LineStaging {
  readonly flush: ShownFlush;
  readonly step: number;
}

/** Where a line of the user's present file came from. */
export async function why({ log, staging }: Services, path: string, line: number): Promise<LineOrigin> {
  checkIsWorkspacePath(path);
  const overlay = await staging.open(initialState);
  const content = await overlay.requireUserContent(path);
  if (content === null) throw new GreenroomError('not-found', `There is no file ${path}. Check its path.`);
  const scope = await overlay.scopeOf(path);
  const lines = await textLinesOf(content, scope);
  if (!lines) throw new GreenroomError('invalid', `${path} is not a text file, so it has no lines.`);
  const text = lines[line - 1];
  if (text === undefined) {
    // Editors show one more line after a final newline.
    if (line === lines.length + 1) return { path, line, text: '', author: 'none', explanation: 'The file ends here.' };
    throw new GreenroomError('invalid', `${path} has no line ${line}: it has ${lines.length}.`);
  }

  const source = await sourceOf(log, { lines, index: line - 1 }, scope);
  if (typeof source === 'string') return { path, line, text, author: 'none', explanation: source };
  const { flush, step, arrival, call, task, guest } = source;
  const origins = new EventOrigins(log);
  const found = await origins.originOf(arrival);
  const shownIn = found ? inSession(found) : flush.shownIn;
  const { prompt, turn, earlier } = await turnAround(log, arrival);
  const decisions = await decisionsIn(log, turn, shownIn);
  const worker = call.session === arrival.session ? undefined : await origins.originOf(call);
  const writer = worker ? inSession(worker) : shownIn;
  if (worker) {
    const conversation = conversationOf(call.session, await log.state(call.session));
    decisions.push(...(await decisionsIn(log, conversation, writer)));
  }
  const hostedCall = await hostedCallAt(log, call);
  return {
    path,
    line,
    text,
    author: 'agent',
    ...writer,
    ...(task && { agent: task.agent, task: task.label }),
    ...(guest !== undefined && { agent: guest }),
    ...(hostedCall && { call: hostedCall }),
    place: placeId(worker ? call : arrival),
    inConversation: (worker ?? found)?.inConversation ?? false,
    // Greenroom never sees what a guest was asked.
    prompt: guest === undefined ? ((task && (await workflowGoalAt(log, arrival))) ?? prompt) : '',
    decisions: inOrder(decisions),
    earlierDecisions: await decisionsIn(log, earlier, shownIn),
    artifact: artifactId(flush, step),
    flushedAt: new Date(flush.at).toISOString(),
  };
}

/** The call whose result is at `place`, if a hosted agent made it. A session may have gone from one agent to another. */
async function hostedCallAt(log: SessionLog, place: Place): Promise<HostedCall | undefined> {
  const caller = (await log.eventAt(place, 'call-finished'))?.caller;
  if (!caller || caller.kind === 'guest') return undefined;
  for await (const { model, parts } of newestFirst(log, await conversationAt(log, place), ['response-finished'], 2)) {
    if (model.provider !== 'agent') break;
    const call = parts.filter((part) => part.type === 'tool-call').find(({ id }) => id === caller.callId);
    if (call) return { agent: model.model, name: call.name, subject: call.subject ?? '' };
  }
  return undefined;
}

async function workflowGoalAt(log: SessionLog, place: Place): Promise<string | undefined> {
  const origin = (await delegationAt(log, place))?.origin;
  return origin?.kind === 'workflow' ? origin.goal : undefined;
}

/** The agent's call behind a line, or a sentence on why there is none. */
async function sourceOf(log: SessionLog, present: FileLine, file: FileScope): Promise<LineSource | string> {
  let [line, scope] = [present, file];
  // Set once the line turns out to be staged by a person. They may have staged an agent's earlier version again, so the
  // search goes on, and from then on it also looks at flushes that were undone and past the file's deletion.
  let byHand = false;
  for await (const flush of flushesNewestFirst(log, (path) => path === scope.path)) {
    const index = flush.steps.findIndex(({ path }) => path === scope.path);
    const step = flush.steps[index];
    if (!step || (flush.kind === 'undone' && !byHand)) continue;
    if (step.after === null && !byHand) break;
    const written = followLine(line, await unlessUnreadable(textLinesOf(step.after, scope)));
    if (!written) continue;

    const original = flush.steps.find(({ path }) => path === step.movedFrom) ?? step;
    const kept = followLine(written, await textLinesOf(original.before, scope));
    const started = { session: flush.session, position: flush.started };
    const staging = kept ? undefined : await stagingOf(log, started, { line: written, scope });
    if (staging) return { ...staging, flush, step: index };
    byHand ||= !kept;
    [line, scope] = [kept ?? written, { ...scope, path: original.path }];
  }
  return byHand ? BY_HAND : NOT_FLUSHED;
}

/** How an agent's line came into a session's overlay. */
interface LineStaging {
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
async function stagingOf(log: SessionLog, place: Place, trace: Trace): Promise<LineStaging | undefined> {
  const change = await firstChangeWith(log, place, trace);
  if (!change) return undefined;
  // A change is stored with its call's result or its task's end, and at most the files that were seen in between.
  const following = await log.events(change.place.session, { after: change.place.position, limit: 2 });
  const next = following.find(({ type }) => type !== 'files-seen');
  if (next?.type === 'call-finished' && next.changed.length > 0) {
    return { arrival: next, call: next, ...(next.caller.kind === 'guest' && { guest: next.caller.guest }) };
  }
  const merged = next?.type === 'task-ended' && next.changed.length > 0 && (await stagingInTask(log, next, change));
  return merged ? { ...merged, arrival: next } : undefined;
}

/** Follows a line into a task's worker, and on into the workers of the failed tasks that it corrects. */
async function stagingInTask(
  log: SessionLog,
  ended: Logged<EventOf<'task-ended'>>,
  trace: Trace,
): Promise<Omit<LineStaging, 'arrival'> | undefined> {
  const task = await endedTask(log, ended);
  const worker = await agentAt(log, task?.task.worker);
  if (worker?.state.parent !== ended.session) return { call: ended, task };
  const staging = await stagingOf(log, { session: worker.session, position: worker.state.position }, trace);
  if (staging) return { call: staging.call, task: staging.task ?? task };

  const corrected = task?.task.corrects?.task;
  if (corrected === undefined) return undefined;
  const before = await conversationAt(log, { session: ended.session, position: ended.position - 1 });
  for await (const earlier of newestFirst(log, before, ['task-ended'], 4)) {
    if (earlier.task === corrected) return stagingInTask(log, earlier, trace);
  }
  return undefined;
}

/** Follows a line back through the overlay's versions of its file, to the change that brought it in. */
async function firstChangeWith(
  log: SessionLog,
  place: Place,
  { line: latest, scope }: Trace,
): Promise<(Trace & { place: Place }) | undefined> {
  let line = latest;
  let path: string | undefined = scope.path;
  /** The earliest change so far that has the line. The file may have moved from one of the paths that it `emptied`. */
  let first: { place: Place; path: string; staged: Content; emptied: Set<string> } | undefined;

  for (const change of (await changeIndex.inRanges(log, await conversationAt(log, place))).reverse()) {
    const later = first;
    if (!change.paths.some((each) => each === path || later?.emptied.has(each))) continue;
    const entries = (await log.eventAt(change, 'overlay-changed'))?.entries ?? [];
    const entry: EntryContents | undefined =
      entries.find((each) => later?.emptied.has(each.path) && sameData(each.staged, later.staged)) ??
      entries.find((each) => each.path === path);
    if (!entry) continue;
    const found = await lineInEntry(line, entry, scope);
    if (found) {
      const emptied = new Set(entries.filter(({ staged }) => staged === null).map((each) => each.path));
      [line, path, first] = [found, entry.path, { place: change, path: entry.path, staged: entry.staged, emptied }];
    } else if (later) {
      if (later.emptied.size === 0) break;
      path = undefined;
    }
  }
  return first && { place: first.place, line, scope: { ...scope, path: first.path } };
}

/** An accepted line is still there while a newer change to it is pending. */
async function lineInEntry(line: FileLine, entry: EntryContents, scope: FileScope): Promise<FileLine | undefined> {
  if (isUnchanged(entry)) return undefined;
  return (
    followLine(line, await textLinesOf(entry.staged, scope)) ??
    followLine(line, await textLinesOf(entry.accepted, scope))
  );
}

/** One line of a version of a file. */
interface FileLine {
  readonly lines: readonly string[];
  readonly index: number;
}

/** How many neighbours on each side are compared to tell identical lines apart. */
const NEIGHBOURS = 20;

/** The same line in an earlier version: where it stayed, or where it was cut from. Undefined if it is new, or a copy. */
function followLine(line: FileLine, earlier: readonly string[] | undefined): FileLine | undefined {
  if (!earlier) return undefined;
  const changes = diffSequences(earlier, line.lines);
  const change = changes.findLast(({ after }) => after.start <= line.index);
  if (change && line.index < change.after.end) return cutFrom(line, earlier, changes);
  return { lines: earlier, index: line.index + (change ? change.before.end - change.after.end : 0) };
}

function cutFrom(line: FileLine, earlier: readonly string[], changes: readonly SequenceChange[]): FileLine | undefined {
  const text = line.lines[line.index] ?? '';
  let best: FileLine | undefined;
  // A lone brace or an empty line that went here and came there has not moved.
  let mostShared = /[\p{L}\p{N}]/u.test(text) ? -1 : 0;
  for (const { before } of changes) {
    for (let index = before.start; index < before.end; index++) {
      if (earlier[index] !== text) continue;
      const candidate = { lines: earlier, index };
      const shared = sharedNeighbours(line, candidate, -1) + sharedNeighbours(line, candidate, 1);
      if (shared > mostShared) [best, mostShared] = [candidate, shared];
    }
  }
  return best;
}

function sharedNeighbours(a: FileLine, b: FileLine, direction: 1 | -1): number {
  for (let count = 0; count < NEIGHBOURS; count++) {
    const offset = (count + 1) * direction;
    const neighbour = a.lines[a.index + offset];
    if (neighbour === undefined || neighbour !== b.lines[b.index + offset]) return count;
  }
  return NEIGHBOURS;
}
