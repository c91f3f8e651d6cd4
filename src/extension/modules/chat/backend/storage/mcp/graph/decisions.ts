/* What a session's events say about its decisions. */
import type { Logged } from '../../../model/events';
import { placeId } from '../../../model/place';
import { decodeEvent } from '../../session-codec';
import type { RecordRange, StoredRecord } from '../../state-store';

/** The events that are a decision. */
export const decisionTypes = ['decision-recorded', 'gate-answered', 'hunks-decided'];
const READ_TYPES = [...decisionTypes, 'call-finished', 'guest-called', 'messages-sent', 'checkpoint-restored'];

/** A decision, as other assistants are told of it. */
export interface DecisionFacts {
  readonly id: string;
  /** Each starts with a label, such as `Choice: `. */
  readonly facts: readonly string[];
  readonly files: readonly string[];
}

type Read = (range: RecordRange) => Promise<StoredRecord[]>;

/**
 * The decisions in a range that starts where a turn does. An agent's or a guest's concern the files that changed in their
 * turn, so the last turn, which starts after `lastTurn`, must be read again when it has grown.
 */
export async function decisionsIn(
  session: string,
  read: Read,
  { after, through }: { after: number; through: number },
): Promise<{ decisions: DecisionFacts[]; lastTurn: number }> {
  const decisions: { id: string; facts: string[]; files: Iterable<string> }[] = [];
  let [lastTurn, changed] = [after, new Set<string>()];
  for (const record of await read({ after, through, types: READ_TYPES })) {
    const event = decodeEvent(session, record);
    if (startsTurn(event)) [lastTurn, changed] = [event.position, new Set()];
    if (event.type === 'call-finished' || event.type === 'guest-called')
      for (const path of event.changed) changed.add(path);
    const facts = await factsOf(event, read);
    if (!facts) continue;
    const files = event.type === 'decision-recorded' ? changed : pathsIn(event);
    decisions.push({ id: placeId(event), facts: [...facts, `Date: ${new Date(event.at).toISOString()}`], files });
  }
  return { decisions: decisions.map((decision) => ({ ...decision, files: [...decision.files] })), lastTurn };
}

function startsTurn(event: Logged): boolean {
  if (event.type === 'messages-sent') return event.messages.some(({ from }) => from === 'user');
  return event.type === 'checkpoint-restored';
}

function pathsIn(event: Logged): Set<string> {
  return new Set(event.type === 'hunks-decided' ? event.hunks.map(({ path }) => path) : []);
}

async function factsOf(event: Logged, read: Read): Promise<string[] | undefined> {
  switch (event.type) {
    case 'decision-recorded':
      return [
        `Decision: ${event.title}`,
        `Choice: ${event.choice}`,
        ...labelled('Reasoning', event.reasoning),
        ...event.alternatives.map((alternative) => `Alternative: ${alternative}`),
      ];
    case 'hunks-decided': {
      if (event.decision !== 'reject') return undefined;
      const places = event.hunks.map(({ path, line }) => `${path}:${line}`).join(', ');
      return [`Rejected: the changes at ${places}`, ...labelled('Reason', event.reason), `By: ${event.by}`];
    }
    case 'gate-answered': {
      const [record] = await read({ after: event.gate - 1, through: event.gate });
      const gate = record && decodeEvent(event.session, record);
      const subject = gate?.type === 'gate-opened' ? gate.subject : '';
      const verdict = event.approved ? 'Approved' : 'Denied';
      return [`${verdict}: ${subject}`, ...labelled('Comment', event.comment), `By: ${event.by}`];
    }
    default:
      return undefined;
  }
}

function labelled(label: string, text: string | undefined): string[] {
  return text ? [`${label}: ${text}`] : [];
}
