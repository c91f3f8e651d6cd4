import { randomBytes } from 'node:crypto';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { RecentMap, remembered } from '../../../../../shared/maps';
import type { Blob } from '../events/blob';
import type { EventOf, Logged, SessionEvent } from '../events/events';
import { fold } from '../events/fold';
import type { Place } from '../events/place';
import { frameworkRefusal } from '../events/session-kind';
import { initialState, type SessionState } from '../events/session-state';
import { traitsOf } from '../events/traits';
import { storedTypes } from '../events/versions';
import {
  decodeEvent,
  decodeState,
  decodeSummary,
  encodeEvent,
  encodeState,
  encodeSummary,
  type SessionSummary,
} from './session-codec';
import type { NewRecord, RecordRange, StateStore } from './state-store';

/**
 * A snapshot is due at each multiple of this many events, once the events since the last snapshot are as large as it
 * was. So a large state is not stored again for a few small changes, and opening reads about two snapshots' worth.
 */
const SNAPSHOT_EVERY = 100;
/** What a record costs to store and to read besides its data, in characters. */
const RECORD_OVERHEAD = 100;
const CACHED_STATES = 200;

/** Events, and the blobs that they name, which are stored together or not at all. */
export interface LogChange {
  readonly events: readonly SessionEvent[];
  readonly blobs?: readonly Blob[];
}

interface Decided {
  readonly state: SessionState;
  readonly change: LogChange;
}

type FirstEvent = EventOf<'session-created' | 'session-forked'>;

interface Creation {
  readonly id?: string;
  readonly more?: readonly SessionEvent[];
  readonly blobs?: readonly Blob[];
}

/** An id for a session that is yet to be created. */
export function newSessionId(): string {
  return randomBytes(6).toString('hex');
}

/** The sessions of a store, as typed events and the state that they fold into. */
export class SessionLog {
  private readonly states = new RecentMap<SessionState>(CACHED_STATES);
  /** For a state, how many more characters of events it takes to outweigh the snapshot that it was folded from. */
  private readonly untilSnapshot = new WeakMap<SessionState, number>();
  /** The last list of summaries, by all that each was decoded from. Few of them change until the next. */
  private listed = new Map<string, SessionSummary>();

  constructor(readonly store: StateStore) {}

  /** Starts a session with its first events, and returns its id. Rejects with `stale` if there is one of that id. */
  async create(first: FirstEvent, { id = newSessionId(), more = [], blobs }: Creation = {}): Promise<string> {
    await this.appendAt(id, initialState, { events: [first, ...more], blobs });
    return id;
  }

  /**
   * The top-level sessions, the one last worked on first. With `all`, also workers, reviewers, and the sessions that
   * are kept only for their forks.
   */
  async summaries({ all = false } = {}): Promise<SessionSummary[]> {
    const heads = await this.store.list('session');
    const earlier = this.listed;
    this.listed = new Map();
    const summaries = heads.map((head) => {
      const key = `${head.id} ${head.position} ${head.updatedAt} ${head.summary}`;
      return remembered(this.listed, key, () => earlier.get(key) ?? decodeSummary(head));
    });
    return all ? summaries : summaries.filter(({ hidden, kind }) => !hidden && kind !== 'agent');
  }

  /** The forks and the agents of a session. */
  async childrenOf(id: string): Promise<SessionSummary[]> {
    const heads = await this.store.list('session', { has: `"parent":${JSON.stringify(id)}` });
    return heads.map(decodeSummary).filter(({ parent }) => parent === id);
  }

  /** The top-level sessions that may have a flush under way, which includes those whose summary is lost. */
  async flushing(): Promise<SessionSummary[]> {
    const summaries = (await this.store.list('session', { lacks: '"flushing":false' })).map(decodeSummary);
    return summaries.filter(({ flushing, hidden, agent }) => flushing && !hidden && agent === undefined);
  }

  /** What is known of a session without reading its log. */
  async summary(id: string): Promise<SessionSummary> {
    const head = await this.store.head(id);
    const summary = head?.kind === 'session' ? decodeSummary(head) : undefined;
    if (summary && !summary.hidden) return summary;
    throw new GreenroomError('not-found', `There is no session ${id}. It may have been deleted.`);
  }

  /** The session's present state, with what any process has stored. */
  async state(id: string): Promise<SessionState> {
    const earlier = this.states.get(id);
    const head = await this.summary(id);
    // An append of this log's own may have ended meanwhile, and need not be read back.
    const cached = [this.states.get(id), earlier].find((each) => each && each.position <= head.position);
    const behind = head.position - (cached?.position ?? -Infinity);
    const usable = cached && behind < SNAPSHOT_EVERY && cached.origin?.epoch === head.origin?.epoch;
    return this.remember(
      id,
      await (usable ? this.advance(id, cached, head.position) : this.stateAt(id, head.position)),
    );
  }

