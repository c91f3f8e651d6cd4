/*
 * One task from its start to its end: work → deliverables → check → review → gate → merge. Like the agent loop, each step
 * reads the state, does the one thing that is due, and stores the outcome in one append.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { runCheck } from '../agents/commands/launch';
import type { Run, RunEnding } from '../agents/run';
import type { EventOf, SessionEvent } from '../events/events';
import type { Place } from '../events/place';
import { initialState } from '../events/session-state';
import { taskId, type AgentIdentity, type TaskReview } from '../events/tasks';
import { isUnfinished } from '../events/working-state';
import { newSessionId } from '../storage/session-log';
import { stagedVersion } from '../tree/version';
import { Contents } from '../vfs/contents';
import { globMatcher } from '../vfs/globs';
import type { AgentPool, TaskContext } from './agent-pool';
import { agentAt, agentUnder, ARCHITECT, reviewerName, taskTitle, workerName, type Agent } from './agent-tree';
import { seekApproval } from './approval';
import { amendmentsTo, backgroundOf, briefOf, checkText, messageFrom, reportText, type BriefSection } from './briefs';
import { TaskLocks } from './locks';
import { failTask } from './outcomes';
import { catchUp, mergeChanges, readablePatch, workerChanges } from './task-changes';

const CHECK_CHARACTERS = 2000;

/** Takes a task to its end, or returns why it cannot get there yet. */
export async function advanceTask(pool: AgentPool, run: Run, number: number): Promise<RunEnding | undefined> {
  for (;;) {
    run.signal.throwIfAborted();
    const state = await run.log.state(run.session);
    const task = state.work.delegation?.tasks.find((each) => each.number === number);
    if (!task || task.end) return undefined;
    const ending = await takeStep({ pool, run, state, task, numbers: [...(state.assignment?.task ?? []), number] });
    if (ending) return ending;
  }
}

async function takeStep(context: TaskContext): Promise<RunEnding | undefined> {
  const { pool, run, task } = context;
  const worker = await agentUnder(run.log, run.session, task.worker);
  const assignment = worker?.state.assignment;
  if (!worker || !assignment?.report || isUnfinished(worker.state.work)) return runWorker(context);

  const unmet = unmetDeliverable(context, worker);
  if (unmet !== undefined) return failTask(context, { outcome: 'unmet', reason: unmet });
  const isWorthChecking = workerChanges(worker.state).length > 0 || task.checks?.verify !== undefined;
  if (pool.verify !== undefined && isWorthChecking && !assignment.check && assignment.reviewer === undefined)
    return verifyTask(context, worker, pool.verify);
  return assignment.review ? seekApproval(context, worker) : reviewTask(context, worker);
}

function unmetDeliverable({ task: { checks } }: TaskContext, { state }: Agent): string | undefined {
  const paths = workerChanges(state).flatMap(({ path, staged }) => (staged === null ? [] : path));
  const missing = checks?.files.filter((glob) => !paths.some(globMatcher(glob))) ?? [];
  if (missing.length > 0) return `No added or changed file matches ${missing.join(', ')}.`;
  const check = state.assignment?.check;
  if (!check || checks?.verify === undefined || check.passed === (checks.verify === 'passes')) return undefined;
  return `The check must ${check.passed ? 'fail' : 'pass'}, but ${checkText(check, CHECK_CHARACTERS)}`;
}

async function verifyTask({ pool, run }: TaskContext, { session, state }: Agent, command: string): Promise<undefined> {
  const { log, staging, commands, signal } = run;
  const files = { trees: commands.trees, staging, session, version: stagedVersion };
  const check = await pool.slots.hold(() => runCheck(files, command, { env: commands.env, signal }));
  await log.update(session, (now) =>
    now.overlayRevision === state.overlayRevision ? { events: [{ type: 'task-checked', check }] } : undefined,
  );
}

/** Runs a task's worker once, starting it if need be. Returns an ending if the task must wait or pause. */
async function runWorker(context: TaskContext): Promise<RunEnding | undefined> {
  const { pool, run, task, numbers } = context;
  const { log, session, staging, signal } = run;
  const worker = task.worker ?? newSessionId();
  const locks = new TaskLocks(staging, { supervisor: session, worker, task: numbers }, run.locks);
  const ending = await pool.slots.hold(async () => {
    signal.throwIfAborted();
    if (task.worker === undefined) await log.append(session, { type: 'task-started', task: task.number, worker });
    await ((await agentAt(log, worker)) ? locks.catchUp() : createWorker(context, worker, locks));
    return pool.runAgent(worker, task.agent, signal, locks);
  });
  return afterRun(context, worker, ending, (reason) => failTask(context, { outcome: 'failed', reason }));
}

/** Forks a session that has the supervisor's staged files. Its conversation holds only the task. */
async function createWorker(context: TaskContext, id: string, locks: TaskLocks): Promise<void> {
  const { run, task, numbers } = context;
  const { log, session, staging } = run;
  const { corrected, sections } = await backgroundOf(context);
  const attempt = (await agentAt(log, corrected?.worker))?.state;
  const takenOver = attempt ? workerChanges(attempt) : [];
  if (takenOver.length > 0) await locks.reserve(takenOver.map(({ path }) => path));

  const present = await log.state(session);
  const overlay = await staging.open(initialState);
  await catchUp(overlay, present);
  const { changed, conflicts } = await mergeChanges(overlay, takenOver);
  const background: BriefSection[] = [
    ...sections,
    ['The report of the last attempt', attempt?.assignment?.report && reportText(attempt.assignment.report)],
    ['What the user has changed since that report, which must stand', attempt && amendmentsTo(attempt)],
    [
      'Its changes to these files are staged for you; keep, mend or undo them',
      changed.map(({ path }) => path).join('\n'),
    ],
    [
      'Its changes that no longer apply; make them again if they are right, on the files as they are now',
      await readablePatch(conflicts, overlay.contents),
    ],
  ];

  const post: AgentIdentity = { duty: 'work', agent: workerName(task, numbers.slice(0, -1)), task: numbers };
  const { events, blobs } = overlay.change();
  const from = { session, position: present.position };
  await log.create(agentForked(context, post, from, background), { id, more: events, blobs });
}

