import { taskId } from '../../model/assignment';
import { isMerged, latestAttempt, type Task } from '../../model/task';
import type { PhaseView, TaskView } from './hive-views';

/** Which of the four statuses a task has. */
export function taskStatus(task: Task): TaskView['status'] {
  if (task.end) return isMerged(task) ? 'completed' : 'failed';
  return task.startedAt === undefined ? 'pending' : 'in-progress';
}

/** The phases of a top-level session's tasks, in the order of their first tasks. */
export function phasesOf(tasks: readonly Task[]): PhaseView[] {
  return [...new Set(tasks.map(({ phase }) => phase))].map((name) => {
    const own = tasks.filter(({ phase }) => phase === name);
    return {
      name,
      status: jointStatus(own.map((task) => taskStatus(latestAttempt(tasks, task)))),
      tasks: own.map(({ number }) => taskId([number])),
      artifacts: [...new Set(own.flatMap(({ end }) => end?.changed ?? []))].sort(),
    };
  });
}

function jointStatus(statuses: readonly TaskView['status'][]): TaskView['status'] {
  if (statuses.includes('in-progress')) return 'in-progress';
  if (statuses.includes('failed')) return 'failed';
  if (!statuses.includes('pending')) return 'completed';
  return statuses.includes('completed') ? 'in-progress' : 'pending';
}
