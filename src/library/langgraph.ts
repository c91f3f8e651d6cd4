/* What `import … from 'greenroom-agent/langgraph'` gives. Every name here must keep working in every later release. */
import { isDeepStrictEqual } from 'node:util';
import type { RunnableConfig } from '@langchain/core/runnables';
import {
  BaseCheckpointSaver,
  compareWritesSortKeys,
  maxChannelVersion,
  TASKS,
  WRITES_IDX_MAP,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  type PendingWrite,
  type SerializerProtocol,
} from '@langchain/langgraph-checkpoint';
import {
  GreenroomError,
  LangGraphStore,
  openFrameworkSessions,
  type CheckpointKey,
  type FoundCheckpoint,
  type GraphCheckpoint,
  type ListedCheckpoint,
} from './backend';
import type { StoreTarget } from './index';
import { ValueCodec } from './langgraph-codec';

const SPECIAL_WRITES = new Map(Object.entries(WRITES_IDX_MAP));

/** A durable LangGraph checkpointer that stores what each step changed. Any number of processes may share its store. */
export class GreenroomSaver extends BaseCheckpointSaver {
  private lastCodec: ValueCodec | undefined;

  private constructor(
    private readonly store: LangGraphStore,
    serde: SerializerProtocol | undefined,
  ) {
    super(serde);
  }

  /** Opens the store in a folder, creating both if need be, or the store of a workspace. */
  static async open(
    target: StoreTarget,
    options: { readonly serde?: SerializerProtocol } = {},
  ): Promise<GreenroomSaver> {
    return new GreenroomSaver(new LangGraphStore(await openFrameworkSessions(target, 'langgraph')), options.serde);
  }

  /** The checkpoint that the config names, or the latest. Rejects with `damaged` if that may have been lost. */
  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const thread = idIn(config, 'thread_id');
    if (thread === undefined) return undefined;
    const found = await this.store.get(thread, idIn(config, 'checkpoint_ns') ?? '', idIn(config, 'checkpoint_id'));
    if (!found) return undefined;
    const tuple = await loadTuple(this.codec, thread, found);
    if (tuple.checkpoint.v < 4 && found.parent !== undefined) {
      await adoptSends(this.codec, tuple.checkpoint, await this.store.get(thread, found.namespace, found.parent));
    }
    return tuple;
  }

  /** The checkpoints that match, from the greatest id down. */
  async *list(config: RunnableConfig, options: CheckpointListOptions = {}): AsyncGenerator<CheckpointTuple> {
    const filter = Object.entries<unknown>(options.filter ?? {});
    let remaining = options.limit ?? Infinity;
    for (const listed of await this.candidates(config, idIn(options.before, 'checkpoint_id'))) {
      if (remaining <= 0) return;
      const metadata = await this.codec.load<Record<string, unknown> | undefined>(listed.metadata);
      if (!filter.every(([key, value]) => isDeepStrictEqual(metadata?.[key], value))) continue;
      const tuple = await this.getTuple(configOf(listed.thread, listed));
      if (!tuple) continue;
      remaining -= 1;
      yield tuple;
    }
  }

  /** Once this resolves, the checkpoint survives a crash or a power cut. */
  async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const thread = requiredIdIn(config, 'thread_id');
    const key = {
      namespace: idIn(config, 'checkpoint_ns') ?? '',
      id: checkpoint.id,
      parent: idIn(config, 'checkpoint_id'),
    };
    const isFirst = key.parent === undefined && metadata.source !== 'fork' && metadata.step < 0;
    const kept = isFirst ? withOnlyNewValues(checkpoint, newVersions) : checkpoint;
    await this.store.put(thread, () => dumpCheckpoint(this.codec, key, kept, metadata));
    return configOf(thread, key);
  }

  /** Once this resolves, the writes survive a crash or a power cut. */
  async putWrites(config: RunnableConfig, writes: PendingWrite[], taskId: string, taskPath = ''): Promise<void> {
    const thread = requiredIdIn(config, 'thread_id');
    const key = { namespace: idIn(config, 'checkpoint_ns') ?? '', id: requiredIdIn(config, 'checkpoint_id') };
    const dumping = writes.map(async ([channel, value], index) => ({
      channel,
      index: SPECIAL_WRITES.get(channel) ?? index,
      value: await this.codec.dump(value),
    }));
    await this.store.putWrites(
      thread,
      Promise.all(dumping).then((dumped) => ({ ...key, task: taskId, path: taskPath, writes: dumped })),
    );
  }

  /** Removes a thread with all of its checkpoints and writes. */
  async deleteThread(threadId: string): Promise<void> {
    await this.store.delete(requiredIdIn({ configurable: { thread_id: threadId } }, 'thread_id'));
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.store.close();
  }

  /** A caller may replace the public field `serde`, and the codec's cache holds for one serializer only. */
  private get codec(): ValueCodec {
    if (this.lastCodec?.serde !== this.serde) this.lastCodec = new ValueCodec(this.serde);
    return this.lastCodec;
  }

  private async candidates(
    config: RunnableConfig,
    before: string | undefined,
  ): Promise<(ListedCheckpoint & { thread: string })[]> {
    const [only, namespace, id] = [
      idIn(config, 'thread_id'),
      idIn(config, 'checkpoint_ns'),
      idIn(config, 'checkpoint_id'),
    ];
    const threads = only === undefined ? await this.store.ids() : [only];
    const lists: (ListedCheckpoint & { thread: string })[][] = [];
    // One at a time, as each holds a lease.
    for (const thread of threads) lists.push((await this.store.list(thread)).map((listed) => ({ ...listed, thread })));
    return lists
      .flat()
      .filter((listed) => listed.namespace === (namespace ?? listed.namespace) && listed.id === (id ?? listed.id))
      .filter((listed) => before === undefined || listed.id < before)
      .sort((a, b) => Number(a.id < b.id) - Number(a.id > b.id));
  }
}