/** The first event of a worker's or a reviewer's session, which has the brief in its inbox. */
function agentForked(
  { run, state, task, numbers }: TaskContext,
  post: AgentIdentity,
  from: Place,
  background: readonly BriefSection[],
  overlay = initialState.work.overlay,
): EventOf<'session-forked'> {
  const brief = briefOf(taskId(numbers), task, background, run.window.room);
  const work = { ...initialState.work, overlay, inbox: [messageFrom(state.assignment?.agent ?? ARCHITECT, brief)] };
  return { type: 'session-forked', title: `${post.agent}: ${taskTitle(task)}`, from, post, work };
}

/** Takes the review of a worker's result one step further. Returns an ending if the task must pause. */
async function reviewTask(context: TaskContext, worker: Agent): Promise<RunEnding | undefined> {
  const { pool, run } = context;
  const id = worker.state.assignment?.reviewer;
  if (id === undefined) return nameReviewer(context, worker);
  const reviewer = await agentUnder(run.log, worker.session, id);
  if (!reviewer) return createReviewer(context, worker, id);
  const review = reviewer.state.assignment?.review;
  if (review) return storeReview(context, worker, review);

  const ending = await pool.slots.hold(() => pool.runAgent(id, context.task.reviewAgent, run.signal));
  return afterRun(context, id, ending, (comments) => storeReview(context, worker, { verdict: 'none', comments }));
}

async function nameReviewer({ run }: TaskContext, { session, state }: Agent): Promise<undefined> {
  const started = { type: 'review-started', reviewer: newSessionId() } as const;
  await run.log.update(session, ({ position }) => (position === state.position ? { events: [started] } : undefined));
}

/** Each round has a new reviewer, which sees the files as they are now. */
async function createReviewer(context: TaskContext, { session, state }: Agent, id: string): Promise<undefined> {
  const { run, numbers } = context;
  const { report, check } = state.assignment ?? {};
  const earlier = await run.log.events(session, { types: ['review-submitted'] });
  const changes = workerChanges(state);
  const background: BriefSection[] = [
    ...(await backgroundOf(context)).sections,
    ['The worker’s report', report && reportText(report)],
    ['What the user has changed since that report, which must stand', amendmentsTo(state)],
    ['The check', check ? checkText(check, run.window.outputCharacters(8)) : 'None was run.'],
    ['Earlier reviews', earlier.map(({ review }) => review.comments).join('\n\n')],
    ['Changed paths', changes.map(({ path }) => path).join('\n') || 'None.'],
    ['The diff; if it is cut, read the files', await readablePatch(changes, new Contents(run.log.store))],
  ];
  const post: AgentIdentity = { duty: 'review', agent: reviewerName(numbers), task: numbers };
  const from = { session, position: state.position };
  await run.log.create(agentForked(context, post, from, background, state.work.overlay), { id });
}

/** Stores a review in the worker's log, unless the work has changed since. A request for changes sends the work back. */
async function storeReview(
  { pool, run, numbers }: TaskContext,
  { session, state }: Agent,
  review: TaskReview,
): Promise<undefined> {
  await run.log.update(session, ({ assignment }) => {
    if (!assignment || assignment.reviewer !== state.assignment?.reviewer) return undefined;
    const events: SessionEvent[] = [{ type: 'review-submitted', review }];
    if (review.verdict === 'request_changes' && assignment.objections < pool.limits.reviewRounds) {
      const text = `The review asks for changes. Make them, and call submit_report again.\n\n${review.comments}`;
      events.push({ type: 'message-queued', message: messageFrom(reviewerName(numbers), text) });
    }
    return { events };
  });
}

/**
 * Restarts an agent whose run ended without a result, or calls `giveUp` once it has been restarted too often. Returns
 * an ending if the task must wait, or if every agent must stop.
 */
async function afterRun(
  { pool, run }: TaskContext,
  session: string,
  ending: RunEnding,
  giveUp: (reason: string) => Promise<undefined>,
): Promise<RunEnding | undefined> {
  const { log, signal, spending } = run;
  signal.throwIfAborted();
  if (ending.status === 'waiting' || ending.lasting) return { ...ending, events: [] };
  if (ending.status === 'paused' && spending.exhausted) return { status: 'paused', reason: spending.exhausted };

  const { assignment } = await log.state(session);
  const [tool, result] =
    assignment?.duty === 'work' ? ['submit_report', assignment.report] : ['submit_review', assignment?.review];
  if (result && ending.status === 'completed') return undefined;
  const reason = ending.reason ?? `It stopped without calling ${tool}.`;
  const restarts = assignment?.failures ?? Infinity;
  if (restarts >= pool.limits.restarts) return giveUp(reason);

  // A failure may pass with time. An agent that stopped, or went in circles, needs a hint instead.
  const delayMs = ending.status === 'failed' ? pool.limits.backOffMs * 2 ** restarts : 0;
  const text = `You are not getting to the end. Try another way if there is more to do, and then call ${tool}.`;
  const hint: SessionEvent[] =
    ending.status === 'failed' ? [] : [{ type: 'message-queued', message: messageFrom('supervisor', text) }];
  await log.append(session, { type: 'agent-restarted', reason, delayMs }, ...hint);
  await sleep(delayMs, undefined, { signal });
  return undefined;
}
