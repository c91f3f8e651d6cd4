import { conversationOf, type RunState } from '../model/run-state';
import type { SessionLog } from '../storage/session-log';
import { messageItem, shownTypes, TranscriptItems, type ShownEvent } from './transcript-items';
import type { TranscriptPage } from './views';

const PAGE_ITEMS = 50;
const EVENTS_PER_READ = 200;

/** Reads one page of a session's conversation, from its end backwards, so that the cost follows the page. */
export async function readTranscript(
  log: SessionLog,
  session: string,
  state: RunState,
  { before, limit = PAGE_ITEMS, live }: { readonly before?: number; readonly limit?: number; readonly live: boolean },
): Promise<TranscriptPage> {
  const events: ShownEvent[] = [];
  let counted = 0;
  let cut: number | undefined;
  let earlier: number | undefined;
  for await (const event of backwards(log, session, state, before ?? state.position)) {
    if (cut !== undefined && event.position <= cut) {
      earlier = cut;
      break;
    }
    events.push(event);
    if (event.type !== 'response-streamed' && event.type !== 'run-started') counted++;
    if (counted >= limit) cut ??= startOf(event);
  }

  const items = new TranscriptItems();
  for (const event of events.reverse()) items.add(event);
  const waiting = before === undefined ? state.work.inbox.filter((message) => message.from === 'user') : [];
  const queued = waiting.map((message, index) => messageItem(`queued.${index}`, message, true));
  return { items: [...items.finish(live && before === undefined), ...queued], earlier };
}

/** The position after which a page can start so as to hold `event` with all that belongs to it, if there is one. */
function startOf(event: ShownEvent): number | undefined {
  if (event.type === 'response-finished') return event.step;
  return event.type === 'messages-sent' ? event.position - 1 : undefined;
}

async function* backwards(log: SessionLog, session: string, state: RunState, from: number): AsyncGenerator<ShownEvent> {
  for (const stretch of conversationOf(state).reverse()) {
    for (let through = Math.min(stretch.through, from); through > stretch.after;) {
      const range = { after: stretch.after, through, types: shownTypes, limit: EVENTS_PER_READ, newestFirst: true };
      const events = await log.events(session, range);
      yield* events;
      through = (events[EVENTS_PER_READ - 1]?.position ?? 0) - 1;
    }
  }
}
