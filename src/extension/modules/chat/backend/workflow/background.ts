/* What an agent is told about the tasks around its own. */
import { taskId } from '../model/assignment';
import type { SessionState } from '../model/run-state';
import { dependenciesOf, type Task } from '../model/task';
import { delegationsOf } from './agent-tree';
import { reportText, type BriefSection } from './briefs';
import type { TaskContext } from './crew';

/** The task that this one corrects, and what a worker and its reviewer must both know of that and of its dependencies. */
export async function backgroundOf({
  run,
  state,
  task,
  numbers,
}: TaskContext): Promise<{ corrected?: Task; sections: BriefSection[] }> {
  const tasks = (await delegationsOf(run.log, { session: run.session, state })).flatMap((each) => each.tasks);
  const nameOf = ({ number, phase }: Task): string => `Task ${taskId([...numbers.slice(0, -1), number])} (${phase})`;
  const attempts = earlierAttempts(tasks, task);
  const original = attempts.at(-1);
  const sections = builtUpon(tasks, [task, ...attempts]).map((each): BriefSection => {
    const { decision, report } = each.end ?? {};
    const comment = decision?.comment && `Approved with the comment: ${decision.comment}`;
    return [
      `${nameOf(each)}, which this one builds on`,
      [comment, report && reportText(report)].filter(Boolean).join('\n'),
    ];
  });
  if (original && original.goal !== task.goal) {
    const { goal, scope, deliverables } = original;
    sections.unshift([
      `${nameOf(original)}, which this one corrects`,
      [goal, scope, deliverables].filter(Boolean).join('\n'),
    ]);
  }
  return { corrected: attempts[0], sections };
}

/** What a person has rejected or edited of a worker's changes since its report, which the report still claims. */
export function amendmentsTo({ work, assignment }: SessionState): string {
  return assignment?.report ? work.inbox.map(({ text }) => text).join('\n\n') : '';
}

/** The tasks that one corrects, directly or not, the latest first. */
function earlierAttempts(tasks: readonly Task[], { number, corrects }: Task): Task[] {
  const earlier = tasks.find((each) => each.number === corrects?.task && each.number < number);
  return earlier ? [earlier, ...earlierAttempts(tasks, earlier)] : [];
}

/** The tasks that these depend on, directly or not, in their order. */
function builtUpon(tasks: readonly Task[], dependents: readonly Task[]): Task[] {
  const found = new Set(dependents.flatMap((task) => dependenciesOf(tasks, task)));
  // A set's iteration reaches what is added to it meanwhile.
  for (const each of found) for (const dependency of dependenciesOf(tasks, each)) found.add(dependency);
  return tasks.filter((each) => found.has(each) && !dependents.some(({ number }) => number === each.number));
}
