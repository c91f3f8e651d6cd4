import type { GateView, SessionView } from '../../backend';
import { counted } from '../wording';
import type { Reply } from './reply';

/** Ends a reply with buttons. Each opens one of Greenroom's own views, and none decides anything. */
export function offerNextSteps({ id: session, gate, stagedFiles }: SessionView, reply: Reply): void {
  if (gate) reply.note(`Waiting for your approval: ${gate.subject}`);
  if (stagedFiles > 0) reply.button(`Review ${counted(stagedFiles, 'Staged File')}`, 'reviewChanges', { session });
  if (gate) offerGate(gate, reply);
  else reply.button('Open in Greenroom', 'openChat', { session });
}

function offerGate({ id, kind, session, task }: GateView, reply: Reply): void {
  if (kind === 'task') reply.button('Open Task', 'openTask', { session, task: task?.id, gate: id });
  else reply.button('Answer in Greenroom', 'openChat', { session: task?.worker ?? session });
}
