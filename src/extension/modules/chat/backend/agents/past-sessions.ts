import { hasCode } from '../../../../../shared/errors';
import { fold } from '../events/fold';
import type { Place } from '../events/place';
import { conversationOf, initialState } from '../events/session-state';
import { rangeHolds, type EventRange } from '../events/working-state';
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
  const visibility = new EventOrigins(log);
  const ifShown = async (hit: SearchHit): Promise<SessionHit[]> => {
    const place = { session: hit.stream, position: hit.position };
    const owner = skip?.(place) ? undefined : await visibility.originOf(place);
    return owner && !(await isCopy(log, hit)) ? [{ ...hit, origin: owner }] : [];
  };
  for (let asked = options.limit; ; asked *= 4) {
    const hits = await log.store.search(query, { ...options, limit: asked });
    const owned = (await Promise.all(hits.map(ifShown))).flat();
    if (owned.length >= options.limit || hits.length < asked) return owned.slice(0, options.limit);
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
  /** For an agent's session, that of the top-level one that it works for. */
  readonly title?: string;
  /** Set if the session is a worker's or a reviewer's. */
  readonly agent?: string;
  /** False if a restore has taken the event out of that session's conversation. */
  readonly inConversation: boolean;
}

/** A session as it shows. */
export type SessionLabel = Omit<EventOrigin, 'inConversation'>;

interface Shown {
  readonly keeper: SessionLabel;
  readonly stretches: readonly EventRange[];
}

/** Decides, during one operation, under which session an event shows. It reads only the sessions that it is asked about. */
export class EventOrigins {
  private readonly conversations = new Map<string, Promise<Shown | undefined>>();
  private known?: Promise<SessionFamily>;

  constructor(private readonly log: SessionLog) {}

  /** Every session that has a log, deleted ones too. */
  family(): Promise<SessionFamily> {
    return (this.known ??= SessionFamily.read(this.log));
  }

  /** The event's own session, or a fork where only that still has it; undefined if it was deleted or can't be read. */
  async originOf(place: Place): Promise<EventOrigin | undefined> {
    const own = await this.under(place.session, place);
    if (own?.inConversation) return own;
    for (const fork of await this.forksOf(place.session)) {
      const heir = await this.under(fork, place);
      if (heir?.inConversation) return heir;
    }
    return own;
  }

  /** Like `ownerOf`, for what happened whether or not a restore took it back: it stays with a session that is there. */
  async labelOf(summary: SessionSummary, position: number): Promise<SessionLabel | undefined> {
    const { id: session, title, hidden, agent } = summary;
    return hidden || agent !== undefined ? this.originOf({ session, position }) : { session, title };
  }

  private async under(session: string, place: Place): Promise<EventOrigin | undefined> {
    const shown = await this.shown(session);
    return shown && { ...shown.keeper, inConversation: shown.stretches.some((stretch) => rangeHolds(stretch, place)) };
  }

  /** Undefined if the session, or the one that it works for, is deleted or can't be read. */
  private shown(session: string): Promise<Shown | undefined> {
    const shown = this.conversations.get(session) ?? this.read(session);
    this.conversations.set(session, shown);
    return shown;
  }

  private async read(session: string): Promise<Shown | undefined> {
    // Only these events change which stretches make up a conversation, so the others need not be folded.
    const range = { types: ['session-forked', 'checkpoint-restored'], newestFirst: true, limit: 1 } as const;
    const found = await unlessUnreadable(Promise.all([this.log.summary(session), this.log.events(session, range)]));
    if (!found) return undefined;
    const [{ title, agent, parent, position }, lastJump] = found;
    const stretches = conversationOf(session, { work: lastJump.reduce(fold, initialState).work, position });
    if (agent === undefined || parent === undefined) return { keeper: { session, title }, stretches };
    const above = await this.shown(parent);
    return above && { keeper: { session, title: above.keeper.title, agent }, stretches };
  }

  /** Nearest first. */
  private async forksOf(session: string): Promise<string[]> {
    const family = await this.family();
    const line = new Set([session]);
    for (const member of line) for (const { id } of family.forksOf(member)) line.add(id);
    return [...line].slice(1);
  }
}

/** Undefined in place of the failure to read one session, so that a view of them all goes on without it. */
export async function unlessUnreadable<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'damaged', 'too-new', 'not-found')) return undefined;
    throw error;
  }
}
