/* The views of tasks, their locks, their phases, and the execution of a workflow. */
import { callKinds } from '../../../../../shared/gates';
import { headlineOf } from '../agents/excerpt';
import type { Gate } from '../events/gate';
import { totalUsage, type Usage } from '../events/messages';
import { placeId } from '../events/place';
import { conversationOf } from '../events/session-state';
import { dependenciesOf, isMerged, latestAttempt, taskId, type Task, type TaskEnd } from '../events/tasks';
import { newestFirst } from '../storage/event-ranges';
import type { SessionLog } from '../storage/session-log';
import { delegationsOf, taskTitle, workerName, type Agent, type PastDelegation } from './agent-tree';
import { workerChanges } from './task-changes';
import { agentsOf, isoTime, siblingId, type TaskNode, type TracedAgent } from './task-tree';
import type { ApprovalView, ExecutionView, LockView, PhaseView, TaskView } from './views';

/** A task as lists show it. Its top-level session's run is `live`, or nothing is working on it. */
export function taskViewOf(node: TaskNode, live: boolean): TaskView {
  const { id, above, task, siblings, worker, reviewers } = node;
  const correction = siblings.find(({ corrects }) => corrects?.task === task.number);
  return {
    id,
    parent: above.length > 0 ? taskId(above) : undefined,
    title: taskTitle(task),
    goal: task.goal,
    owner: workerName(task, above),
    role: task.role,
    ...(task.agent !== undefined && { agent: task.agent }),
    ...(task.reviewAgent !== undefined && { reviewAgent: task.reviewAgent }),
    phase: task.phase,
    status: taskStatus(task),
    ...stageOf(node, live),
    dependsOn: task.dependsOn.map((number) => siblingId(node, number)),
    corrects: task.corrects && siblingId(node, task.corrects.task),
    correctedBy: correction && siblingId(node, correction.number),
    worker: worker?.session,
    reviewers: reviewers.map(({ session }) => session),
    gate: openGateIdOf(node),
    approval: approvalOf(node),
    changed: changedBy(node),
    restarts: worker?.state.assignment?.restarts ?? 0,
    usage: usageOf(agentsOf(node)),
    createdAt: isoTime(task.createdAt),
    startedAt: isoTime(task.startedAt),
    endedAt: isoTime(task.end?.at),
  };
}

/** The locks that a task holds. */
export function locksOf(node: TaskNode): LockView[] {
  const { id, above, task, siblings } = node;
  return task.locks.map(({ path, at }) => ({
    path,
    task: id,
    owner: workerName(task, above),
    since: isoTime(at),
    waiting: siblings
      .filter(({ waitsFor }) => waitsFor?.task === task.number && waitsFor.path === path)
      .map(({ number }) => siblingId(node, number)),
  }));
}

/** The tokens of some agents together. */
export function usageOf(agents: readonly Agent[]): Usage {
  return totalUsage(agents.map(({ state }) => state.usage));
}

function openGateIdOf({ task, worker }: TaskNode): string | undefined {
  const gate = worker?.state.gate;
  if (task.end || !worker || !gate || gate.answer) return undefined;
  return placeId({ session: worker.session, position: gate.position });
}

/** An answer is in the worker's log until a run acts on it. */
function approvalOf({ task, worker }: TaskNode): ApprovalView | undefined {
  const gate = worker?.state.gate;
  const answered = gate?.kind === 'task' && gate.answer ? { ...gate.answer, hash: gate.hash } : undefined;
  const decision = task.end ? task.end.decision : answered;
  return decision && { ...decision, at: isoTime(decision.at) };
}

function changedBy({ task, worker }: TaskNode): readonly string[] {
  if (task.end?.outcome === 'merged') return task.end.changed;
  return worker ? workerChanges(worker.state).map(({ path }) => path) : [];
}

type Stage = Pick<TaskView, 'stage' | 'detail'>;

const QUEUED = 'waiting for its turn';

/** Where a task is. Its top-level session's run is `live`, or nothing is working on it. */
function stageOf(node: TaskNode, live: boolean): Stage {
  const { task, worker } = node;
  if (task.end) return { stage: task.end.outcome, detail: taskEndInWords(task.end) };
  if (task.startedAt === undefined) return pendingStage(node);

  const gate = worker?.state.gate;
  if (gate && !gate.answer) return { stage: 'at-gate', detail: questionAt(gate) };
  if (task.waitsFor) {
    const { path, task: holder } = task.waitsFor;
    return { stage: 'locked-out', detail: `waiting for ${path}, which task ${siblingId(node, holder)} holds` };
  }
  if (worker?.state.work.delegation && (live || worker.state.status === 'waiting'))
    return { stage: 'delegating', detail: 'waiting for the tasks that it delegated' };
  if (!live) return { stage: 'halted', detail: gate ? 'answered; resume to go on' : 'resume to go on' };
  return worker ? activeStage(worker) : { stage: 'working', detail: 'starting' };
}