  /** Drops what is cached of those sessions that are gone, since an import may bring another history under their id. */
  async forgetDeleted(ids: readonly string[]): Promise<void> {
    for (const id of ids.filter((each) => this.states.has(each))) {
      if (!(await this.store.head(id).catch(() => undefined))) this.states.delete(id);
    }
  }

  /** The session's state as it was at `position`. */
  async stateAt(id: string, position: number): Promise<SessionState> {
    const snapshot = await this.store.snapshot(id, position);
    const state = snapshot && decodeState(snapshot.data);
    if (state) this.untilSnapshot.set(state, snapshot.data.length);
    return this.advance(id, state ?? initialState, position);
  }

  /** Reads events, of the given types only if there are any. */
  async events<Type extends SessionEvent['type']>(
    id: string,
    range: RecordRange & { readonly types?: readonly Type[] },
  ): Promise<Logged<EventOf<Type>>[]> {
    const records = await this.store.read(id, range.types ? { ...range, types: storedTypes(range.types) } : range);
    return records.map((record) => decodeEvent(id, record) as Logged<EventOf<Type>>);
  }

  /** The event at a place, if it is of this type. */
  async eventAt<Type extends SessionEvent['type']>(
    { session, position }: Place,
    type: Type,
  ): Promise<Logged<EventOf<Type>> | undefined> {
    return (await this.events(session, { after: position - 1, through: position, types: [type] }))[0];
  }

  /**
   * Stores the change that `decide` makes of the present state, asking again if another writer gets there first.
   * Returns the new state, or undefined if `decide` made no change.
   */
  async update(id: string, decide: (state: SessionState) => LogChange): Promise<SessionState>;
  async update(id: string, decide: (state: SessionState) => LogChange | undefined): Promise<SessionState | undefined>;
  async update(id: string, decide: (state: SessionState) => LogChange | undefined): Promise<SessionState | undefined> {
    // The append itself checks that a cached state is the present one, which saves asking first.
    for (let guess = this.guess(id, decide); ; guess = undefined) {
      const state = guess?.state ?? (await this.state(id));
      const change = guess?.change ?? decide(state);
      try {
        return change && (await this.appendAt(id, state, change));
      } catch (error) {
        if (!hasCode(error, 'stale')) throw error;
      }
    }
  }

  /** Stores events that hold whatever the present state is. */
  append(id: string, ...events: SessionEvent[]): Promise<SessionState> {
    return this.update(id, () => ({ events }));
  }

  /**
   * The change that `decide` makes of the cached state. That may be old, so only a change counts, and not a refusal.
   * A framework's session can be deleted and begun again under its id, which its position alone does not show.
   */
  private guess(id: string, decide: (state: SessionState) => LogChange | undefined): Decided | undefined {
    const state = this.states.get(id);
    if (!state || state.hidden || state.kind === 'framework') return undefined;
    try {
      const change = decide(state);
      return change && { state, change };
    } catch {
      return undefined;
    }
  }

  /** Stores a change of `before`. Rejects with `stale` unless the session is still at that position. */
  async appendAt(id: string, before: SessionState, { events, blobs = [] }: LogChange): Promise<SessionState> {
    if (before.kind === 'framework' && !events.every(({ type }) => traitsOf(type).in.includes('framework'))) {
      throw frameworkRefusal(before.origin, 'run or change');
    }
    const at = Date.now();
    const after = events.reduce(
      (state, event) => fold(state, { ...event, at, session: id, position: state.position + 1 }),
      before,
    );
    const records = events.map((event) => encodeEvent(event, at));
    const left = this.untilSnapshotAfter(before, records);
    const crosses = Math.floor(after.position / SNAPSHOT_EVERY) > Math.floor(before.position / SNAPSHOT_EVERY);
    const snapshot = crosses && left <= 0 ? encodeState(after) : undefined;
    await this.store.append({
      id,
      kind: 'session',
      expected: before.position,
      records,
      blobs,
      updatedAt: after.updatedAt,
      summary: encodeSummary(after),
      snapshot,
    });
    this.untilSnapshot.set(after, snapshot?.length ?? left);
    return this.remember(id, after);
  }

  private async advance(id: string, state: SessionState, through: number): Promise<SessionState> {
    if (state.position === through) return state;
    const records = await this.store.read(id, { after: state.position, through });
    const reached = records.map((record) => decodeEvent(id, record)).reduce(fold, state);
    this.untilSnapshot.set(reached, this.untilSnapshotAfter(state, records));
    if (reached.position === through) return reached;
    throw new GreenroomError('damaged', `Session ${id} ends before its event ${through}. Run \`greenroom doctor\`.`);
  }

  private untilSnapshotAfter(state: SessionState, records: readonly NewRecord[]): number {
    return records.reduce((left, { data }) => left - data.length - RECORD_OVERHEAD, this.untilSnapshot.get(state) ?? 0);
  }

  private remember(id: string, state: SessionState): SessionState {
    this.states.set(id, state);
    return state;
  }
}
