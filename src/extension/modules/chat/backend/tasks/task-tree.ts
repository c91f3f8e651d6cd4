/* Reads all of a session's tasks with their agents, once, for the views to be made from. */
import { conversationOf, type SessionState } from '../events/session-state';
import { taskId, type Task } from '../events/tasks';
import { typesReadBy, type EventReadBy } from '../events/traits';
import { eventsIn } from '../storage/event-ranges';
import type { SessionLog } from '../storage/session-log';
import { agentAt, delegationsOf, type Agent } from './agent-tree';

const MILESTONES = typesReadBy('milestones');

/** An event at which an agent turns from one thing to another. */
export type Milestone = EventReadBy<'milestones'>;

/** Most agents of a large tree are idle, and the log returns the same state object for those, so it can be the key. */
const milestonesAt = new WeakMap<SessionState, readonly Milestone[]>();

/** An agent with its milestones, oldest first. */
export interface TracedAgent extends Agent {
  readonly milestones: readonly Milestone[];
}

/** A task, with the agents around it. Those that are yet to be created, or were deleted, are left out. */
export interface TaskNode {
  readonly id: string;
  /** The numbers of its supervisor's task. */
  readonly above: readonly number[];
  readonly task: Task;
  /** Every task that its supervisor delegated, itself too. */
  readonly siblings: readonly Task[];
  readonly supervisor: TracedAgent;
  readonly worker?: TracedAgent;
  readonly reviewers: readonly TracedAgent[];
}

/** A top-level session and all its tasks, each followed by those that its worker delegated. */
export interface TaskTree {
  readonly top: TracedAgent;
  readonly nodes: readonly TaskNode[];
}

/** Reads the tasks of a top-level session, past and present. */
export async function readTaskTree(log: SessionLog, session: string): Promise<TaskTree> {
  const top = await traced(log, { session, state: await log.state(session) });
  return { top, nodes: await nodesUnder(log, top) };
}

/** The id of the task of this number among those of `node`'s supervisor. */
export function siblingId({ above }: TaskNode, number: number): string {
  return taskId([...above, number]);
}

/** A task's worker, followed by its reviewers. */
export function agentsOf({ worker, reviewers }: TaskNode): TracedAgent[] {
  return worker ? [worker, ...reviewers] : [];
}

/** `parent` is the task of `supervisor`, unless that is the top-level session. */
async function nodesUnder(log: SessionLog, supervisor: TracedAgent, parent?: TaskNode): Promise<TaskNode[]> {
  const above = parent ? [...parent.above, parent.task.number] : [];
  const delegated = (await delegationsOf(log, supervisor)).flatMap(({ tasks }) => tasks);
  const siblings = delegated.map((task) => endedWith(parent, task));
  const branches = siblings.map(async (task) => {
    const id = taskId([...above, task.number]);
    const [worker] = await agentOfTask(log, task.worker, id);
    const named = worker?.milestones.filter((event) => event.type === 'review-started') ?? [];
    const reviewers = (await Promise.all(named.map(({ reviewer }) => agentOfTask(log, reviewer, id)))).flat();
    const node = { id, above, task, siblings, supervisor, worker, reviewers };
    return worker ? [node, ...(await nodesUnder(log, worker, node))] : [node];
  });
  return (await Promise.all(branches)).flat();
}

/** Nothing runs the worker of a task that has ended, so the tasks that it left open are over too. */
function endedWith(parent: TaskNode | undefined, task: Task): Task {
  if (task.end || !parent?.task.end) return task;
  const reason = `Task ${parent.id} ended first.`;
  const end = { outcome: 'called-off' as const, reason, changed: [], at: parent.task.end.at };
  return { ...task, locks: [], waitsFor: undefined, end };
}

/** An imported log may name any session, its own too, so only one that was started for the task counts. */
async function agentOfTask(log: SessionLog, session: string | undefined, task: string): Promise<TracedAgent[]> {
  const agent = await agentAt(log, session);
  const assignment = agent?.state.assignment;
  return assignment && taskId(assignment.task) === task ? [await traced(log, agent)] : [];
}

async function traced(log: SessionLog, { session, state }: Agent): Promise<TracedAgent> {
  const milestones = milestonesAt.get(state) ?? (await eventsIn(log, conversationOf(session, state), MILESTONES));
  milestonesAt.set(state, milestones);
  return { session, state, milestones };
}

/** Milliseconds since the epoch, as views give a time. */
export function isoTime(at: number): string;
export function isoTime(at: number | undefined): string | undefined;
export function isoTime(at: number | undefined): string | undefined {
  return at === undefined ? undefined : new Date(at).toISOString();
}