/**
 * By LangGraph's contract, a versioned channel that is not in `newVersions` keeps its parent's value. A thread's first
 * checkpoint has no parent, so there such a channel has no value. For other checkpoints `newVersions` is ignored: it
 * misses a change made in place, and is empty for a fork or a copied step.
 */
function withOnlyNewValues(checkpoint: Checkpoint, newVersions: ChannelVersions): Checkpoint {
  const values = Object.entries(checkpoint.channel_values).filter(
    ([name]) => Object.hasOwn(newVersions, name) || !Object.hasOwn(checkpoint.channel_versions, name),
  );
  return { ...checkpoint, channel_values: Object.fromEntries(values) };
}

type Field = 'thread_id' | 'checkpoint_ns' | 'checkpoint_id';

/** An id as text, if it is given. Numbers are common as thread ids, and mean the same as their digits. */
function idIn(config: RunnableConfig | undefined, field: Field): string | undefined {
  const id: unknown = config?.configurable?.[field];
  if (id === undefined || id === null || (id === '' && field === 'checkpoint_id')) return undefined;
  if (typeof id === 'string' || typeof id === 'number') return String(id);
  throw new GreenroomError('invalid', `configurable.${field} must be a string, not ${typeof id}.`);
}

/** An id without which nothing can be saved. */
function requiredIdIn(config: RunnableConfig, field: Field): string {
  const id = idIn(config, field);
  if (id !== undefined) return id;
  throw new GreenroomError(
    'invalid',
    `Nothing was saved, as the config has no ${field}. Pass { configurable: { ${field} } }.`,
  );
}

/** The config that names a checkpoint. */
function configOf(thread: string, { namespace, id }: CheckpointKey): RunnableConfig {
  return { configurable: { thread_id: thread, checkpoint_ns: namespace, checkpoint_id: id } };
}

/** Serializes a checkpoint as it is at the moment of the call. */
async function dumpCheckpoint(
  codec: ValueCodec,
  key: Pick<GraphCheckpoint, 'namespace' | 'id' | 'parent'>,
  checkpoint: Checkpoint,
  given: CheckpointMetadata,
): Promise<GraphCheckpoint> {
  const values = Object.entries(checkpoint.channel_values);
  const [header, metadata, channels] = await Promise.all([
    codec.dump({ ...checkpoint, channel_values: {} }),
    codec.dump(given),
    Promise.all(values.map(async ([name, value]) => [name, await codec.dumpChannel(value)] as const)),
  ]);
  return { ...key, header, metadata, channels };
}

/** A stored checkpoint as LangGraph takes it. Nothing in it is shared with another call's result. */
async function loadTuple(codec: ValueCodec, thread: string, found: FoundCheckpoint): Promise<CheckpointTuple> {
  const { namespace, parent, channels } = found;
  const values = await Promise.all(
    channels.map(async ([name, value]) => [name, await codec.loadChannel(value)] as const),
  );
  return {
    config: configOf(thread, found),
    checkpoint: { ...(await codec.load<Checkpoint>(found.header)), channel_values: Object.fromEntries(values) },
    metadata: await codec.load<CheckpointMetadata>(found.metadata),
    pendingWrites: await loadWrites(codec, found.writes.toSorted(inOrderOfExecution)),
    ...(parent !== undefined && { parentConfig: configOf(thread, { namespace, id: parent }) }),
  };
}

/** Before format 4, a step's `Send`s were kept only among its parent's writes. Moves them to where they are now read. */
async function adoptSends(
  codec: ValueCodec,
  checkpoint: Checkpoint,
  parent: FoundCheckpoint | undefined,
): Promise<void> {
  const sends = await loadWrites(codec, parent?.writes.filter(({ channel }) => channel === TASKS) ?? []);
  const versions = Object.values(checkpoint.channel_versions);
  checkpoint.channel_values[TASKS] = sends.map(([, , value]) => value);
  checkpoint.channel_versions[TASKS] = versions.length > 0 ? maxChannelVersion(...versions) : 1;
}

type Write = FoundCheckpoint['writes'][number];

function loadWrites(codec: ValueCodec, writes: readonly Write[]): Promise<CheckpointPendingWrite[]> {
  return Promise.all(
    writes.map(async ({ task, channel, value }): Promise<CheckpointPendingWrite> => [
      task,
      channel,
      await codec.load(value),
    ]),
  );
}

function inOrderOfExecution(a: Write, b: Write): number {
  return compareWritesSortKeys([a.path, a.task, a.index], [b.path, b.task, b.index]);
}
