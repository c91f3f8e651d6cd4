import { startedOver, type Task } from '../model/task';
import type { WorkingState } from '../model/work';
import type { SessionLog } from '../storage/session-log';
import { agentAt } from './agent-tree';

/**
 * The work that a session had at the time `at`, fit to go on from. A task keeps its worker only if that has done
 * nothing since, which is what makes "Before restore" a way back.
 */
export async function withRestoredTasks(log: SessionLog, work: WorkingState, at: number): Promise<WorkingState> {
  if (!work.delegation) return work;
  const kept: Task[] = [];
  for (const task of work.delegation.tasks) {
    const state = task.end ? undefined : (await agentAt(log, task.worker))?.state;
    kept.push(state && state.updatedAt <= at ? task : startedOver(task));
  }
  // A task that still has to wait finds that out when it tries again.
  return { ...work, delegation: { ...work.delegation, tasks: kept.map((task) => ({ ...task, waitsFor: undefined })) } };
}
