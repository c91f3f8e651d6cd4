import { headlineOf } from '../agents/excerpt';
import { taskId } from '../model/assignment';
import type { TaskSpec } from '../model/task';

/** The name of the agent that does a task, such as `tester-2.1`. `above` are the numbers of its supervisor's task. */
export function workerName({ role, number }: TaskSpec, above: readonly number[]): string {
  return `${role}-${taskId([...above, number])}`;
}

/** A task's goal on one short line. */
export function taskTitle({ goal }: TaskSpec): string {
  return headlineOf(goal);
}

/** A role as a model gave it, in a form that fits in an agent's name. */
export function roleName(given: string): string {
  const words = given.toLowerCase().match(/[\p{L}\p{N}]{1,20}/gu) ?? ['worker'];
  return words.slice(0, 2).join('-');
}

/** The name of a task's reviewers. */
export function reviewerName(numbers: readonly number[]): string {
  return `reviewer-${taskId(numbers)}`;
}
