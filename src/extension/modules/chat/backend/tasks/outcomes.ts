/*
 * What follows when tasks end. A workflow's failed task is corrected here, and so is any task whose merge collided. For
 * other failures, the model that delegated is told how each task ended, and decides itself.
 */
import { limits } from '../../../../../shared/limits';
import { clip } from '../agents/excerpt';
import { noteForModel } from '../agents/notes';
import type { Run, RunEnding } from '../agents/run';
import { callFinished, type SessionEvent } from '../events/events';
import { messageText } from '../events/messages';
import {
  isMerged,
  latestAttempt,
  taskSpecSchema,
  type Delegation,
  type Task,
  type TaskEnd,
  type TaskSpec,
} from '../events/tasks';
import type { SessionLog } from '../storage/session-log';
import type { TaskContext } from './agent-pool';
import { agentAt, delegationsOf } from './agent-tree';
import { reportText } from './briefs';

/** How often work that was approved and then collided is handed out again. */
const MOST_CONFLICTS = 2;

/** The run pauses after this many delegations in a row in which no task got as far as its gate. */
const MOST_FRUITLESS = 3;

const HOW_TO_CORRECT =
  'The changes of a failed task are not staged. Unless it should be dropped, define a corrective task with delegate, ' +
  'giving its number as `corrects`, and delegate again the tasks that were skipped.';

type Failure = Pick<TaskEnd, 'outcome' | 'reason' | 'decision'>;

/** Ends a task without merging it, and adds its corrective task if one is due. */
export async function failTask({ run, task }: TaskContext, failure: Failure): Promise<undefined> {
  await run.log.update(run.session, ({ work }) => {
    const events: SessionEvent[] = [{ type: 'task-ended', task: task.number, ...failure, changed: [] }];
    if (isCorrectedAtOnce(work.delegation?.tasks ?? [], task, failure))
      events.push(correctiveTask(task, failure, (work.lastTask ?? 0) + 1));
    return { events };
  });
}

/** Gives the failed phases of a blocked workflow one more attempt, since a person has resumed it. */
export async function retryBlocked({ log, session }: Run): Promise<void> {
  await log.update(session, ({ work: { delegation, inbox, lastTask = 0 } }) => {
    const failed = delegation?.blocked ? uncorrected(delegation.tasks) : [];
    const hints = inbox.flatMap((each) => (each.from === 'user' ? `The user says: ${messageText(each)}` : []));
    const events = failed.map((task, index) => correctiveTask(task, task.end, lastTask + index + 1, hints));
    return events.length > 0 ? { events } : undefined;
  });
}

/** The tasks that failed, and that no other task corrects. */
function uncorrected(tasks: readonly Task[]): Task[] {
  return tasks.filter((task) => task.end && !isMerged(task) && latestAttempt(tasks, task) === task);
}

function isCorrectedAtOnce(tasks: readonly Task[], task: Task, { outcome }: Failure): boolean {
  const attempts = tasks.filter((each) => latestAttempt(tasks, each).number === task.number);
  const count = (...outcomes: TaskEnd['outcome'][]): number =>
    attempts.filter(({ end }) => end && outcomes.includes(end.outcome)).length;
  if (outcome === 'conflict') return count('conflict') < MOST_CONFLICTS;
  return task.checks !== undefined && (outcome === 'denied' || count('failed', 'unmet') < task.checks.retries);
}

function correctiveTask(
  task: Task,
  failure: Failure | undefined,
  number: number,
  hints: readonly string[] = [],
): SessionEvent {
  const spec = { ...taskSpecSchema.parse(task), number, ...correctionFields(task, failure, hints) };
  return { type: 'task-added', spec };
}

/** What a corrective task takes from the one that failed. After a denial, only a person may approve it. */
export function correctionFields(
  task: Task,
  failure: Failure | undefined,
  hints: readonly string[] = [],
): Pick<TaskSpec, 'corrects' | 'approver'> {
  const earlier = task.corrects?.because ?? '';
  const because = [
    ...hints.filter((hint) => !earlier.includes(hint)),
    failure?.reason,
    earlier && `Before that: ${earlier}`,
  ];
  return {
    corrects: { task: task.number, because: because.filter(Boolean).join('\n\n') },
    approver: failure?.outcome === 'denied' ? 'person' : task.approver,
  };
}

