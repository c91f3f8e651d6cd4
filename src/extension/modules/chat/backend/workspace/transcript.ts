import { idOf, placeOf, type Place } from '../model/place';
import { conversationOf, type RunState } from '../model/run-state';
import { holds, type Stretch } from '../model/work';
import type { SessionLog } from '../storage/session-log';
import { messageItem, shownTypes, TranscriptItems, type ShownEvent } from './transcript-items';
import type { TranscriptPage } from './views';

const PAGE_ITEMS = 50;
const EVENTS_PER_READ = 200;
/** These make no item of their own. */
const UNCOUNTED: ShownEvent['type'][] = ['response-streamed', 'command-started', 'command-printed', 'run-started'];

/** Reads one page of a session's conversation, from its end backwards, so that the cost follows the page. */
export async function readTranscript(
  log: SessionLog,
  session: string,
  state: RunState,
  { before, limit = PAGE_ITEMS, live }: { readonly before?: string; readonly limit?: number; readonly live: boolean },
): Promise<TranscriptPage> {
  const events: ShownEvent[] = [];
  let counted = 0;
  let cut: Place | undefined;
  let earlier: string | undefined;
  for await (const event of backwards(log, endingAt(before, conversationOf(session, state)))) {
    if (cut && (event.session !== cut.session || event.position <= cut.position)) {
      earlier = idOf(event);
      break;
    }
    events.push(event);
    if (!UNCOUNTED.includes(event.type)) counted++;
    if (counted >= limit) cut ??= startOf(event);
  }

  const items = new TranscriptItems();
  for (const event of events.reverse()) items.add(event);
  const waiting = before === undefined ? state.work.inbox.filter((message) => message.from === 'user') : [];
  const queued = waiting.map((message, index) => messageItem(`queued.${index}`, message, true));
  return { items: [...items.finish(live && before === undefined), ...queued], earlier };
}

/** The place after which a page can start so as to hold `event` with all that belongs to it, if there is one. */
function startOf(event: ShownEvent): Place | undefined {
  const { session, position } = event;
  if (event.type === 'response-finished') return { session, position: event.step };
  return event.type === 'messages-sent' ? { session, position: position - 1 } : undefined;
}

/** The stretches up to and including the place `id`; none if a restore has taken that out of the conversation. */
function endingAt(id: string | undefined, stretches: Stretch[]): Stretch[] {
  if (id === undefined) return stretches;
  const place = placeOf(id);
  const index = stretches.findIndex((stretch) => place && holds(stretch, place));
  const last = stretches[index];
  return place && last ? [...stretches.slice(0, index), { ...last, through: place.position }] : [];
}

async function* backwards(log: SessionLog, stretches: readonly Stretch[]): AsyncGenerator<ShownEvent> {
  for (const { session, after, through: end } of stretches.toReversed()) {
    for (let through = end; through > after;) {
      const events = await log.events(session, {
        after,
        through,
        types: shownTypes,
        limit: EVENTS_PER_READ,
        newestFirst: true,
      });
      yield* events;
      through = (events[EVENTS_PER_READ - 1]?.position ?? 0) - 1;
    }
  }
}
