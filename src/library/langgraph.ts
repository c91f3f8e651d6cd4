/* What `import … from 'greenroom-agent/langgraph'` gives. Every name here must keep working in every later release. */
import { isDeepStrictEqual } from 'node:util';
import type { RunnableConfig } from '@langchain/core/runnables';
import {
  BaseCheckpointSaver,
  WRITES_IDX_MAP,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  type PendingWrite,
  type SerializerProtocol,
} from '@langchain/langgraph-checkpoint';
import { LangGraphStore, openFrameworkSessions, type ListedCheckpoint, type StoreTarget } from './backend';
import { configOf, idIn, requiredIdIn } from './langgraph/configs';
import { adoptSends, dumpCheckpoint, loadTuple } from './langgraph/tuples';
import { ValueCodec } from './langgraph/value-codec';

const SPECIAL_WRITES = new Map(Object.entries(WRITES_IDX_MAP));

/** A durable LangGraph checkpointer that stores what each step changed. Any number of processes may share its store. */
export class GreenroomSaver extends BaseCheckpointSaver {
  private lastCodec: ValueCodec | undefined;

  private constructor(
    private readonly threads: LangGraphStore,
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
    const found = await this.threads.get(thread, idIn(config, 'checkpoint_ns') ?? '', idIn(config, 'checkpoint_id'));
    if (!found) return undefined;
    const tuple = await loadTuple(this.codec, thread, found);
    if (tuple.checkpoint.v < 4 && found.parent !== undefined) {
      await adoptSends(this.codec, tuple.checkpoint, await this.threads.get(thread, found.namespace, found.parent));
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
    const place = {
      namespace: idIn(config, 'checkpoint_ns') ?? '',
      id: checkpoint.id,
      parent: idIn(config, 'checkpoint_id'),
    };
    const isFirst = place.parent === undefined && metadata.source !== 'fork' && metadata.step < 0;
    const kept = isFirst ? withOnlyNewValues(checkpoint, newVersions) : checkpoint;
    await this.threads.put(thread, () => dumpCheckpoint(this.codec, place, kept, metadata));
    return configOf(thread, place);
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
    await this.threads.putWrites(
      thread,
      Promise.all(dumping).then((dumped) => ({ ...key, task: taskId, path: taskPath, writes: dumped })),
    );
  }

  /** Removes a thread with all of its checkpoints and writes. */
  async deleteThread(threadId: string): Promise<void> {
    await this.threads.delete(requiredIdIn({ configurable: { thread_id: threadId } }, 'thread_id'));
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.threads.close();
  }

  /** `serde` is a public field, and what one serializer made is of no use to another. */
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
    const threads = only === undefined ? await this.threads.ids() : [only];
    const lists: (ListedCheckpoint & { thread: string })[][] = [];
    // One at a time, as each holds a lease.
    for (const thread of threads)
      lists.push((await this.threads.list(thread)).map((listed) => ({ ...listed, thread })));
    return lists
      .flat()
      .filter((listed) => listed.namespace === (namespace ?? listed.namespace) && listed.id === (id ?? listed.id))
      .filter((listed) => before === undefined || listed.id < before)
      .sort((a, b) => Number(a.id < b.id) - Number(a.id > b.id));
  }
}

/**
 * LangGraph's contract is that a versioned channel outside `newVersions` keeps its parent's value, so at a thread's
 * start it has none. Elsewhere `newVersions` is not relied on: it misses a change made in place, and is empty for a fork
 * and for a later step that is copied without its parent.
 */
function withOnlyNewValues(checkpoint: Checkpoint, newVersions: ChannelVersions): Checkpoint {
  const values = Object.entries(checkpoint.channel_values).filter(
    ([name]) => Object.hasOwn(newVersions, name) || !Object.hasOwn(checkpoint.channel_versions, name),
  );
  return { ...checkpoint, channel_values: Object.fromEntries(values) };
}
