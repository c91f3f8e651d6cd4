import type { ArtifactView, HistoryHit } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import type { NextStep } from './next-steps';

/** How to read the conversation at a place, if that can be done. */
export function stepsToRead(
  cli: Invocation,
  { session, agent, place, inConversation }: Pick<HistoryHit, 'session' | 'agent' | 'place' | 'inConversation'>,
): NextStep[] {
  // A place names its own session. Only a fork that inherited it must be named too.
  const fork = place.startsWith(`${session}-`) ? undefined : session;
  if (inConversation) return [[cli.commandOn(fork, 'show', place), 'read the conversation there']];
  if (agent !== undefined) return [];
  return [[cli.commandOn(undefined, 'fork', place), 'bring back that conversation, which a restore took out']];
}

/** "worker-2, task 2 (implement)". */
export function authorInWords(agent: string | undefined, { id, phase }: NonNullable<ArtifactView['task']>): string {
  return `${agent === undefined ? '' : `${agent}, `}task ${id} (${phase})`;
}