/** How a task ended, in a few words. */
export function taskEndInWords({ outcome, decision }: TaskEnd): string {
  switch (outcome) {
    case 'merged':
      return decision ? `approved by ${decision.by} and merged` : 'merged';
    case 'denied':
      return decision ? `denied by ${decision.by}` : 'denied';
    case 'conflict':
      return 'not merged, because of a conflict';
    case 'unmet':
      return 'not merged, because it missed its deliverables';
    case 'failed':
      return 'given up on';
    case 'skipped':
      return 'skipped, because a task that it depends on was not merged';
    case 'called-off':
      return 'called off';
  }
}

function pendingStage(node: TaskNode): Stage {
  const awaited = dependenciesOf(node.siblings, node.task).filter((task) => !isMerged(task));
  if (awaited.length === 0) return { stage: 'queued', detail: QUEUED };
  const ids = awaited.map(({ number }) => siblingId(node, number)).join(', ');
  return { stage: 'depending', detail: `waiting for ${awaited.length === 1 ? 'task' : 'tasks'} ${ids}` };
}

function questionAt({ kind, subject }: Gate): string {
  if (kind === 'question') return `asking: ${headlineOf(subject)}`;
  return kind === 'task' ? 'waiting for approval' : `asking to ${callKinds[kind].verb} ${headlineOf(subject)}`;
}

function activeStage({ state: { assignment, gate, status }, milestones }: TracedAgent): Stage {
  if (gate?.kind === 'task') return { stage: 'working', detail: 'answered, and about to end' };
  if (assignment?.report) {
    const checked = assignment.check !== undefined || assignment.reviewer !== undefined;
    return checked
      ? { stage: 'reviewing', detail: 'under review' }
      : { stage: 'verifying', detail: 'handed in, and next for review' };
  }
  const last = milestones.at(-1);
  if (last?.type === 'agent-restarted')
    return { stage: 'working', detail: `restarting after: ${headlineOf(last.reason)}` };
  if (status !== 'running') return { stage: 'working', detail: QUEUED };
  return { stage: 'working', detail: assignment?.objections ? 'working on what the reviewer asked for' : 'working' };
}

/** Which of the four statuses a task has. */
function taskStatus(task: Task): TaskView['status'] {
  if (task.end) return isMerged(task) ? 'completed' : 'failed';
  return task.startedAt === undefined ? 'pending' : 'in-progress';
}

/** The phases of a top-level session's tasks, in the order of their first tasks. */
export function phasesOf(tasks: readonly Task[]): PhaseView[] {
  return [...new Set(tasks.map(({ phase }) => phase))].map((name) => {
    const own = tasks.filter(({ phase }) => phase === name);
    return {
      name,
      status: jointStatus(own.map((task) => taskStatus(latestAttempt(tasks, task)))),
      tasks: own.map(({ number }) => taskId([number])),
      artifacts: [...new Set(own.flatMap(({ end }) => end?.changed ?? []))].sort(),
    };
  });
}

function jointStatus(statuses: readonly TaskView['status'][]): TaskView['status'] {
  if (statuses.includes('in-progress')) return 'in-progress';
  if (statuses.includes('failed')) return 'failed';
  if (!statuses.includes('pending')) return 'completed';
  return statuses.includes('completed') ? 'in-progress' : 'pending';
}

/** The workflow that a top-level session runs or ran, if there is one. */
export async function executionOf(log: SessionLog, agent: Agent): Promise<ExecutionView | undefined> {
  const delegation = (await delegationsOf(log, agent)).find(({ origin }) => origin.kind === 'workflow');
  if (delegation?.origin.kind !== 'workflow') return undefined;
  const phases = phasesOf(delegation.tasks);
  return {
    session: agent.session,
    workflow: delegation.origin.name,
    goal: delegation.origin.goal,
    status: executionStatus(delegation),
    phases,
    currentPhases: currentPhasesOf(delegation),
    completedPhases: phases.filter(({ status }) => status === 'completed').map(({ name }) => name),
    lastCheckpoint: await lastCheckpointOf(log, agent, delegation),
    startedAt: isoTime(delegation.startedAt),
    endedAt: isoTime(delegation.endedAt),
  };
}

function executionStatus({ tasks, blocked, endedAt }: PastDelegation): ExecutionView['status'] {
  if (endedAt === undefined) return blocked ? 'blocked' : 'open';
  // A workflow that fails is blocked, so only a person can have ended one that is short of a merge.
  return tasks.every((task) => isMerged(latestAttempt(tasks, task))) ? 'completed' : 'called-off';
}

function currentPhasesOf({ tasks, endedAt }: PastDelegation): string[] {
  if (endedAt !== undefined) return [];
  const due = tasks
    .map((task) => latestAttempt(tasks, task))
    .filter((task) => !isMerged(task) && dependenciesOf(tasks, task).every(isMerged));
  return [...new Set(due.map(({ phase }) => phase))];
}

/** The id of the checkpoint at its last merge. */
async function lastCheckpointOf(
  log: SessionLog,
  { session, state }: Agent,
  { endedAt = Infinity }: PastDelegation,
): Promise<string | undefined> {
  for await (const checkpoint of newestFirst(log, conversationOf(session, state), ['checkpoint-made'])) {
    if (checkpoint.reason === 'task' && checkpoint.at <= endedAt) return placeId(checkpoint);
  }
  return undefined;
}
