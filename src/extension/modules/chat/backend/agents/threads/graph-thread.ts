import { GreenroomError } from '../../model/errors';
import { RecentMap } from '../../model/recent-map';
import type { GraphCheckpointEvent, GraphWritesEvent, ValueRef } from '../../model/thread-events';
import type { FrameworkSession } from '../saved/saved-session';
import type { CheckpointKey, FoundCheckpoint, GraphCheckpoint, ListedCheckpoint, TaskWrites } from './checkpoints';
import { CheckpointIndex, type Placed } from './thread-index';
import { ValueBatch } from './value-batch';
import { asText, readVersion, type Value, type ValueVersion } from './versions';

const NAMESPACES_KEPT = 8;
const CHANNELS_KEPT = 32;

/** A write this long probably repeats the state, as a subgraph's input and its result do. */
const LONG_WRITE = 8192;

/** One LangGraph thread in one history of its session. It remembers only stored events, which never change. */
export class LangGraphSession {
  private readonly index: CheckpointIndex;
  /** The channels of each namespace's last used checkpoint, which is mostly the parent of its next one. */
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
      const like = before?.get(name) ?? (isTop ? undefined : this.lastValues.get(name));
      return [name, batch.add(name, value, like, isTop)];
    });
    const place = this.placeOf(checkpoint);
    this.remember(
      namespace,
      await this.append(batch, { type: 'thread-checkpoint', ...place, parent, header, metadata, channels }),
    );
  }

  /** Stores a task's writes. A long one is stored as a change of its channel's last long one. */
  async putWrites({ task, path, writes: given, ...key }: TaskWrites): Promise<void> {
    await this.index.catchUp();
    const batch = new ValueBatch();
    const writes = given.map(({ channel, index, value }) => {
      const like = isLong(value) ? this.lastLongWrites.get(channel) : undefined;
      return { channel, index, value: batch.add(channel, value, like) };
    });
    const versions = await this.append(batch, {
      type: 'thread-writes',
      ...this.placeOf(key),
      task,
      path,
      writes,
    });
    for (const [channel, version] of versions) if (isLong(version.value)) this.lastLongWrites.set(channel, version);
  }

  /** A lost event may have been a later checkpoint, unless the top graph has gone on since. */
  private async requireLatest(found: Placed<GraphCheckpointEvent> | undefined): Promise<void> {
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

  private placeOf({ namespace, id }: CheckpointKey): Pick<GraphWritesEvent, 'namespace' | 'checkpoint' | 'greatest'> {
    return { namespace, checkpoint: id, greatest: id > this.index.greatest ? id : this.index.greatest };
  }

  /** The channels of a checkpoint whose values are not inline. */
  private async versionsOf(checkpoint: Placed<GraphCheckpointEvent>): Promise<Map<string, ValueVersion>> {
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
  events: readonly Placed<GraphWritesEvent>[],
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

function isLong(value: Value): boolean {
  return value.length >= LONG_WRITE;
}
