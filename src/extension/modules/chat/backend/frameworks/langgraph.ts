/*
 * The checkpoints of LangGraph, with every value already serialized. Each of its conversations, which it calls a
 * thread, is one session. src/library/langgraph.ts puts LangGraph's own interface on top.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { RecentMap } from '../../../../../shared/maps';
import type { GraphCheckpointEvent, GraphWritesEvent, ValueRef } from '../events/framework-events';
import type { RecordRange } from '../storage/state-store';
import { asText, readVersion, ValueBatch, type ChannelValue, type ValueVersion } from './langgraph-values';
import type { FrameworkSession, FrameworkSessions } from './sessions';

/** Names a checkpoint within its thread. The top graph's namespace is the empty string. */
export interface CheckpointKey {
  readonly namespace: string;
  readonly id: string;
}

/** A checkpoint without its values, as a list gives it. */
export interface ListedCheckpoint extends CheckpointKey {
  readonly metadata: string;
}

/** A graph's state after a step. */
export interface GraphCheckpoint extends ListedCheckpoint {
  readonly parent: string | undefined;
  /** The checkpoint without its channels' values. */
  readonly header: string;
  readonly channels: readonly (readonly [name: string, value: ChannelValue])[];
}

/** A value that a task wrote to a channel. */
interface PendingWrite {
  readonly channel: string;
  /** Of a task's writes with one index the first counts, or the last if the index is negative. */
  readonly index: number;
  readonly value: string;
}

/** The task that made a write. */
interface Writer {
  readonly task: string;
  readonly path: string;
}

/** What a task wrote in the step after a checkpoint. */
interface TaskWrites extends CheckpointKey, Writer {
  readonly writes: readonly PendingWrite[];
}

/** A checkpoint, and the writes of the step after it. */
export interface FoundCheckpoint extends GraphCheckpoint {
  readonly writes: readonly (PendingWrite & Writer)[];
}

/**
 * The LangGraph threads of a store. Calls on one thread take effect in the order that they were made, which is why a
 * write takes a promise: it joins the queue while its values are still being serialized.
 */
export class LangGraphStore {
  private readonly caches = new WeakMap<FrameworkSession, LangGraphSession>();

  constructor(private readonly sessions: FrameworkSessions) {}

  /** The threads' ids, most recently saved first. */
  ids(): Promise<string[]> {
    return this.sessions.keys();
  }

  /** The checkpoint with this id, or the namespace's latest. */
  get(thread: string, namespace: string, id?: string): Promise<FoundCheckpoint | undefined> {
    return this.using(thread, (session) => session.get(namespace, id));
  }

  /** A thread's checkpoints in every namespace, in no order. */
  list(thread: string): Promise<ListedCheckpoint[]> {
    return this.using(thread, (session) => session.list());
  }

  /** `dump` is called at once, but after the lease is asked for, so that it runs while the store takes the lease. */
  async put(thread: string, dump: () => Promise<GraphCheckpoint>): Promise<void> {
    const storing = this.using(thread, async (session) => session.put(await checkpoint));
    const checkpoint = dump();
    await Promise.all([checkpoint, storing]);
  }

  async putWrites(thread: string, writes: Promise<TaskWrites>): Promise<void> {
    await Promise.all([writes, this.using(thread, async (session) => session.putWrites(await writes))]);
  }

  /** Removes a thread, if it exists. */
  delete(thread: string): Promise<void> {
    return this.sessions.delete(thread);
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.sessions.close();
  }

  private using<Result>(thread: string, work: (session: LangGraphSession) => Promise<Result>): Promise<Result> {
    return this.sessions.exclusively(thread, (history) => {
      const session = this.caches.get(history) ?? new LangGraphSession(history);
      this.caches.set(history, session);
      return work(session);
    });
  }
}

const NAMESPACES_KEPT = 8;
const CHANNELS_KEPT = 32;
const PAGE_SIZE = 32;

/** A write this long probably repeats the state, as a subgraph's input and its result do. */
const LONG_WRITE = 8192;

/** One LangGraph thread in one history of its session. It caches only stored events, which never change. */
class LangGraphSession {
  private readonly index: CheckpointIndex;
  /** The channels of each namespace's last used checkpoint, which is usually the parent of its next one. */
  private readonly channels = new RecentMap<ReadonlyMap<string, ValueVersion>>(NAMESPACES_KEPT);
  /** Each channel's last used value in any namespace: a subgraph starts with much that is stored already. */
  private readonly lastValues = new RecentMap<ValueVersion>(CHANNELS_KEPT);
  private readonly lastLongWrites = new RecentMap<ValueVersion>(CHANNELS_KEPT);

  constructor(private readonly session: FrameworkSession) {
    this.index = new CheckpointIndex(session);
  }

