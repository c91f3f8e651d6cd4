/* A top-level session and the agents that work for it: finding them, naming them, and what is refused in their sessions. */
import { GreenroomError, unlessFails } from '../../../../../shared/errors';
import { headlineOf } from '../agents/excerpt';
import { foldDelegation } from '../events/fold';
import { conversationOf, type SessionState } from '../events/session-state';
import { startedOver, taskId, type Delegation, type Task, type TaskSpec } from '../events/tasks';
import { typesReadBy } from '../events/traits';
import type { WorkingState } from '../events/working-state';
import { eventsIn } from '../storage/event-ranges';
import type { SessionLog } from '../storage/session-log';

/** The name of a top-level session's own agent. */
export const ARCHITECT = 'architect';

/** A session with its present state. */
export interface Agent {
  readonly session: string;
  readonly state: SessionState;
}

/** A delegation as it ended, or as it is now. */
export interface PastDelegation extends Delegation {
  readonly startedAt: number;
  readonly endedAt?: number;
}

/** The top-level session that `session` works for, which may be itself. */
export async function topSessionOf(log: SessionLog, session: string): Promise<string> {
  const { kind, parent } = await log.state(session);
  return kind === 'agent' ? topSessionOf(log, parent) : session;
}

/** The agent that has this session; undefined if it is yet to be created, or was deleted. */
export async function agentAt(log: SessionLog, session: string | undefined): Promise<Agent | undefined> {
  if (session === undefined) return undefined;
  const state = await unlessFails(log.state(session), 'not-found');
  return state && { session, state };
}

/** Like `agentAt`, for an agent that works for `supervisor`. An imported log may name any other session. */
export async function agentUnder(
  log: SessionLog,
  supervisor: string,
  session: string | undefined,
): Promise<Agent | undefined> {
  const agent = await agentAt(log, session);
  if (!agent || (agent.state.kind === 'agent' && agent.state.parent === supervisor)) return agent;
  throw new GreenroomError(
    'damaged',
    `Session ${supervisor} names ${agent.session} as its agent, which it is not. Call off its tasks.`,
  );
}

/** An agent, followed by the workers of its unfinished tasks and by theirs. */
export async function agentsUnderWay(log: SessionLog, agent: Agent): Promise<Agent[]> {
  const agents = [agent];
  for (const task of agent.state.work.delegation?.tasks ?? []) {
    const worker = task.end ? undefined : await agentAt(log, task.worker);
    if (worker?.state.kind === 'agent' && worker.state.parent === agent.session)
      agents.push(...(await agentsUnderWay(log, worker)));
  }
  return agents;
}

/** Every delegation in an agent's present conversation, oldest first. */
export async function delegationsOf(log: SessionLog, { session, state }: Agent): Promise<PastDelegation[]> {
  if (state.work.lastTask === undefined) return [];
  const ended: PastDelegation[] = [];
  let open: Delegation | undefined;
  const dated = (delegation: Delegation): PastDelegation => ({
    ...delegation,
    startedAt: delegation.tasks[0]?.createdAt ?? 0,
  });
  for (const event of await eventsIn(log, conversationOf(session, state), typesReadBy('delegation'))) {
    if (open && event.type === 'delegation-ended') ended.push({ ...dated(open), endedAt: event.at });
    open = foldDelegation(open, event);
  }
  return open ? [...ended, dated(open)] : ended;
}

/** The task that an agent works on, while that is under way. */
export async function assignedTask(
  log: SessionLog,
  { kind, assignment, parent }: SessionState,
): Promise<Task | undefined> {
  if (kind !== 'agent' || assignment.duty !== 'work') return undefined;
  return (await log.state(parent)).work.delegation?.tasks.find(({ number }) => number === assignment.task.at(-1));
}

/** The name of the agent that does a task, such as `tester-2.1`. `above` are the numbers of its supervisor's task. */
export function workerName({ role, number }: TaskSpec, above: readonly number[]): string {
  return `${role}-${taskId([...above, number])}`;
}

/** A task's goal on one short line. */
export function taskTitle({ goal }: TaskSpec): string {
  return headlineOf(goal);
}

/** The name of a task's reviewers. */
export function reviewerName(numbers: readonly number[]): string {
  return `reviewer-${taskId(numbers)}`;
}

/**
 * The working state from the time `at`, ready to be restored. An unfinished task starts over, unless its worker has done
 * nothing since. So restoring the checkpoint "Before restore" brings the workers back.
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

/**
 * Refuses an action in the session of a worker or a reviewer, where it would bypass the task's gate or disturb the
 * supervisor. `verb` completes "Can't … here".
 */
export async function requireTopLevel(log: SessionLog, session: string, verb: string): Promise<void> {
  if ((await log.summary(session)).kind !== 'agent') return;
  const { agent, task } = (await log.state(session)).assignment ?? { agent: 'an agent', task: [] };
  throw new GreenroomError(
    'refused',
    `Can't ${verb} here: this is the session of ${agent}, which belongs to task ${taskId(task)}. ` +
      'Approve or deny that task, and go on in the session that delegated it.',
  );
}

/** Tells whether a change to a session's files could still reach a flush: not in a reviewer's, nor after a task's end. */
export async function isChangeable(log: SessionLog, session: string, state: SessionState): Promise<boolean> {
  const task = await assignedTask(log, state);
  return state.kind !== 'agent' || (task?.worker === session && !task.end);
}

/** Refuses a change that would go nowhere. */
export async function requireChangeable(log: SessionLog, session: string, state: SessionState): Promise<void> {
  if (await isChangeable(log, session, state)) return;
  throw new GreenroomError(
    'refused',
    `These files only show what ${state.assignment?.agent ?? 'an agent'} had, so a change here would go nowhere. ` +
      'Make it in the session that delegated the task.',
  );
}
