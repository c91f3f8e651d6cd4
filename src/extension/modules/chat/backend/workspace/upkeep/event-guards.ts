/* What an imported event must satisfy besides its schema. */
import { hashOf } from '../../model/blob';
import type { EventOf, SessionEvent } from '../../model/events';
import type { Place } from '../../model/place';
import type { Task } from '../../model/task';
import type { WorkingState } from '../../model/work';
import { checkIsWorkspacePath, isGitName } from '../../vfs/path-guards';

const ID = /^[0-9a-f]{12}$/;
const HASH = /^[0-9a-f]{64}$/;
const NEVER_AN_AGENTS: SessionEvent['type'][] = ['flush-started', 'session-hidden', 'checkpoint-restored'];

/** What is wrong with an event of a top-level session, or of an agent's, if anything, as a phrase. */
export function faultOf(event: SessionEvent, position: number, ofAgent: boolean): string | undefined {
  const starts = event.type === 'session-created' || event.type === 'session-forked';
  if (starts !== (position === 1) && event.type !== 'lost') return 'is out of place';
  if (ofAgent && NEVER_AN_AGENTS.includes(event.type)) return 'is out of place';
  if (event.type === 'flush-started' && !ID.test(event.id)) return 'has a bad flush id';
  const agents = [agentNamedBy(event), ...tasksIn(event).map(({ worker }) => worker)];
  if (agents.some((id) => id !== undefined && !ID.test(id))) return 'has a bad session id';
  if (event.type === 'gate-opened' && !statesItsQuestion(event)) return 'misstates its question';
  const path = writtenPaths(event).find((each) => !isSafe(each)) ?? readPaths(event).find((each) => !isReadable(each));
  return path === undefined ? undefined : `has the path ${JSON.stringify(path.slice(0, 120))}, which is not allowed`;
}

/** The event with `rename` deciding the session of each place that it names, the latest stretch first. */
export function withPlaces(event: SessionEvent, rename: (place: Place) => string): SessionEvent {
  const moved = (place: Place): Place => ({ ...place, session: rename(place) });
  const movedWork = (work: WorkingState): WorkingState => ({
    ...work,
    earlier: work.earlier
      .toReversed()
      .map((each) => ({ ...each, session: rename({ ...each, position: each.through }) }))
      .reverse(),
    commandStarted: work.commandStarted && moved(work.commandStarted),
    summary: work.summary && moved(work.summary),
    outputFrom: work.outputFrom && moved(work.outputFrom),
  });
  const placed = 'from' in event ? { ...event, from: moved(event.from) } : event;
  return 'work' in placed ? { ...placed, work: movedWork(placed.work) } : placed;
}

/** The session of the worker or the reviewer that an event starts. */
export function agentNamedBy(event: SessionEvent): string | undefined {
  if (event.type === 'task-started') return event.worker;
  return event.type === 'review-started' ? event.reviewer : undefined;
}

/** The event with `rename` deciding the session of each agent that it names. */
export function withAgents(event: SessionEvent, rename: (agent: string) => string): SessionEvent {
  if (event.type === 'task-started') return { ...event, worker: rename(event.worker) };
  if (event.type === 'review-started') return { ...event, reviewer: rename(event.reviewer) };
  if (!('work' in event) || !event.work.delegation) return event;
  const tasks = tasksIn(event).map((task) => ({ ...task, worker: task.worker && rename(task.worker) }));
  return { ...event, work: { ...event.work, delegation: { ...event.work.delegation, tasks } } };
}

/**
 * Otherwise a person would be shown one command and approve another. A task's hash covers its changes too, so it is the
 * supervisor that compares it; here it must only not be the empty one that an imported approval has.
 */
function statesItsQuestion({ kind, subject, hash }: EventOf<'gate-opened'>): boolean {
  return kind === 'task' ? HASH.test(hash) : hash === hashOf(subject);
}

function tasksIn(event: SessionEvent): Task[] {
  return 'work' in event ? (event.work.delegation?.tasks ?? []) : [];
}

function writtenPaths(event: SessionEvent): string[] {
  const holders: { path: string; movedFrom?: string }[] = [
    ...('entries' in event ? event.entries : []),
    ...('steps' in event ? event.steps : []),
    ...('hunks' in event ? event.hunks : []),
    ...('work' in event ? event.work.overlay.values() : []),
    ...('path' in event ? [event] : []),
    ...tasksIn(event).flatMap(({ locks, waitsFor }) => [...locks, ...(waitsFor ? [waitsFor] : [])]),
  ];
  return [
    ...holders.flatMap(({ path, movedFrom }) => [path, movedFrom ?? path]),
    ...('work' in event ? event.work.overlay.keys() : []),
    ...('changed' in event ? event.changed : []),
    ...('paths' in event ? event.paths : []),
    ...(event.type === 'checkpoint-made' ? (event.files ?? []) : []),
    ...tasksIn(event).flatMap(({ end }) => end?.changed ?? []),
    ...('written' in event ? event.written : []),
    ...('leftAlone' in event ? event.leftAlone : []),
  ];
}

function readPaths(event: SessionEvent): string[] {
  const messages = [
    ...('message' in event ? [event.message] : []),
    ...('messages' in event ? event.messages : []),
    ...('work' in event ? event.work.inbox : []),
  ];
  const attachments = messages.flatMap((message) => (message.from === 'user' ? message.attachments : []));
  const files = [...attachments, ...(event.type === 'files-seen' ? event.files : [])];
  return [...files.map(({ path }) => path), ...('work' in event ? event.work.seen.keys() : [])];
}

/** The agent may read inside `.git`. */
function isReadable(path: string): boolean {
  return isSafe(path.replace(/[^/]+/g, (name) => (isGitName(name) ? 'git' : name)));
}

/** The archive may go on to Windows, so its separator and its drives count everywhere. */
function isSafe(path: string): boolean {
  if (/^(\\|[a-z]:[\\/])/i.test(path) || path.split(/[\\/]/).some((name) => name === '..' || isGitName(name))) {
    return false;
  }
  try {
    checkIsWorkspacePath(path);
    return true;
  } catch {
    return false;
  }
}
