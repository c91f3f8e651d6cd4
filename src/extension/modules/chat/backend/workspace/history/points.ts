/* Finding the place that an id names. */
import { GreenroomError } from '../../../../../../shared/errors';
import { EventOrigins, type SessionLabel } from '../../agents/past-sessions';
import type { EventOf, Logged } from '../../events/events';
import { parsePlaceId, type Place } from '../../events/place';
import { lookupIn } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { requireTopLevel } from '../../tasks/agent-tree';
import { UNTITLED } from '../sessions';
import type { InSession } from './views';

/** The events of a response's calls, and those after which no more of them can come. */
const CALLS_AND_ENDS = [
  'call-started',
  'call-finished',
  'messages-sent',
  'response-finished',
  'checkpoint-restored',
] as const;

/** A place in history, and the session under which it shows. */
export interface Point extends Place {
  readonly shownIn: InSession;
}

/** The place that an id names, exactly; for a session's id, its present. */
export async function findPlace(log: SessionLog, id: string): Promise<Point> {
  const present = await log.store.head(id);
  const place = present?.kind === 'session' ? { session: id, position: present.position } : parsePlaceId(id);
  const head = present ?? (place && (await log.store.head(place.session)));
  if (place && head && place.position >= 1 && place.position <= head.position) {
    const origin = await new EventOrigins(log).originOf(place);
    if (origin) return { ...place, shownIn: inSession(origin) };
    // If the session is damaged rather than gone, this throws the error that says so.
    await log.state(place.session);
  }
  throw new GreenroomError(
    'not-found',
    `There is no session, checkpoint or message "${id}". \`greenroom sessions\` and \`greenroom checkpoints\` list them.`,
  );
}

/** Like `findPlace`, but with what belongs to the event: a response's results, or what a flush left staged. */
export async function findPoint(log: SessionLog, id: string): Promise<Point> {
  const point = await findPlace(log, id);
  const { session, position } = point;
  const event = await lookupIn(log)(point);
  if (event?.type === 'checkpoint-made') return point;
  if (event?.type === 'flush-committed') return { ...point, position: position + 1 };

  const { calls } = (await log.stateAt(session, position)).work;
  let end = position;
  for (const next of await log.events(session, { after: position, types: CALLS_AND_ENDS, limit: calls.length * 2 })) {
    if (next.type !== 'call-started' && next.type !== 'call-finished') break;
    end = next.position;
  }
  return { ...point, position: end };
}

/** The checkpoint that an id names, to go back to. */
export async function findCheckpoint(log: SessionLog, id: string): Promise<Logged<EventOf<'checkpoint-made'>>> {
  const place = parsePlaceId(id);
  if (place && (await log.store.head(place.session))) await requireTopLevel(log, place.session, 'restore a checkpoint');
  const event = place && (await log.eventAt(place, 'checkpoint-made'));
  if (event) return event;
  throw new GreenroomError('not-found', `There is no checkpoint "${id}". \`greenroom checkpoints\` lists them.`);
}

/** A session's label as views show it. */
export function inSession({ session, title = UNTITLED, agent }: SessionLabel): InSession {
  return agent === undefined ? { session, title } : { session, title, agent };
}