  /** The checkpoint with this id, or the namespace's latest. */
  async get(namespace: string, id?: string): Promise<FoundCheckpoint | undefined> {
    await this.index.catchUp();
    const entry = await this.index.find(namespace, id);
    if (id === undefined) await this.requireLatest(entry?.checkpoint);
    else if (!entry?.checkpoint) await this.requireNoLossAfter(0);
    if (!entry?.checkpoint) return undefined;
    const { checkpoint, parent, header, metadata } = entry.checkpoint;
    const versions = await this.versionsOf(entry.checkpoint);
    const channels = entry.checkpoint.channels.map(
      ([name, ref]) => [name, versions.get(name)?.value ?? String(ref)] as const,
    );
    const writes = await readWrites(this.session, entry.writes);
    return { namespace, id: checkpoint, parent, header, metadata, channels, writes };
  }

  /** The checkpoints of every namespace, in no order. */
  async list(): Promise<ListedCheckpoint[]> {
    await this.index.catchUp();
    const checkpoints = await this.index.all();
    return checkpoints.map(({ namespace, checkpoint, metadata }) => ({ namespace, id: checkpoint, metadata }));
  }

  /** Stores a checkpoint, with only what differs from its parent. */
  async put(checkpoint: GraphCheckpoint): Promise<void> {
    await this.index.catchUp();
    const { namespace, parent, header, metadata } = checkpoint;
    const earlier = parent === undefined ? undefined : (await this.index.find(namespace, parent))?.checkpoint;
    const before = earlier && (await this.versionsOf(earlier));
    const isTop = namespace === '';
    const batch = new ValueBatch();
    const channels = checkpoint.channels.map(([name, value]): [string, ValueRef] => {
      const previous = before?.get(name) ?? (isTop ? undefined : this.lastValues.get(name));
      return [name, batch.add(name, value, previous, isTop)];
    });
    const fields = { ...this.keyFields(checkpoint), parent, header, metadata, channels };
    this.remember(namespace, await this.append(batch, { type: 'thread-checkpoint', ...fields }));
  }

  /** Stores a task's writes. A long one is stored as a change of its channel's last long one. */
  async putWrites({ task, path, writes: given, ...key }: TaskWrites): Promise<void> {
    await this.index.catchUp();
    const batch = new ValueBatch();
    const writes = given.map(({ channel, index, value }) => {
      const previous = isLong(value) ? this.lastLongWrites.get(channel) : undefined;
      return { channel, index, value: batch.add(channel, value, previous) };
    });
    const versions = await this.append(batch, { type: 'thread-writes', ...this.keyFields(key), task, path, writes });
    for (const [channel, version] of versions) if (isLong(version.value)) this.lastLongWrites.set(channel, version);
  }

  /** Throws if a lost event may have been a later checkpoint than `found`. It cannot if the top graph has gone on since. */
  private async requireLatest(found: Stored<GraphCheckpointEvent> | undefined): Promise<void> {
    const top = (await this.index.find(''))?.checkpoint;
    await this.requireNoLossAfter(Math.max(found?.position ?? 0, top?.position ?? 0));
  }

  private async requireNoLossAfter(position: number): Promise<void> {
    if ((await this.session.events({ after: position, types: ['lost'], limit: 1 })).length === 0) return;
    throw new GreenroomError(
      'damaged',
      'A step of this LangGraph thread was lost to damage. Fork an earlier checkpoint with updateState, or delete the thread.',
    );
  }

  private async append(
    batch: ValueBatch,
    holder: GraphCheckpointEvent | GraphWritesEvent,
  ): Promise<Map<string, ValueVersion>> {
    const { events } = batch;
    const first = await this.session.append([...events, holder]);
    this.index.appended({ ...holder, position: first + events.length });
    return batch.versions(first);
  }

  private keyFields({ namespace, id }: CheckpointKey): Pick<GraphWritesEvent, 'namespace' | 'checkpoint' | 'greatest'> {
    return { namespace, checkpoint: id, greatest: id > this.index.greatest ? id : this.index.greatest };
  }

  /** The channels of a checkpoint whose values are not inline. */
  private async versionsOf(checkpoint: Stored<GraphCheckpointEvent>): Promise<Map<string, ValueVersion>> {
    const versions = new Map<string, ValueVersion>();
    for (const [name, ref] of checkpoint.channels) {
      if (typeof ref === 'string') continue;
      const position = positionOf(ref, checkpoint);
      const known = this.channels.get(checkpoint.namespace)?.get(name);
      versions.set(name, known?.position === position ? known : await readVersion(this.session, position));
    }
    this.remember(checkpoint.namespace, versions);
    return versions;
  }

