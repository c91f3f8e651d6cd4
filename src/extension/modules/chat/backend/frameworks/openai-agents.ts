import { GreenroomError } from '../../../../../shared/errors';
import type { EventOf } from '../events/events';
import { exactJson } from '../text/exact-json';
import type { FrameworkSession, FrameworkSessions } from './sessions';

const EVENTS_PER_READ = 200;

/** The items of one session of the OpenAI Agents SDK. Each is stored once, as it is. */
export class AgentItems {
  constructor(
    private readonly sessions: FrameworkSessions,
    private readonly key: string,
  ) {}

  /** The last `limit` items, oldest first. */
  last(limit = Infinity): Promise<unknown[]> {
    return this.sessions.exclusively(this.key, (session) => lastItems(session, limit));
  }

  /** Stores all of the items, as they are at the call, or none. */
  async add(items: readonly unknown[]): Promise<void> {
    const events = eventsOf(items);
    if (events.length > 0) await this.sessions.exclusively(this.key, (session) => session.append(events));
  }

  /** Puts these items in the place of all the others, in one step. */
  async replace(items: readonly unknown[]): Promise<void> {
    const [first, ...rest] = eventsOf(items);
    if (!first)
      throw new GreenroomError('invalid', "Can't replace the history with no items. Call clearSession instead.");
    await this.sessions.exclusively(this.key, (session) => session.append([{ ...first, startsOver: true }, ...rest]));
  }

  /** Takes back the last item, if there is one. */
  pop(): Promise<unknown> {
    return this.sessions.exclusively(this.key, async (session) => {
      const items = await lastItems(session, 1);
      if (items.length > 0) await session.append([{ type: 'item-popped' }]);
      return items[0];
    });
  }
}

function eventsOf(items: readonly unknown[]): EventOf<'item-added'>[] {
  if (!Array.isArray(items)) throw new GreenroomError('invalid', "Can't add the items: pass them in an array.");
  return (JSON.parse(exactJson(items)) as unknown[]).map((item) => ({ type: 'item-added', item }));
}

/** Reads from the end backwards, so that the cost follows `limit`. */
async function lastItems(session: FrameworkSession, limit: number): Promise<unknown[]> {
  const items: unknown[] = [];
  let popped = 0;
  for (let through = session.position; through > 0 && items.length < limit;) {
    const count = Math.min(Math.ceil(limit) - items.length + popped, EVENTS_PER_READ);
    for (const event of await session.events({ through, limit: count, newestFirst: true })) {
      if (event.type === 'lost') throw session.lostError();
      if (event.type === 'item-popped') popped++;
      if (event.type !== 'item-added') continue;
      if (popped > 0) popped--;
      else items.push(event.item);
      if (event.startsOver) return items.reverse();
    }
    through -= count;
  }
  return items.reverse();
}
