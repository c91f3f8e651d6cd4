import { placeId, parsePlaceId, type Place } from '../model/place';
import { conversationOf, type SessionState } from '../model/run-state';
import { frameworkMessagesOf } from '../model/saved-events';
import { rangeHolds, type EventRange } from '../model/work';
import type { SessionLog } from '../storage/session-log';
import { newestFirst, oldestFirst } from './history/stretches';
import { messageItem, shownTypes, TranscriptItems, type ShownEvent } from './transcript-items';
import type { TranscriptPage, TranscriptQuery } from './views';

const PAGE_ITEMS = 50;
/** These make no item of their own. */
const UNCOUNTED: ShownEvent['type'][] = [
  'response-streamed',
  'command-started',
  'command-printed',
  'background-started',
  'background-printed',
  'background-ended',
  'run-started',
  'gate-opened',
  'tasks-delegated',
];

/** Reads one page of a session's conversation, from its end backwards, so that the cost follows the page. */
export async function readTranscript(
  log: SessionLog,
  session: string,
  state: SessionState,
  { around, before, limit = PAGE_ITEMS, live }: TranscriptQuery & { readonly live: boolean },
): Promise<TranscriptPage> {
  if (around !== undefined) {
    const half = Math.ceil(limit / 2);
    const { end, counted } = await lookAhead(log, startingAfter(around, conversationOf(session, state)), half);
    return { ...(await readTranscript(log, session, state, { before: end, limit: counted + half, live })), later: end };
  }

  const events: ShownEvent[] = [];
  let counted = 0;
  let cut: Place | undefined;
  let earlier: string | undefined;
  for await (const event of newestFirst(log, endingAt(before, conversationOf(session, state)), shownTypes)) {
    if (cut && (event.session !== cut.session || event.position <= cut.position)) {
      earlier = placeId(event);
      break;
    }
    events.push(event);
    if (!UNCOUNTED.includes(event.type)) counted++;
    if (counted >= limit) cut ??= startOf(event);
  }

  const items = new TranscriptItems(state.assignment?.task ?? []);
  for (const event of events.reverse()) items.add(event);
  const waiting = before === undefined ? state.work.inbox.filter((message) => message.from === 'user') : [];
  const queued = waiting.map((message, index) => messageItem(`queued.${index}`, message, true));
  return { items: [...items.finish(live && before === undefined), ...queued], earlier };
}

/** The place after which a page can start so as to hold `event` with all that belongs to it, if there is one. */
function startOf(event: ShownEvent): Place | undefined {
  const { session, position } = event;
  if (event.type === 'response-finished') return { session, position: event.step };
  const role = frameworkMessagesOf(event)[0]?.role;
  const standsAlone =
    event.type === 'messages-sent' || event.type === 'guest-called' || role === 'user' || role === 'assistant';
  return standsAlone ? { session, position: position - 1 } : undefined;
}

/** The stretches up to and including the place `id`; none if a restore has taken that out of the conversation. */
function endingAt(id: string | undefined, stretches: EventRange[]): EventRange[] {
  if (id === undefined) return stretches;
  const place = parsePlaceId(id);
  const index = stretches.findIndex((stretch) => place && rangeHolds(stretch, place));
  const last = stretches[index];
  return place && last ? [...stretches.slice(0, index), { ...last, through: place.position }] : [];
}

/** The stretches after the place `id`; none if a restore has taken that out of the conversation. */
function startingAfter(id: string, stretches: EventRange[]): EventRange[] {
  const place = parsePlaceId(id);
  const index = stretches.findIndex((stretch) => place && rangeHolds(stretch, place));
  const first = stretches[index];
  return place && first ? [{ ...first, after: place.position }, ...stretches.slice(index + 1)] : [];
}

/** The first place between two steps that has `least` items before it, and how many it has. Without one, no `end`. */
async function lookAhead(
  log: SessionLog,
  stretches: readonly EventRange[],
  least: number,
): Promise<{ end?: string; counted: number }> {
  let counted = 0;
  for await (const event of oldestFirst(log, stretches, shownTypes)) {
    const end = counted >= least ? startOf(event) : undefined;
    if (end) return { end: placeId(end), counted };
    if (!UNCOUNTED.includes(event.type)) counted++;
  }
  return { counted };
}
