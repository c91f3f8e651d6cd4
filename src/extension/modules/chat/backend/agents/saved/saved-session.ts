import { randomUUID } from 'node:crypto';
import { hashOf } from '../../model/blob';
import { GreenroomError, hasCode } from '../../model/errors';
import type { EventOf, Logged, SessionEvent } from '../../model/events';
import type { FrameworkOrigin } from '../../model/origin';
import { initialState, type SessionState } from '../../model/run-state';
import { frameworkMessagesOf, type FrameworkEvent } from '../../model/saved-events';
import { encodeEvent } from '../../storage/session-codec';
import { SessionLog } from '../../storage/session-log';
import type { NewRecord, RecordRange, StateStore } from '../../storage/state-store';
import { headlineOf } from '../excerpt';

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
