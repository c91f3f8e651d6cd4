/*
 * The sessions that LangGraph and the OpenAI Agents SDK keep in a store. They are ordinary sessions with an `origin`,
 * so lists, search, export, import and repair need no code of their own for them.
 */
import { randomUUID } from 'node:crypto';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { RecentMap } from '../../../../../shared/maps';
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

/** 96 bits: short enough to list, and too long for anyone to find a key that has another's id. */
const ID_DIGITS = 24;
const CACHED_SESSIONS = 32;

/** One framework's sessions in a store, by the keys that it gives them. Calls on one key take effect in their order. */
export class FrameworkSessions {
  private readonly log: SessionLog;
  private readonly calls: OrderedCalls;
  private readonly cached = new RecentMap<FrameworkSession>(CACHED_SESSIONS);

  constructor(
    opened: OpenedStore,
    private readonly source: FrameworkOrigin['source'],
  ) {
    this.log = new SessionLog(opened.store);
    this.calls = new OrderedCalls(opened);
  }

  /** Most recently written first. */
  async keys(): Promise<string[]> {
    const summaries = await this.calls.afterAll(() => this.log.summaries());
    // An import copies a diverged session under a new id, with the same key. That copy is not listed.
    return summaries.flatMap(({ id, origin }) => (origin && id === this.idOf(origin.key) ? [origin.key] : []));
  }

  /**
   * Does `work` on a session, whether or not it exists yet, while no other call in any process does. Readers take the
   * lease too, because a session that is deleted and begun again reuses its positions. `work` gets the same object as
   * an earlier call only if the history is still the same one.
   */
  async exclusively<Result>(key: string, work: (session: FrameworkSession) => Promise<Result>): Promise<Result> {
    const id = this.idOf(key);
    return this.calls.exclusively(id, key, async () => {
      let session = this.cached.get(id);
      // It is cached again only on success, since a failed call may leave its caches half updated.
      this.cached.delete(id);
      if (!session || !(await session.follow())) {
        session = new FrameworkSession(this.log.store, id, { source: this.source, key });
        await session.catchUp();
      }
      const result = await work(session);
      this.cached.set(id, session);
      return result;
    });
  }

  /** Removes a session, if it exists, even one that can't be read. */
  async delete(key: string): Promise<void> {
    const id = this.idOf(key);
    await this.calls.exclusively(id, key, () => {
      this.cached.delete(id);
      return this.log.store.delete(id);
    });
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.calls.close();
  }

  private idOf(key: string): string {
    return hashOf(JSON.stringify([this.source, checkedId(key)])).slice(0, ID_DIGITS);
  }
}

/**
 * One history of a framework's session. A history only grows, so what was read through this object stays true for as
 * long as `follow` succeeds. Reads see nothing beyond `position`.
 */
export class FrameworkSession {
  /** Each session has its own log, because the log's cache must not outlive a deleted history. */
  private readonly log: SessionLog;
  private state = initialState;
  private lastRecordHash: string | undefined;

  constructor(
    store: StateStore,
    private readonly id: string,
    private readonly name: Omit<FrameworkOrigin, 'epoch'>,
  ) {
    this.log = new SessionLog(store);
  }

  /** The position of the last event that this object has seen; 0 if the session does not exist. */
  get position(): number {
    return this.state.position;
  }

  /**
   * Catches up with what any process has stored. False if the store now has another history under this id, or none.
   * It compares the last record that it saw, since an import can bring back another history with the same origin.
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

  /** Moves to the end of whichever history the store has. An object that has been read from must `follow` instead. */
  async catchUp(): Promise<void> {
    const state = await this.log.state(this.id).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return initialState;
      throw error;
    });
    const [last] = state.position > 0 ? await this.recordsFrom(state.position, 1) : [];
    this.moveTo(state, last);
  }

  /** The framework's events, with a person's, such as a rename, among them. */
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
    // A person can rename or delete a session without taking its lease.
    if (await this.follow()) return this.append(events);
    throw new GreenroomError('not-found', `${this.name.key} was deleted during the save, so nothing was saved.`);
  }

  /** The error for an event that is needed, but that a repair has replaced with `lost`. */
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