/** Ends a delegation in which no task can start. Returns an ending if a person must look at it first. */
export async function endDelegation({ log, session, window }: Run): Promise<RunEnding | undefined> {
  const { delegation, callCount } = (await log.state(session)).work;
  if (!delegation) return undefined;
  const [failed] = uncorrected(delegation.tasks);
  if (delegation.origin.kind === 'workflow' && failed) {
    const reason = `The phase ${failed.phase} is out of retries. ${firstLine(failed)} Resume to try again, or call off the tasks.`;
    return { status: 'paused', reason, events: [{ type: 'workflow-blocked', reason }] };
  }

  const skipped = { outcome: 'skipped', reason: 'A task that it depends on was not merged.' } as const;
  const events = await closingEvents(log, delegation, skipped, window.outputCharacters(Math.max(callCount, 1)));
  const all = await delegationsOf(log, { session, state: await log.append(session, ...events) });
  const fruitless = all.length - 1 - all.findLastIndex(({ tasks }) => tasks.some(({ end }) => end?.decision));
  if (!failed || fruitless === 0 || fruitless % MOST_FRUITLESS !== 0) return undefined;
  return {
    status: 'paused',
    reason: `The agent's tasks keep failing. ${firstLine(failed)} Send it a hint, or resume.`,
  };
}

/** The events that end the unfinished tasks with `end`, and tell the model of every task in about `characters`. */
export async function closingEvents(
  log: SessionLog,
  { origin, tasks }: Delegation,
  end: Pick<TaskEnd, 'outcome' | 'reason'>,
  characters: number = limits.outputCharacters,
): Promise<SessionEvent[]> {
  const ended = tasks
    .filter((task) => !task.end)
    .map(({ number }): SessionEvent => ({ type: 'task-ended', task: number, ...end, changed: [] }));
  const latest = tasks.filter((task) => latestAttempt(tasks, task) === task);
  const accounts = await Promise.all(latest.map((task) => accountOf(log, task, task.end ?? { ...end, changed: [] })));
  const account = accounts.map((each) => clip(each, Math.floor(characters / accounts.length))).join('\n\n');
  const areAllMerged = latest.every(isMerged);
  const output = areAllMerged || end.outcome === 'called-off' ? account : `${account}\n\n${HOW_TO_CORRECT}`;
  const told: SessionEvent =
    origin.kind === 'call'
      ? callFinished(origin.callId, { output, failed: !areAllMerged })
      : noteForModel(
          `The user ran the workflow ${origin.name}.\n\n${account}`,
          `The goal of the workflow: ${origin.goal}`,
        );
  return [...ended, told, ...tasks.flatMap(commentOn), { type: 'delegation-ended' }];
}

async function accountOf(log: SessionLog, task: Task, { outcome, reason, changed, ...end }: TaskEnd): Promise<string> {
  const report = end.report ?? (await agentAt(log, task.worker))?.state.assignment?.report;
  const name = `Task ${task.number}${task.corrects ? `, which corrects task ${task.corrects.task},` : ''}`;
  const fate =
    outcome === 'merged'
      ? `was approved and merged. It changed: ${changed.join(', ') || 'nothing'}`
      : `failed. ${reason ?? ''}`;
  return [`${name} ${fate}`, report && reportText(report)].filter(Boolean).join('\n');
}

/** A person's comment is a note of its own, so that it is never cut and survives a compaction. */
function commentOn({ number, approver, end }: Task): SessionEvent[] {
  const { approved, comment } = end?.decision ?? {};
  if (comment === undefined || (approved && approver === 'reviewer')) return [];
  return [
    noteForModel(
      `The user ${approved ? 'approved' : 'denied'} task ${number}, and said: ${comment}`,
      `On task ${number}: ${comment}`,
    ),
  ];
}

function firstLine({ end }: Task): string {
  return end?.reason?.split('\n', 1)[0]?.replace(/:$/, '.') ?? '';
}