  private remember(namespace: string, versions: ReadonlyMap<string, ValueVersion>): void {
    this.channels.set(namespace, versions);
    for (const [name, version] of versions) this.lastValues.set(name, version);
  }
}

async function readWrites(
  session: FrameworkSession,
  events: readonly Stored<GraphWritesEvent>[],
): Promise<FoundCheckpoint['writes']> {
  const counted = new Map<string, FoundCheckpoint['writes'][number]>();
  for (const event of events) {
    for (const { channel, index, value: ref } of event.writes) {
      const key = `${index} ${event.task}`;
      if (index >= 0 && counted.has(key)) continue;
      const value = typeof ref === 'string' ? ref : asText((await readVersion(session, positionOf(ref, event))).value);
      counted.set(key, { task: event.task, path: event.path, channel, index, value });
    }
  }
  return [...counted.values()];
}

function positionOf(ref: number, holder: { readonly position: number }): number {
  return ref < 0 ? holder.position + ref : ref;
}

function isLong(value: ChannelValue): boolean {
  return value.length >= LONG_WRITE;
}

type Stored<Event> = Event & { readonly position: number };

/** A checkpoint's event, and its tasks' writes from the oldest. Writes may be stored before their checkpoint. */
interface IndexEntry {
  checkpoint?: Stored<GraphCheckpointEvent>;
  readonly writes: Stored<GraphWritesEvent>[];
}

/**
 * Finds a thread's checkpoints. It reads from the newest backwards, only as far as a question needs, and remembers what
 * it read. LangGraph's ids grow with time, so the latest checkpoint is on the first page; other ids only take longer.
 */
class CheckpointIndex {
  /** The greatest checkpoint id that the thread mentions. */
  greatest = '';
  private readonly namespaces = new Map<string, { latest?: string; readonly entries: Map<string, IndexEntry> }>();
  private readThrough = 0;
  /** The events that are not read yet, and the greatest id that they may mention. */
  private unread: { readonly through: number; readonly greatest: string } | undefined;

  constructor(private readonly session: FrameworkSession) {}

  /** Reads what was stored since the last call. Call it before asking anything. */
  async catchUp(): Promise<void> {
    if (this.session.position === this.readThrough) return;
    if (this.readThrough === 0) await this.readPage(this.session.position);
    else await this.read({ after: this.readThrough, through: this.session.position });
    this.readThrough = this.session.position;
  }

  /** Takes in an event that was just stored under the thread's lease, which spares reading it back. */
  appended(event: Stored<GraphCheckpointEvent | GraphWritesEvent>): void {
    this.add(event);
    this.readThrough = event.position;
  }

  /** The checkpoint with this id, or without one, the namespace's checkpoint with the greatest id. */
  async find(namespace: string, id?: string): Promise<IndexEntry | undefined> {
    for (;;) {
      const known = this.namespaces.get(namespace);
      const wanted = id ?? known?.latest;
      if (this.unread && (wanted ?? '') <= this.unread.greatest) await this.readPage(this.unread.through);
      else return wanted === undefined ? undefined : known?.entries.get(wanted);
    }
  }

  /** Every checkpoint, in no order. */
  async all(): Promise<Stored<GraphCheckpointEvent>[]> {
    while (this.unread) await this.readPage(this.unread.through);
    const entries = [...this.namespaces.values()].flatMap((known) => [...known.entries.values()]);
    return entries.flatMap(({ checkpoint }) => checkpoint ?? []);
  }

  private async readPage(through: number): Promise<void> {
    const oldest = (await this.read({ through, newestFirst: true, limit: PAGE_SIZE }))[PAGE_SIZE - 1];
    this.unread = oldest && { through: oldest.position - 1, greatest: oldest.greatest };
  }

  private async read(range: Omit<RecordRange, 'types'>): Promise<Stored<GraphCheckpointEvent | GraphWritesEvent>[]> {
    const events = await this.session.events({ ...range, types: ['thread-checkpoint', 'thread-writes'] });
    for (const event of events) this.add(event);
    return events;
  }

  private add(event: Stored<GraphCheckpointEvent | GraphWritesEvent>): void {
    if (event.greatest > this.greatest) this.greatest = event.greatest;
    const known = this.namespaces.get(event.namespace) ?? { entries: new Map<string, IndexEntry>() };
    const entry = known.entries.get(event.checkpoint) ?? { writes: [] };
    this.namespaces.set(event.namespace, known);
    known.entries.set(event.checkpoint, entry);
    if (event.type === 'thread-writes') {
      entry.writes.splice(entry.writes.findLastIndex(({ position }) => position < event.position) + 1, 0, event);
      return;
    }
    if (event.position > (entry.checkpoint?.position ?? 0)) entry.checkpoint = event;
    if (event.checkpoint >= (known.latest ?? '')) known.latest = event.checkpoint;
  }
}
