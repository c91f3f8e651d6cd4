import { placeId } from '../../model/place';
import { conversationOf } from '../../model/run-state';
import { dependenciesOf, isMerged, latestAttempt } from '../../model/task';
import type { SessionLog } from '../../storage/session-log';
import { delegationsOf, type Agent, type PastDelegation } from '../../workflow/agent-tree';
import { newestFirst } from '../history/stretches';
import type { ExecutionView } from './hive-views';
import { isoTime } from './iso-time';
import { phasesOf } from './phases';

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
