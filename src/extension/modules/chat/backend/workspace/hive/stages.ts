import { headlineOf } from '../../agents/excerpt';
import type { Gate } from '../../model/gate';
import { dependenciesOf, isMerged, type TaskEnd } from '../../model/task';
import type { TaskView } from './hive-views';
import { siblingId, type TaskNode, type TracedAgent } from './task-tree';

type Stage = Pick<TaskView, 'stage' | 'detail'>;

const QUEUED = 'waiting for its turn';

/** Where a task is. Its top-level session's run is `live`, or nothing is working on it. */
export function stageOf(node: TaskNode, live: boolean): Stage {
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
  return kind === 'task' ? 'waiting for approval' : `asking to run ${headlineOf(subject)}`;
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
