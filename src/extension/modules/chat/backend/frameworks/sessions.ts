/*
 * Another program's sessions are sessions like Greenroom's own, marked by their origin. So lists, search, export, import
 * and repair take them as they come, and the conversation that a person reads is the one that the program loads.
 */
import { randomUUID } from 'node:crypto';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { headlineOf } from '../agents/excerpt';
import { hashOf } from '../events/blob';
import type { EventOf, Logged, SessionEvent } from '../events/events';
import { frameworkMessagesOf, type FrameworkEvent } from '../events/framework-events';
import type { FrameworkOrigin } from '../events/session-kind';
import { initialState, type SessionState } from '../events/session-state';
import { encodeEvent } from '../storage/session-codec';
import { SessionLog } from '../storage/session-log';
import { checkedId, OrderedCalls, type OpenedStore } from '../storage/shared-store';
import type { NewRecord, RecordRange, StateStore } from '../storage/state-store';
import { RecentMap } from '../system/recent-map';

/** 96 bits: short enough to list, and too long for anyone to find a key that has another's id. */
const ID_DIGITS = 24;
const SESSIONS_KEPT = 32;

/** One framework's sessions in a store, by the keys that it gives them. Calls on one key take effect in their order. */
export class FrameworkSessions {
  private readonly log: SessionLog;
  private readonly turns: OrderedCalls;
  private readonly kept = new RecentMap<FrameworkSession>(SESSIONS_KEPT);

  constructor(
    opened: OpenedStore,
    private readonly source: FrameworkOrigin['source'],
  ) {
    this.log = new SessionLog(opened.store);
    this.turns = new OrderedCalls(opened);
  }

  /** The one last written to first. */
  async keys(): Promise<string[]> {
    const summaries = await this.turns.afterAll(() => this.log.summaries());
    // The copy that an import makes of a diverged session has the same key under another id.
    return summaries.flatMap(({ id, origin }) => (origin && id === this.idOf(origin.key) ? [origin.key] : []));
  }

  /**
   * Does `work` on a session as it is now, whether or not it exists, while no other call in any process does. Readers
   * need that too, as positions mean something else once a session is deleted and begun anew. `work` is given the
   * same object as an earlier call only if the history is the same.
   */
  async alone<Result>(key: string, work: (session: FrameworkSession) => Promise<Result>): Promise<Result> {
    const id = this.idOf(key);
    return this.turns.alone(id, key, async () => {
      let session = this.kept.get(id);
      // A call that fails may stop halfway through what it remembers.
      this.kept.delete(id);
      if (!session || !(await session.follow())) {
        session = new FrameworkSession(this.log.store, id, { source: this.source, key });
        await session.catchUp();
      }
      const result = await work(session);
      this.kept.set(id, session);
      return result;
    });
  }

  /** Removes a session, if it exists, even one that can't be read. */
  async delete(key: string): Promise<void> {
    const id = this.idOf(key);
    await this.turns.alone(id, key, () => {
      this.kept.delete(id);
      return this.log.store.delete(id);
    });
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.turns.close();
  }

  private idOf(key: string): string {
    return hashOf(JSON.stringify([this.source, checkedId(key)])).slice(0, ID_DIGITS);
  }
}

type Name = Omit<FrameworkOrigin, 'epoch'>;

/**
 * One history of another program's session, which only grows. So whatever was read through this object stays true for
 * as long as `follow` succeeds. Reads end where it last caught up, or after its own last append.
 */
export class FrameworkSession {
  /** Its own, because a log caches states, which hold for one history only. */
  private readonly log: SessionLog;
  private state = initialState;
  private lastRecordHash: string | undefined;

  constructor(
    store: StateStore,
    private readonly id: string,
    private readonly name: Name,
  ) {
    this.log = new SessionLog(store);
  }

  /** Of its last event; 0 if it does not exist. */
  get position(): number {
    return this.state.position;
  }

  /**
   * Takes in what any process has stored. False if the store now has another history under its id, or none. An import
   * brings back the same origin, and may have grown past this position since, so only the record itself tells.
   */
  async follow(): Promise<boolean> {
    const { position } = this;
    if (position > 0) {
      const [last, next] = await this.recordsFrom(position, 2);
      if (!last || hashOfRecord(last) !== this.lastRecordHash) return false;
      if (!next) return true;
    }
    await this.catchUp();
    return this.position >= position;
  }

  /** Moves to the end of whichever history the store has. For a new object; a used one must `follow`. */
  async catchUp(): Promise<void> {
    const state = await this.log.state(this.id).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return initialState;
      throw error;
    });
    const [last] = state.position > 0 ? await this.recordsFrom(state.position, 1) : [];
    this.moveTo(state, last);
  }

  /** Its events. A person's, such as a rename, lie between the program's. */
  events<Type extends SessionEvent['type']>(
    range: RecordRange & { readonly types?: readonly Type[] } = {},
  ): Promise<Logged<EventOf<Type>>[]> {
    return this.log.events(this.id, { ...range, through: Math.min(range.through ?? Infinity, this.position) });
  }

  /** Stores events together, creating the session if need be, and returns the position of the first. */
  async append(events: readonly FrameworkEvent[]): Promise<number> {
    const before = this.state;
    const stored = before.title === undefined ? withTitle(events) : events;
    if (before.position === 0) {
      const origin = { ...this.name, epoch: randomUUID() };
      await this.log.create({ type: 'session-created', origin }, { id: this.id, more: stored });
      await this.catchUp();
      return 2;
    }
    try {
      const after = await this.log.appendAt(this.id, before, { events: stored });
      const last = stored.at(-1);
      this.moveTo(after, last && encodeEvent(last, after.updatedAt));
      return before.position + 1;
    } catch (error) {
      if (!hasCode(error, 'stale')) throw error;
    }
    // A person renames or deletes a session without its lease.
    if (await this.follow()) return this.append(events);
    throw new GreenroomError('not-found', `${this.name.key} was deleted during the save, so nothing was saved.`);
  }

  /** What to throw on meeting the event `lost` in place of one that is needed. */
  lostError(): GreenroomError {
    return new GreenroomError('damaged', `Part of ${this.name.key} was lost to damage. Delete it to start again.`);
  }

  private moveTo(state: SessionState, last: NewRecord | undefined): void {
    this.state = state;
    this.lastRecordHash = last && hashOfRecord(last);
  }

  private recordsFrom(position: number, count: number): Promise<NewRecord[]> {
    return this.log.store.read(this.id, { after: position - 1, through: position - 1 + count });
  }
}

function hashOfRecord({ at, type, data }: NewRecord): string {
  return hashOf(`${at} ${type} ${data}`);
}

/** A session is named after its first message from a user. */
function withTitle(events: readonly FrameworkEvent[]): readonly SessionEvent[] {
  const texts = events.flatMap(frameworkMessagesOf).map((message) => (message.role === 'user' ? message.text : ''));
  const title = texts.map(headlineOf).find(Boolean);
  return title === undefined ? events : [...events, { type: 'session-renamed', title }];
}
