import { taskId } from '../../model/assignment';
import { placeId } from '../../model/place';
import type { Agent } from '../../workflow/agent-tree';
import { workerChanges } from '../../workflow/task-changes';
import { workerName, taskTitle } from '../../workflow/task-names';
import type { ApprovalView, LockView, TaskView, UsageView } from './hive-views';
import { isoTime } from './iso-time';
import { taskStatus } from './phases';
import { stageOf } from './stages';
import { agentsOf, siblingId, type TaskNode } from './task-tree';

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
export function usageOf(agents: readonly Agent[]): UsageView {
  return {
    inputTokens: agents.reduce((sum, { state }) => sum + state.usage.inputTokens, 0),
    outputTokens: agents.reduce((sum, { state }) => sum + state.usage.outputTokens, 0),
  };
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
