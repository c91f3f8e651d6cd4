/*
 * Remembers a little of some events, so that a question about one path need not read a whole log again.
 *
 * 1. Nothing is stored. The first question about a session reads those events, and later ones read only what is new.
 * 2. Logs only grow, but a session can be deleted and another history imported under its id. So each read starts with
 *    the last event that was seen, and starts over unless that event is still there.
 */
import { RecentMap } from '../../../../../../shared/maps';
import type { EventOf, Logged, SessionEvent } from '../../events/events';
import { rangeHolds, type EventRange, type Place } from '../../events/place';
import { oldestFirst } from '../../storage/event-ranges';
import type { SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';

const MOST_SESSIONS = 20_000;

interface IndexedSession<Entry> {
  readonly entries: readonly Entry[];
  readonly last?: Pick<Logged, 'position' | 'at'>;
  /** Set if the entries cover the whole log as this summary describes it. */
  readonly summary?: Pick<SessionSummary, 'position' | 'updatedAt'>;
}

/** For each session, what `entryOf` keeps of its events of some types. It lasts as long as the `SessionLog` does. */
export class EventIndex<Type extends SessionEvent['type'], Entry extends Place> {
  private readonly logs = new WeakMap<SessionLog, RecentMap<IndexedSession<Entry>>>();

  constructor(
    private readonly types: readonly Type[],
    private readonly entryOf: (event: Logged<EventOf<Type>>) => Entry | undefined,
  ) {}

  /** The entries in some ranges, in the order of the ranges. */
  async inRanges(log: SessionLog, ranges: readonly EventRange[]): Promise<Entry[]> {
    const found: Entry[][] = [];
    for (const range of ranges) {
      const { entries } = await this.extend(log, range.session, range.through);
      found.push(entries.filter((entry) => rangeHolds(range, entry)));
    }
    return found.flat();
  }

  /** All the entries of a session, oldest first. It reads nothing if the session has not changed. */
  async inSession(log: SessionLog, summary: SessionSummary): Promise<readonly Entry[]> {
    const { id, position, updatedAt } = summary;
    const known = this.sessionsOf(log).get(id);
    if (known?.summary?.position === position && known.summary.updatedAt === updatedAt) return known.entries;
    const indexed = await this.extend(log, id, position);
    this.sessionsOf(log).set(id, { ...indexed, summary: { position, updatedAt } });
    return indexed.entries;
  }

  private async extend(log: SessionLog, session: string, through: number): Promise<IndexedSession<Entry>> {
    const sessions = this.sessionsOf(log);
    const known = sessions.get(session) ?? { entries: [] };
    let { last } = known;
    if (last) {
      const range = { after: last.position - 1, through: last.position, types: this.types };
      if ((await log.store.read(session, range))[0]?.at !== last.at) {
        sessions.delete(session);
        return this.extend(log, session, through);
      }
    }
    const added: Entry[] = [];
    for await (const event of oldestFirst(log, [{ session, after: last?.position ?? 0, through }], this.types)) {
      const entry = this.entryOf(event);
      if (entry) added.push(entry);
      last = { position: event.position, at: event.at };
    }
    if (last === known.last) return known;
    const indexed = { entries: known.entries.concat(added), last };
    sessions.set(session, indexed);
    return indexed;
  }

  private sessionsOf(log: SessionLog): RecentMap<IndexedSession<Entry>> {
    const sessions = this.logs.get(log) ?? new RecentMap(MOST_SESSIONS);
    this.logs.set(log, sessions);
    return sessions;
  }
}
