import type { Place } from '../../events/place';
import { conversationOf } from '../../events/session-state';
import { taskId, type Task } from '../../events/tasks';
import type { EventRange } from '../../events/working-state';
import { eventsIn, newestFirst } from '../../storage/event-ranges';
import type { SessionFamily } from '../../storage/forks';
import type { SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import { agentAt, taskTitle, workerName } from '../../tasks/agent-tree';
import type { TaskLabel } from './views';

/** A task as its supervisor's log has it, so whether or not its worker's session is still there. */
export interface NamedTask {
  readonly task: Task;
  /** Its worker's name. */
  readonly agent: string;
  readonly label: TaskLabel;
}

/** The task of this number, as it was at a place in its supervisor's log. */
export async function taskAt(log: SessionLog, place: Place, number: number): Promise<NamedTask | undefined> {
  const { work, assignment } = await log.stateAt(place.session, place.position);
  const task = work.delegation?.tasks.find((each) => each.number === number);
  const above = assignment?.task ?? [];
  if (!task) return undefined;
  return {
    task,
    agent: workerName(task, above),
    label: { id: taskId([...above, number]), phase: task.phase, title: taskTitle(task) },
  };
}

/** For those of `paths` whose last change before a place was a task's merge: that task, or the one that it delegated to. */
export async function tasksThatChanged(
  log: SessionLog,
  { session, position }: Place,
  paths: readonly string[],
): Promise<Map<string, NamedTask>> {
  const tasks = new Map<string, NamedTask>();
  const open = new Set(paths);
  const state = open.size > 0 ? await log.stateAt(session, position) : undefined;
  if (state?.work.lastTask === undefined) return tasks;
  for await (const event of newestFirst(log, conversationOf(session, state), ['task-ended', 'call-finished'])) {
    const changed = event.changed.filter((path) => open.delete(path));
    const named = event.type === 'task-ended' && changed.length > 0 && (await taskAt(log, event, event.task));
    if (named) {
      const worker = await agentAt(log, named.task.worker);
      const end = worker?.state.parent === event.session && {
        session: worker.session,
        position: worker.state.position,
      };
      const deeper = end ? await tasksThatChanged(log, end, changed) : undefined;
      for (const path of changed) tasks.set(path, deeper?.get(path) ?? named);
    }
    if (open.size === 0) break;
  }
  return tasks;
}

/**
 * The agents of the tasks that ended within some stretches, each before its own. A fork inherits these; the workers of
 * unfinished tasks go on with the original.
 */
export async function agentsDoneIn(
  log: SessionLog,
  family: SessionFamily,
  stretches: readonly EventRange[],
): Promise<SessionSummary[]> {
  const working = new Map<number, string>();
  const done = new Set<SessionSummary>();
  for (const event of await eventsIn(log, stretches, ['task-started', 'task-ended'])) {
    if (event.type === 'task-started') working.set(event.task, event.worker);
    const worker = event.type === 'task-ended' ? family.get(working.get(event.task)) : undefined;
    if (worker?.agent !== undefined && worker.parent === event.session) done.add(worker);
  }
  return [...done].flatMap((worker) => [worker, ...family.agentsOf(worker.id)]);
}
