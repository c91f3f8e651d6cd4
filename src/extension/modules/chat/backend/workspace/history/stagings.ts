/*
 * Follows clues back through a session's overlay, to the change that brought each in; and if a task's merge did, through
 * that worker's overlay in the same way. All the clues of a file go together, so each version is read and compared once,
 * and no version is read that is older than the oldest of them needs.
 */
import { RecentMap, remembered } from '../../../../../../shared/maps';
import type { EventOf, Logged } from '../../events/events';
import type { Content } from '../../events/files';
import type { ToolCall } from '../../events/messages';
import type { Place } from '../../events/place';
import { conversationAt, newestFirst } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { agentAt } from '../../tasks/agent-tree';
import { fileHashOf } from '../../vfs/contents';
import { textLinesOf, type FileScope } from '../../vfs/hunks';
import type { Clue } from './clues';
import { causeOf, versionsBefore, type ChangeCause, type FileVersionAt } from './overlay-history';
import { endedTask, type NamedTask } from './past-tasks';

/** How something came into a session's overlay. The clues that one change brought in share one of these. */
export interface StagingStep {
  /** In that session: the result of the call that staged it, the end of the task whose merge did, or else the change. */
  readonly arrival: Place;
  /** The same in the session where it was written; the end of its task if that session is deleted. */
  readonly written: Place;
  readonly at: number;
  /** What made the change there. */
  readonly cause: ChangeCause;
  /** Set if it was written in a worker's session. */
  readonly task?: NamedTask;
}

/** By a key of the caller's, what to look for. */
type Clues<Key> = ReadonlyMap<Key, Clue>;

/** Two neighbouring versions, each with three contents. */
const KEPT_TEXTS = 6;

/** How each of `clues`, which a session had staged at `place`, got there. One that is in no version is left out. */
export async function stagingsOf<Key>(
  log: SessionLog,
  place: Place,
  scope: FileScope,
  clues: Clues<Key>,
): Promise<Map<Key, StagingStep>> {
  const stagings = new Map<Key, StagingStep>();
  for (const [{ change, entry }, brought] of await firstVersionsWith(log, place, scope, clues)) {
    const cause = await causeOf(log, change);
    const arrival = cause.kind === 'call' ? cause.result : cause.kind === 'task' ? cause.ended : change;
    const here: StagingStep = { arrival, written: arrival, at: change.at, cause };
    const file = { ...scope, path: entry.path };
    let deeper = new Map<Key, StagingStep>();
    if (cause.kind === 'task') deeper = await stagingsInTask(log, here, cause.ended, file, brought);
    // An undo writes nothing of its own: it brings back what was there earlier.
    if (cause.kind === 'undo' || cause.kind === 'flush')
      deeper = await stagingsOf(log, { session: change.session, position: change.position - 1 }, file, brought);
    for (const key of brought.keys()) stagings.set(key, deeper.get(key) ?? here);
  }
  return stagings;
}

/** Follows clues into a task's worker, and on into the workers of the failed tasks that it corrects. */
async function stagingsInTask<Key>(
  log: SessionLog,
  merge: StagingStep,
  ended: Logged<EventOf<'task-ended'>>,
  scope: FileScope,
  clues: Clues<Key>,
): Promise<Map<Key, StagingStep>> {
  const task = await endedTask(log, ended);
  const worker = await agentAt(log, task?.task.worker);
  const ofTask: StagingStep = { ...merge, written: ended, task };
  const stagings = new Map([...clues.keys()].map((key) => [key, ofTask]));
  if (worker?.state.parent !== ended.session) return stagings;

  const inherited = new Map(clues);
  const merged = new Map<StagingStep, StagingStep>();
  const end = { session: worker.session, position: worker.state.position };
  for (const [key, found] of await stagingsOf(log, end, scope, clues)) {
    if (found.cause.kind === 'unknown') continue;
    inherited.delete(key);
    stagings.set(
      key,
      remembered(merged, found, () => ({ ...found, arrival: merge.arrival, task: found.task ?? task })),
    );
  }

  const corrected = task?.task.corrects?.task;
  if (corrected === undefined || inherited.size === 0) return stagings;
  const before = await conversationAt(log, { session: ended.session, position: ended.position - 1 });
  for await (const earlier of newestFirst(log, before, ['task-ended'], 4)) {
    if (earlier.task === corrected)
      return new Map([...stagings, ...(await stagingsInTask(log, merge, earlier, scope, inherited))]);
  }
  return stagings;
}

/** Groups clues by the version that brought each in: the oldest of the latest unbroken run of versions that have it. */
async function firstVersionsWith<Key>(
  log: SessionLog,
  place: Place,
  scope: FileScope,
  clues: Clues<Key>,
): Promise<Map<FileVersionAt, Map<Key, Clue>>> {
  const texts = new RecentMap<Promise<string[] | undefined>>(KEPT_TEXTS);
  const linesOf = (content: Content): Promise<string[] | undefined> =>
    remembered(texts, fileHashOf(content) ?? '', () => textLinesOf(content, scope));
  const searches = [...clues].map(([key, clue]): { key: Key; clue: Clue; first?: FileVersionAt } => ({ key, clue }));

  let open = searches;
  for (const version of await versionsBefore(log, place, scope.path)) {
    if (open.length === 0) break;
    const { entry } = version;
    const [base, accepted, staged] = await Promise.all([entry.base, entry.accepted, entry.staged].map(linesOf));
    const text = { entry, base, accepted, staged };
    open = open.filter((search) => {
      const found = search.clue(text);
      if (found) [search.clue, search.first] = [found, version];
      return found !== undefined || search.first === undefined;
    });
  }

  const groups = new Map<FileVersionAt, Map<Key, Clue>>();
  for (const { key, clue, first } of searches) {
    if (first) remembered(groups, first, () => new Map<Key, Clue>()).set(key, clue);
  }
  return groups;
}

/** The call that a result answers, and the response that made it. A hosted agent's calls may end in any order. */
export async function callBehind(
  log: SessionLog,
  { session, position, caller }: Logged<EventOf<'call-finished'>>,
): Promise<{ response: Logged<EventOf<'response-finished'>>; call: ToolCall } | undefined> {
  if (caller.kind === 'guest') return undefined;
  const before = await conversationAt(log, { session, position });
  for await (const response of newestFirst(log, before, ['response-finished'], 2)) {
    const call = response.parts.filter((part) => part.type === 'tool-call').find(({ id }) => id === caller.callId);
    if (call) return { response, call };
    if (response.model.provider !== 'agent') break;
  }
  return undefined;
}
