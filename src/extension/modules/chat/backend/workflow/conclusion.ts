/* How a delegation ends, and what the model that supervised it is told. */
import { clip } from '../agents/excerpt';
import { noteForModel } from '../agents/review-notes';
import type { RunEnding, Run } from '../agents/run';
import type { SessionEvent } from '../model/events';
import { limits } from '../model/limits';
import { isMerged, latestAttempt, type Delegation, type Task, type TaskEnd } from '../model/task';
import type { SessionLog } from '../storage/session-log';
import { agentAt, delegationsOf } from './agent-tree';
import { reportText } from './briefs';
import { uncorrected } from './corrections';
import { MOST_FRUITLESS } from './hive-limits';

const CORRECT =
  'The changes of a failed task are not staged. Unless it should be dropped, define a corrective task with delegate, ' +
  'giving its number as `corrects`, and delegate again the tasks that were skipped.';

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
  const isWhole = latest.every(isMerged);
  const output = isWhole || end.outcome === 'called-off' ? account : `${account}\n\n${CORRECT}`;
  const told: SessionEvent =
    origin.kind === 'call'
      ? { type: 'call-finished', callId: origin.callId, output, failed: !isWhole, changed: [] }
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

/** A person's words reach the model whole, and outlive a compaction. */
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
