import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { loadBlob, storeBlobs, type BlobLookup } from './blob-deltas';
import { scanTexts, textsOf, type SearchText } from './search/ranking';
import { readSpool } from './spool';
import type {
  Append,
  Lease,
  RecordRange,
  Snapshot,
  StateStore,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
  SummaryFilter,
} from './state-store';
import { missingBlob, storeClosed } from './store-errors';
import {
  checkDeletion,
  checkPosition,
  checkValues,
  headAfter,
  inRange,
  isListed,
  Listeners,
  positionedRecords,
  spareSnapshots,
  usageOf,
} from './store-rules';

const name = 'in memory';

/** A new store that touches no file, is seen by nobody else, and forgets everything when it closes. */
export function openMemoryStore(): StateStore {
  const listeners = new Listeners();
  let open: MemoryStreams | undefined = new MemoryStreams(listeners);
  const leases = new MemoryLeases();

  async function use<T>(work: (streams: MemoryStreams) => T): Promise<T> {
    if (!open) throw storeClosed(name);
    const result = work(open);
    // A loop of calls must not starve this thread's timers and messages.
    await nextTurn();
    return result;
  }

  return {
    append: (append) => use((streams) => streams.appendAll([append])),
    appendAll: (spool) => use((streams) => streams.appendAll([...readSpool(spool)])),
    read: (id, range) => use((streams) => streams.read(id, range)),
    snapshot: (id, through) => use((streams) => streams.snapshot(id, through)),
    blob: (hash) => use((streams) => streams.blob(hash)),
    head: (id) => use((streams) => streams.head(id)),
    list: (kind, filter) => use((streams) => streams.list(kind, filter)),
    delete: (id, expected) => use((streams) => streams.delete(id, expected)),
    search: (query, options) => use((streams) => scanTexts(streams.texts, query, options)),
    usage: () => use((streams) => streams.usage()),
    shrink: () => use(() => undefined),
    watch: (listener) => listeners.add(listener),
    async lease(leaseName, waitMs) {
      const lease = await leases.take(leaseName, waitMs);
      return use(() => lease);
    },
    isLeased: (leaseName) => use(() => leases.isHeld(leaseName)),
    async close() {
      open = undefined;
      listeners.clear();
      leases.close();
      await nextTurn();
    },
  };
}

interface Stream {
  readonly head: StreamHead;
  readonly records: StoredRecord[];
  readonly snapshots: Map<number, string>;
}

/** Streams, their blobs and their texts, in memory. It shares no object with its caller. */
class MemoryStreams {
  /** In the order of their last appends. */
  private readonly streams = new Map<string, Stream>();
  private readonly blobs = new Map<string, { readonly bytes: Uint8Array; readonly holders: Set<string> }>();
  private readonly lookUp: BlobLookup = (hash) => this.blobs.get(hash)?.bytes;
  texts: SearchText[] = [];

  constructor(private readonly listeners: Listeners) {}

  /** Adds all of the appends, or throws and adds none. */
  appendAll(appends: readonly Append[]): void {
    const heads = new Map<string, StreamHead>();
    for (const append of appends) {
      checkValues(append);
      checkPosition(append, heads.get(append.id) ?? this.head(append.id));
      heads.set(append.id, headAfter(append));
    }
    for (const append of appends) this.add(append);
    if (heads.size > 0) this.listeners.notify([...heads.keys()]);
  }

  private add(append: Append): void {
    const head = headAfter(append);
    const { records = [], snapshots = new Map<number, string>() } = this.streams.get(head.id) ?? {};
    for (const { position, type, version, at, data } of positionedRecords(append)) {
      records.push({ position, type, version, at, data });
    }
    if (append.snapshot !== undefined) {
      snapshots.set(head.position, append.snapshot);
      for (const position of spareSnapshots(snapshots.keys())) snapshots.delete(position);
    }
    const held = storeBlobs(append.blobs, this.lookUp, (hash, stored) =>
      this.blobs.set(hash, { bytes: new Uint8Array(stored), holders: new Set() }),
    );
    for (const hash of held) this.blobs.get(hash)?.holders.add(head.id);
    for (const text of textsOf(append)) this.texts.push(text);
    this.streams.delete(head.id);
    this.streams.set(head.id, { head, records, snapshots });
  }

  /** Removes a stream and the blobs that only it holds. */
  delete(id: string, expected?: number): void {
    checkDeletion(id, this.head(id)?.position ?? 0, expected);
    if (!this.streams.delete(id)) return;
    this.texts = this.texts.filter(({ stream }) => stream !== id);
    for (const [hash, { holders }] of this.blobs) if (holders.delete(id) && holders.size === 0) this.blobs.delete(hash);
    this.listeners.notify([id]);
  }

  read(id: string, range?: RecordRange): StoredRecord[] {
    return inRange(this.streams.get(id)?.records ?? [], range).map((record) => ({ ...record }));
  }

  snapshot(id: string, through = Infinity): Snapshot | undefined {
    const all = Array.from(this.streams.get(id)?.snapshots ?? [], ([position, data]) => ({ position, data }));
    return all.filter(({ position }) => position <= through).at(-1);
  }

  blob(hash: string): Uint8Array {
    const bytes = loadBlob(hash, this.lookUp);
    if (!bytes) throw missingBlob(name, hash);
    return new Uint8Array(bytes);
  }

  head(id: string): StreamHead | undefined {
    const stream = this.streams.get(id);
    return stream && { ...stream.head };
  }

  list(kind: StreamKind, filter?: SummaryFilter): StreamHead[] {
    const heads = Array.from(this.streams.values(), ({ head }) => ({ ...head })).filter((head) =>
      isListed(head, kind, filter),
    );
    return heads.reverse().sort((a, b) => b.updatedAt - a.updatedAt);
  }

  usage(): StoreUsage {
    const ofStreams = Array.from(this.streams, ([id, { records, snapshots }]) => {
      const texts = [...records.map(({ data }) => data), ...snapshots.values()];
      return { holders: [id], bytes: texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) };
    });
    const ofBlobs = Array.from(this.blobs.values(), ({ bytes, holders }) => ({
      holders: [...holders],
      bytes: bytes.length,
    }));
    return usageOf([...ofStreams, ...ofBlobs]);
  }
}

/** The leases of a store that no other process can open. */
class MemoryLeases {
  private readonly held = new Map<string, Lease>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private isClosed = false;

  /** Undefined if the lease is still held after `waitMs`, or on closing. */
  async take(name: string, waitMs = 0): Promise<Lease | undefined> {
    const deadline = performance.now() + waitMs;
    while (this.held.has(name) && !this.isClosed) {
      if (performance.now() >= deadline) return undefined;
      await this.nextChange(deadline - performance.now());
    }
    if (this.isClosed) return undefined;
    const lease: Lease = {
      release: () => {
        if (this.held.get(name) === lease) this.held.delete(name);
        this.events.emit('change');
        return Promise.resolve();
      },
    };
    this.held.set(name, lease);
    return lease;
  }

  isHeld(name: string): boolean {
    return this.held.has(name);
  }

  /** Ends the waits under way. */
  close(): void {
    this.isClosed = true;
    this.events.emit('change');
  }

  private async nextChange(withinMs: number): Promise<void> {
    // A timer takes a delay of more than 24 days for none.
    const timer = setTimeout(() => this.events.emit('change'), Math.min(withinMs, 60_000));
    await once(this.events, 'change');
    clearTimeout(timer);
  }
}
