import type { HistoryHit } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import type { Step } from './next-steps';

/** How to read the conversation at a place. */
export function stepToRead(
  cli: Invocation,
  { session, place, inConversation }: Pick<HistoryHit, 'session' | 'place' | 'inConversation'>,
): Step {
  return inConversation
    ? [cli.commandOn(session, 'show', place), 'read the conversation there']
    : [cli.commandOn(undefined, 'fork', place), 'bring back that conversation, which a restore took out'];
}
