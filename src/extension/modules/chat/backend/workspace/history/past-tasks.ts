/* Tasks as they were at some place in their supervisor's log, and who last changed a file there. */
import type { EventOf, Logged } from '../../events/events';
import { foldDelegation } from '../../events/fold';
import type { EventRange, Place } from '../../events/place';
import { taskId, type Delegation, type Task } from '../../events/tasks';
import { typesReadBy } from '../../events/traits';
import { conversationAt, eventsIn, newestFirst } from '../../storage/event-ranges';
import type { SessionFamily } from '../../storage/forks';
import type { SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import { agentAt, taskTitle, workerName } from '../../tasks/agent-tree';
import type { TaskLabel } from './views';

/** A task as its supervisor's log has it. That holds even if its worker's session was deleted. */
export interface NamedTask {
  readonly task: Task;
  /** Its worker's name. */
  readonly agent: string;
  readonly label: TaskLabel;
}

/** Who changed a file, if it was not the session's own agent: a task's worker, or a guest. */
export interface Author {
  readonly agent: string;
  readonly task?: TaskLabel;
}

/** The tasks that were under way at a place. It folds only the events since they were delegated or brought back. */
export async function delegationAt(log: SessionLog, { session, position }: Place): Promise<Delegation | undefined> {
  const types = ['tasks-delegated', 'checkpoint-restored', 'session-forked'] as const;
  const [start] = await log.events(session, { through: position, types, newestFirst: true, limit: 1 });
  if (!start) return undefined;
  const range = { after: start.position - 1, through: position, types: typesReadBy('delegation') };
  return (await log.events(session, range)).reduce(foldDelegation, undefined);
}

/** The task that an event ended. */
export async function endedTask(log: SessionLog, ended: Logged<EventOf<'task-ended'>>): Promise<NamedTask | undefined> {
  const task = (await delegationAt(log, ended))?.tasks.find(({ number }) => number === ended.task);
  if (!task) return undefined;
  const above = (await log.eventAt({ session: ended.session, position: 1 }, 'session-forked'))?.post?.task ?? [];
  return {
    task,
    agent: workerName(task, above),
    label: { id: taskId([...above, task.number]), phase: task.phase, title: taskTitle(task) },
  };
}

/** Who last changed each of `paths` before a place. A merge is followed down to the worker that made the change. */
export async function authorsOf(log: SessionLog, place: Place, paths: readonly string[]): Promise<Map<string, Author>> {
  const authors = new Map<string, Author>();
  const open = new Set(paths);
  if (open.size === 0) return authors;
  for await (const event of newestFirst(log, await conversationAt(log, place), ['call-finished', 'task-ended'], 4)) {
    const changed = event.changed.filter((path) => open.delete(path));
    const caller = event.type === 'call-finished' ? event.caller : undefined;
    if (caller?.kind === 'guest') for (const path of changed) authors.set(path, { agent: caller.guest });
    const named = event.type === 'task-ended' && changed.length > 0 && (await endedTask(log, event));
    if (named) {
      const worker = await agentAt(log, named.task.worker);
      const deeper =
        worker?.state.parent === event.session
          ? await authorsOf(log, { session: worker.session, position: worker.state.position }, changed)
          : undefined;
      for (const path of changed) authors.set(path, deeper?.get(path) ?? { agent: named.agent, task: named.label });
    }
    if (open.size === 0) break;
  }
  return authors;
}

/**
 * The agents of the tasks that ended within some ranges, each before its own. A fork inherits these; the workers of
 * unfinished tasks go on with the original.
 */
export async function agentsDoneIn(
  log: SessionLog,
  family: SessionFamily,
  ranges: readonly EventRange[],
): Promise<SessionSummary[]> {
  const working = new Map<number, string>();
  const done = new Set<SessionSummary>();
  for (const event of await eventsIn(log, ranges, ['task-started', 'task-ended'])) {
    if (event.type === 'task-started') working.set(event.task, event.worker);
    const worker = event.type === 'task-ended' ? family.get(working.get(event.task)) : undefined;
    if (worker?.agent !== undefined && worker.parent === event.session) done.add(worker);
  }
  return [...done].flatMap((worker) => [worker, ...family.agentsOf(worker.id)]);
}
