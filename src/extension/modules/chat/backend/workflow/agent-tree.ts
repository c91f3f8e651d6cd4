/* Finding one's way among a session and the agents that work for it. */
import { GreenroomError, hasCode } from '../model/errors';
import { delegationEventTypes, foldDelegation } from '../model/fold-delegation';
import { conversationOf, type SessionState } from '../model/run-state';
import type { Delegation, Task } from '../model/task';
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
  const { assignment, parent } = await log.state(session);
  return assignment && parent !== undefined ? topSessionOf(log, parent) : session;
}

/** The agent that has this session; undefined if it is yet to be created, or was deleted. */
export async function agentAt(log: SessionLog, session: string | undefined): Promise<Agent | undefined> {
  try {
    return session === undefined ? undefined : { session, state: await log.state(session) };
  } catch (error) {
    if (hasCode(error, 'not-found')) return undefined;
    throw error;
  }
}

/** Like `agentAt`, for an agent that works for `supervisor`. An imported log may name any other session. */
export async function agentUnder(
  log: SessionLog,
  supervisor: string,
  session: string | undefined,
): Promise<Agent | undefined> {
  const agent = await agentAt(log, session);
  if (!agent || (agent.state.assignment && agent.state.parent === supervisor)) return agent;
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
    if (worker?.state.assignment && worker.state.parent === agent.session)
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
  for (const { session: source, after, through } of conversationOf(session, state)) {
    for (const event of await log.events(source, { after, through, types: delegationEventTypes })) {
      if (open && event.type === 'delegation-ended') ended.push({ ...dated(open), endedAt: event.at });
      open = foldDelegation(open, event);
    }
  }
  return open ? [...ended, dated(open)] : ended;
}

/** The task that an agent works on, while that is under way. */
export async function assignedTask(log: SessionLog, { assignment, parent }: SessionState): Promise<Task | undefined> {
  if (assignment?.duty !== 'work' || parent === undefined) return undefined;
  return (await log.state(parent)).work.delegation?.tasks.find(({ number }) => number === assignment.task.at(-1));
}
