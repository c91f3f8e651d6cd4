import type {
  ExecutionView,
  GateView,
  LockView,
  MonitorView,
  PhaseView,
  TaskView,
} from '../../extension/modules/chat/backend';
import { pick } from './pick';

/** A question that waits for a person. */
export function gateJson(gate: GateView): object {
  return { ...pick(gate, 'id', 'kind', 'session', 'subject', 'createdAt'), task: gate.task?.id };
}

/** A task, without what only its card has. */
export function taskJson(task: TaskView): object {
  return {
    ...pick(task, 'id', 'title', 'goal', 'owner', 'role', 'phase', 'status', 'stage', 'dependsOn', 'corrects'),
    ...pick(task, 'worker', 'reviewers', 'gate', 'changed', 'restarts', 'usage', 'createdAt', 'startedAt', 'endedAt'),
    approval: task.approval && pick(task.approval, 'approved', 'by', 'at', 'comment', 'hash'),
  };
}

/** A path that only one task may write. */
export function lockJson(lock: LockView): object {
  return pick(lock, 'path', 'task', 'owner', 'since', 'waiting');
}

/** One run of a workflow. */
export function executionJson(execution: ExecutionView): object {
  return {
    ...pick(execution, 'session', 'workflow', 'goal', 'status', 'startedAt', 'endedAt'),
    ...pick(execution, 'currentPhases', 'completedPhases', 'lastCheckpoint'),
    phases: execution.phases.map(phaseJson),
  };
}

/** A session's tasks, and the tokens of all its agents. */
export function monitorJson({ execution, phases, tasks, locks, usage }: MonitorView): object {
  return {
    workflow: execution?.workflow,
    phases: phases.map(phaseJson),
    tasks: tasks.map(taskJson),
    locks: locks.map(lockJson),
    usage,
  };
}

function phaseJson({ name, status, tasks, artifacts }: PhaseView): object {
  return { name, status, tasks, changed: artifacts };
}
