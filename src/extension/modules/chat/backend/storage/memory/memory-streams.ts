import { checkPosition, checkValues, headAfter, positionedRecords, spareSnapshots } from '../append-rules';
import { inRange } from '../record-range';
import type { SearchText } from '../search/ranking';
import { scanTexts, textsOf } from '../search/scan';
import type {
  Append,
  RecordRange,
  SearchHit,
  SearchOptions,
  Snapshot,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
} from '../state-store';
import { usageOf } from '../usage';

interface Stream {
  readonly head: StreamHead;
  readonly records: StoredRecord[];
  readonly snapshots: Map<number, string>;
}

/** Streams, their blobs and their texts, in memory. It shares no object with its caller. */
export class MemoryStreams {
  /** In the order of their last appends. */
  private readonly streams = new Map<string, Stream>();
  private readonly blobs = new Map<string, { readonly bytes: Uint8Array; readonly holders: Set<string> }>();
  private texts: SearchText[] = [];

  /** Throws unless all of these appends could be added, one after another. It changes nothing. */
  check(appends: Iterable<Append>): void {
    const heads = new Map<string, StreamHead>();
    for (const append of appends) {
      checkValues(append);
      checkPosition(append, heads.get(append.id) ?? this.head(append.id));
      heads.set(append.id, headAfter(append));
    }
  }

  /** Adds an append that has passed `check`. */
  add(append: Append): void {
    const head = headAfter(append);
    const { records = [], snapshots = new Map<number, string>() } = this.streams.get(head.id) ?? {};
    for (const { position, type, version, at, data } of positionedRecords(append)) {
      records.push({ position, type, version, at, data });
    }
    if (append.snapshot !== undefined) {
      snapshots.set(head.position, append.snapshot);
      for (const position of spareSnapshots(snapshots.keys())) snapshots.delete(position);
    }
    for (const { hash, bytes } of append.blobs) {
      const blob = this.blobs.get(hash) ?? { bytes: new Uint8Array(bytes), holders: new Set<string>() };
      blob.holders.add(head.id);
      this.blobs.set(hash, blob);
    }
    for (const text of textsOf(append)) this.texts.push(text);
    this.streams.delete(head.id);
    this.streams.set(head.id, { head, records, snapshots });
  }

  /** Removes a stream and the blobs that only it holds. False if there was no such stream. */
  remove(id: string): boolean {
    if (!this.streams.delete(id)) return false;
    this.texts = this.texts.filter(({ stream }) => stream !== id);
    for (const [hash, { holders }] of this.blobs) if (holders.delete(id) && holders.size === 0) this.blobs.delete(hash);
    return true;
  }

  read(id: string, range?: RecordRange): StoredRecord[] {
    return inRange(this.streams.get(id)?.records ?? [], range).map((record) => ({ ...record }));
  }

  snapshot(id: string, through = Infinity): Snapshot | undefined {
    const all = Array.from(this.streams.get(id)?.snapshots ?? [], ([position, data]) => ({ position, data }));
    return all.filter(({ position }) => position <= through).at(-1);
  }

  blob(hash: string): Uint8Array | undefined {
    return this.blobs.get(hash)?.bytes.slice();
  }

  head(id: string): StreamHead | undefined {
    const stream = this.streams.get(id);
    return stream && { ...stream.head };
  }

  list(kind: StreamKind): StreamHead[] {
    const heads = Array.from(this.streams.values(), ({ head }) => ({ ...head })).filter((head) => head.kind === kind);
    return heads.reverse().sort((a, b) => b.updatedAt - a.updatedAt);
  }

  search(query: string, options?: SearchOptions): SearchHit[] {
    return scanTexts(this.texts, query, options);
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
