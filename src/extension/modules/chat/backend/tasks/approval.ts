/*
 * 1. A task is merged only with an approval for the hash of its report, check, review and changes.
 * 2. The hash is computed here from the very state whose changes are merged, and never taken from the log.
 * 3. The merge, the task's end and the release of its locks are one transaction in the supervisor's log.
 */
import { limits } from '../../../../../shared/limits';
import { clip } from '../agents/excerpt';
import type { RunEnding } from '../agents/run';
import { hashOf } from '../events/blob';
import type { EventOf, SessionEvent } from '../events/events';
import type { Gate } from '../events/gate';
import type { SessionState } from '../events/session-state';
import { taskId, type Task, type TaskEnd } from '../events/tasks';
import type { Staging } from '../vfs/overlay';
import type { TaskContext } from './agent-pool';
import { reviewerName, taskTitle, type Agent } from './agent-tree';
import { amendmentsTo } from './briefs';
import { failTask } from './outcomes';
import { markUnseen, mergeChanges, workerChanges } from './task-changes';

type GateDecision = NonNullable<TaskEnd['decision']>;

/** A task, with the state of its worker. */
export interface TaskResult {
  readonly supervisor: string;
  readonly task: Task;
  readonly worker: SessionState;
}

/** Asks for a reviewed task's approval, or acts on the answer. Returns an ending while there is none. */
export async function seekApproval(
  context: TaskContext,
  { session, state: worker }: Agent,
): Promise<RunEnding | undefined> {
  const { run, task } = context;
  const result = { supervisor: run.session, task, worker };
  const decision = decisionOn(result);
  if (decision?.approved) {
    const conflicts = await mergeTask(run.staging, result, decision);
    const reason = `It was approved, but its changes collide with newer ones in ${clip(conflicts.join(', '), limits.lineCharacters)}.`;
    if (conflicts.length > 0) await failTask(context, { outcome: 'conflict', reason, decision });
  } else if (decision) {
    const reason = decision.comment === undefined ? 'The user denied it.' : `The user denied it: ${decision.comment}`;
    await failTask(context, { outcome: 'denied', reason, decision });
  } else {
    if (gateOn(result)) return { status: 'waiting' };
    await run.log.update(session, ({ position }) =>
      position === worker.position ? { events: [questionOn(result)] } : undefined,
    );
  }
  return undefined;
}

/** The decision that holds for a task's result as it is now, if there is one. */
export function decisionOn(result: TaskResult): GateDecision | undefined {
  const { assignment, updatedAt } = result.worker;
  const { hash } = questionOn(result);
  if (result.task.approver === 'reviewer' && assignment?.review?.verdict === 'approve') {
    const comment = assignment.review.comments || undefined;
    return { approved: true, by: reviewerName(assignment.task), at: updatedAt, comment, hash };
  }
  const answer = gateOn(result)?.answer;
  return answer && { ...answer, hash };
}

/** Merges all of an approved task's changes and ends it; or does neither, and returns the paths that collide. */
export function mergeTask(
  staging: Staging,
  { supervisor, task, worker }: TaskResult,
  decision: GateDecision,
): Promise<string[]> {
  const { report, task: numbers = [] } = worker.assignment ?? {};
  const amendments = amendmentsTo(worker);
  const handedOn = report && { ...report, deviations: [amendments, report.deviations].filter(Boolean).join('\n\n') };
  return staging.transact(supervisor, async (overlay) => {
    const { changed, conflicts } = await mergeChanges(overlay, workerChanges(worker));
    if (conflicts.length > 0) return { result: conflicts.map(({ path }) => path), change: { events: [] } };
    markUnseen(overlay, changed);
    const paths = changed.map(({ path }) => path);
    const ended: SessionEvent[] = [
      { type: 'task-ended', task: task.number, outcome: 'merged', decision, report: handedOn, changed: paths },
      { type: 'checkpoint-made', reason: 'task', label: `After task ${taskId(numbers)}, ${task.phase}` },
    ];
    return { result: [], change: overlay.change(ended) };
  });
}

/** The worker's gate, if it asks what must be asked. */
function gateOn(result: TaskResult): Gate | undefined {
  const { gate } = result.worker;
  const { kind, subject, hash } = questionOn(result);
  return gate?.kind === kind && gate.subject === subject && gate.hash === hash ? gate : undefined;
}

function questionOn({ task, worker }: TaskResult): EventOf<'gate-opened'> {
  const { report, check, review, task: numbers = [] } = worker.assignment ?? {};
  const subject = `Task ${taskId(numbers)}: ${taskTitle(task)}`;
  const changes = workerChanges(worker).map(({ path, accepted, staged }) => [path, accepted, staged]);
  const hash = hashOf(JSON.stringify([subject, report, check, review, changes], canonical));
  return { type: 'gate-opened', kind: 'task', subject, hash };
}

/** Gives the same text whatever order an object's keys came in, and leaves out what holds only on this machine. */
function canonical(key: string, value: unknown): unknown {
  if (key === 'inode') return undefined;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
