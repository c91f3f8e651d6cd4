/* Looking across sessions, for `recall`, search and the history. An event of a deleted session may live on in a fork. */
import { unlessUnreadable } from '../../../../../shared/errors';
import { remembered } from '../../../../../shared/maps';
import { fold } from '../events/fold';
import { rangeHolds, type EventRange, type Place } from '../events/place';
import { conversationOf, initialState } from '../events/session-state';
import { currentType } from '../events/versions';
import { SessionFamily } from '../storage/forks';
import type { SessionSummary } from '../storage/session-codec';
import type { SessionLog } from '../storage/session-log';
import type { SearchHit, SearchOptions } from '../storage/state-store';

/** A hit, and the session under which it shows. */
export interface SessionHit extends SearchHit {
  readonly origin: EventOrigin;
}

/** The best hits that are not deleted, and that the caller does not want to `skip`. */
export async function searchSessions(
  log: SessionLog,
  query: string,
  options: SearchOptions & { readonly limit: number },
  skip?: (place: Place) => boolean,
): Promise<SessionHit[]> {
  const origins = new EventOrigins(log);
  const ifShown = async (hit: SearchHit): Promise<SessionHit[]> => {
    const place = { session: hit.stream, position: hit.position };
    const origin = skip?.(place) ? undefined : await origins.originOf(place);
    return origin && !(await isCopy(log, hit)) ? [{ ...hit, type: currentType(hit.type), origin }] : [];
  };
  for (let asked = options.limit; ; asked *= 4) {
    const hits = await log.store.search(query, { ...options, limit: asked });
    const shown = (await Promise.all(hits.map(ifShown))).flat();
    if (shown.length >= options.limit || hits.length < asked) return shown.slice(0, options.limit);
  }
}

/** A review is stored in the worker's log too, and shows as the reviewer's. One in an unreadable log is taken for a copy. */
async function isCopy(log: SessionLog, { type, stream }: SearchHit): Promise<boolean> {
  if (type !== 'review-submitted') return false;
  const state = await unlessUnreadable(log.state(stream));
  return !state || state.assignment?.duty === 'work';
}

/** The session under which an event shows. */
interface EventOrigin {
  readonly session: string;
  /** A worker or a reviewer has the title of the top-level session that it works for. */
  readonly title?: string;
  /** Set if the session is a worker's or a reviewer's. */
  readonly agent?: string;
  /** False if a restore has taken the event out of that session's conversation. */
  readonly inConversation: boolean;
}

/** A session as it shows. */
export type SessionLabel = Omit<EventOrigin, 'inConversation'>;

interface ShownSession {
  readonly label: SessionLabel;
  readonly ranges: readonly EventRange[];
}

/** Decides, during one operation, under which session an event shows. It reads only the sessions that it is asked about. */
export class EventOrigins {
  private readonly conversations = new Map<string, Promise<ShownSession | undefined>>();
  private known?: Promise<SessionFamily>;

  constructor(private readonly log: SessionLog) {}

  /** Every session that has a log, deleted ones too. */
  family(): Promise<SessionFamily> {
    return (this.known ??= SessionFamily.read(this.log));
  }

  /** The event's own session, unless only a fork still has it in its conversation. Undefined if deleted or unreadable. */
  async originOf(place: Place): Promise<EventOrigin | undefined> {
    const own = await this.under(place.session, place);
    if (own?.inConversation) return own;
    for (const fork of await this.forksOf(place.session)) {
      const inFork = await this.under(fork, place);
      if (inFork?.inConversation) return inFork;
    }
    return own;
  }

  /** Like `originOf`, for something that a restore cannot take back, such as a flush. It stays with its own session while that exists. */
  async labelOf(summary: SessionSummary, position: number): Promise<SessionLabel | undefined> {
    const { id: session, title, hidden, agent } = summary;
    return hidden || agent !== undefined ? this.originOf({ session, position }) : { session, title };
  }

  private async under(session: string, place: Place): Promise<EventOrigin | undefined> {
    const shown = await this.shown(session);
    return shown && { ...shown.label, inConversation: shown.ranges.some((range) => rangeHolds(range, place)) };
  }

  /** Undefined if the session, or the one that it works for, is deleted or can't be read. */
  private shown(session: string): Promise<ShownSession | undefined> {
    return remembered(this.conversations, session, () => this.read(session));
  }

  private async read(session: string): Promise<ShownSession | undefined> {
    // Only these events change which ranges of events make up a conversation, so the others need not be folded.
    const query = { types: ['session-forked', 'checkpoint-restored'], newestFirst: true, limit: 1 } as const;
    const found = await unlessUnreadable(Promise.all([this.log.summary(session), this.log.events(session, query)]));
    if (!found) return undefined;
    const [{ title, agent, parent, position }, lastJump] = found;
    const ranges = conversationOf(session, { work: lastJump.reduce(fold, initialState).work, position });
    if (agent === undefined || parent === undefined) return { label: { session, title }, ranges };
    const above = await this.shown(parent);
    return above && { label: { session, title: above.label.title, agent }, ranges };
  }

  /** Nearest first. */
  private async forksOf(session: string): Promise<string[]> {
    const family = await this.family();
    const line = new Set([session]);
    for (const member of line) for (const { id } of family.forksOf(member)) line.add(id);
    return [...line].slice(1);
  }
}
