import { RecentMap } from '../../../../../../shared/maps';
import type { SearchText } from '../search/ranking';
import type { RecordRange, StoredRecord, StoreUsage, StreamHead, StreamKind, SummaryFilter } from '../state-store';
import { isListed, spareSnapshots, usageOf } from '../store-rules';
import { recordsSchema, type Index, type KeptRecord, type Ref, type Segment, type StreamChange } from './format';
import type { Values } from './values';

/** A stream as the index has it, with the changes since. */
export interface Stream extends Readonly<Omit<Index['streams'][number], 'blobs'>> {
  readonly blobs: ReadonlyMap<string, Ref>;
  /** The records after the last segment. */
  readonly recent: readonly KeptRecord[];
}

/** What a store holds after one commit. It never changes, so a commit that fails leaves nothing to undo. */
export class StreamCatalog {
  static readonly empty = new StreamCatalog(0, new Map());

  constructor(
    /** How many appends there have been. */
    readonly revision: number,
    readonly streams: ReadonlyMap<string, Stream>,
  ) {}

  static fromIndex({ revision, streams }: Index): StreamCatalog {
    const opened = streams.map((stream): Stream => ({ ...stream, blobs: new Map(stream.blobs), recent: [] }));
    return new StreamCatalog(revision, new Map(opened.map((stream) => [stream.head.id, stream])));
  }

  /** It leaves out recent records, so those must have been packed into segments. */
  toIndex(): Index {
    const streams = Array.from(this.streams.values(), ({ head, born, revision, segments, snapshots, blobs }) => {
      return { head, born, revision, segments, snapshots, blobs: [...blobs] };
    });
    return { type: 'index', revision: this.revision, streams };
  }

  after(change: StreamChange): StreamCatalog {
    const streams = new Map(this.streams);
    if (change.type === 'deleted') {
      streams.delete(change.id);
      return new StreamCatalog(this.revision, streams);
    }
    const { head, records, snapshot } = change;
    // A damaged blob that is stored again is mended for every stream that holds it.
    for (const [id, stream] of streams) {
      const mended = change.blobs.filter(([hash, { key }]) => (stream.blobs.get(hash)?.key ?? key) !== key);
      if (mended.length > 0) streams.set(id, { ...stream, blobs: new Map([...stream.blobs, ...mended]) });
    }
    const revision = this.revision + 1;
    const before = streams.get(head.id);
    const {
      born = revision,
      segments = [],
      recent = [],
      snapshots = [],
      blobs = new Map<string, Ref>(),
    } = before ?? {};
    streams.set(head.id, {
      head,
      born,
      revision,
      segments,
      recent: [...recent, ...records],
      snapshots: snapshot ? withSnapshot(snapshots, head.position, snapshot) : snapshots,
      blobs: change.blobs.length > 0 ? new Map([...blobs, ...change.blobs]) : blobs,
    });
    return new StreamCatalog(revision, streams);
  }

  head(id: string): StreamHead | undefined {
    const stream = this.streams.get(id);
    return stream && { ...stream.head };
  }

  list(kind: StreamKind, filter?: SummaryFilter): StreamHead[] {
    return [...this.streams.values()]
      .filter(({ head }) => isListed(head, kind, filter))
      .sort((a, b) => b.head.updatedAt - a.head.updatedAt || b.revision - a.revision)
      .map(({ head }) => ({ ...head }));
  }

  blob(hash: string): Ref | undefined {
    for (const { blobs } of this.streams.values()) if (blobs.has(hash)) return blobs.get(hash);
    return undefined;
  }

  /** Every value that a stream needs. */
  refs(): Ref[] {
    return [...this.streams.values()].flatMap(refsOf);
  }

  /** The streams that differ from those of `other`. */
  changedSince(other: StreamCatalog): string[] {
    const ids = new Set([...this.streams.keys(), ...other.streams.keys()]);
    return [...ids].filter((id) => this.streams.get(id)?.revision !== other.streams.get(id)?.revision);
  }

  /** What `earlier` held and this does not is free. Sizes are those before a server's own encoding. */
  usage(earlier: StreamCatalog): StoreUsage {
    const parts = new Map<string, { holders: string[]; bytes: number }>();
    for (const [id, stream] of this.streams) {
      for (const { key, bytes } of refsOf(stream)) {
        parts.set(key, { holders: [...(parts.get(key)?.holders ?? []), id], bytes });
      }
    }
    const recent = Array.from(this.streams, ([id, stream]) => ({ holders: [id], bytes: sizeOf(stream.recent) }));
    const freed = new Map(earlier.refs().flatMap(({ key, bytes }) => (parts.has(key) ? [] : [[key, bytes] as const])));
    const freeBytes = [...freed.values()].reduce((sum, bytes) => sum + bytes, 0);
    return usageOf([...parts.values(), ...recent], freeBytes);
  }
}

/** About how much room records take before they are compressed. */
export function sizeOf(records: readonly KeptRecord[]): number {
  return records.reduce((sum, { data, text = '' }) => sum + data.length + text.length, 0);
}

function refsOf({ segments, snapshots, blobs }: Stream): Ref[] {
  return [...[...segments, ...snapshots].map(({ ref }) => ref), ...blobs.values()];
}

function withSnapshot(earlier: Stream['snapshots'], position: number, ref: Ref): Stream['snapshots'] {
  const all = [...earlier.filter((each) => each.position !== position), { position, ref }];
  const spare = spareSnapshots(all.map((each) => each.position));
  return all.filter((each) => !spare.includes(each.position));
}

const SEGMENT_BYTES = 1_000_000;
const CACHED_SEGMENTS = 50;

type OrderedText = SearchText & Pick<KeptRecord, 'revision'>;

/** Packs records into segments, and reads them back. */
export class Segments {
  private readonly cache = new RecentMap<KeptRecord[]>(CACHED_SEGMENTS);
  private readonly searched = new WeakMap<Segment, OrderedText[]>();

  constructor(private readonly values: Values) {}

  /** The same catalog, with its recent records stored as segments. */
  async pack(catalog: StreamCatalog): Promise<StreamCatalog> {
    const streams = new Map(catalog.streams);
    for (const [id, stream] of catalog.streams) {
      if (stream.recent.length === 0) continue;
      const segments = [...stream.segments];
      for (const records of runsOf(stream.recent)) {
        const first = (segments.at(-1)?.last ?? 0) + 1;
        const types = [...new Set(records.map(({ type }) => type))];
        const ref = await this.values.write('logs', JSON.stringify(records));
        segments.push({ first, last: first + records.length - 1, types, ref });
      }
      streams.set(id, { ...stream, segments, recent: [] });
    }
    return new StreamCatalog(catalog.revision, streams);
  }

  /** Fetches only the segments that have something in the range. */
  async read({ segments, recent }: Stream, range: RecordRange = {}): Promise<StoredRecord[]> {
    const { after = 0, through = Infinity, limit = Infinity, types, newestFirst = false } = range;
    const isWanted = (type: string): boolean => types?.includes(type) ?? true;
    const inOrder = <Item>(items: readonly Item[]): readonly Item[] => (newestFirst ? items.toReversed() : items);
    const needed = segments.filter((each) => each.last > after && each.first <= through && each.types.some(isWanted));

    const found: StoredRecord[] = [];
    for (const part of inOrder([...needed, recent])) {
      if (found.length >= limit) break;
      for (const { position, type, version, at, data } of inOrder('ref' in part ? await this.load(part) : part)) {
        if (position > after && position <= through && isWanted(type))
          found.push({ position, type, version, at, data });
      }
    }
    return found.slice(0, limit);
  }

  /** All that a search looks through, in the order that it was stored. */
  async texts(catalog: StreamCatalog): Promise<SearchText[]> {
    const parts: OrderedText[][] = [];
    for (const [id, { segments, recent }] of catalog.streams) {
      for (const segment of segments) {
        const texts = this.searched.get(segment) ?? textsIn(id, await this.load(segment));
        this.searched.set(segment, texts);
        parts.push(texts);
      }
      parts.push(textsIn(id, recent));
    }
    return parts.flat().sort((a, b) => a.revision - b.revision);
  }

  private async load({ ref }: Segment): Promise<KeptRecord[]> {
    const records = this.cache.get(ref.key) ?? (await this.values.readJson(ref, recordsSchema));
    this.cache.set(ref.key, records);
    return records;
  }
}

function* runsOf(records: readonly KeptRecord[]): Generator<KeptRecord[]> {
  let [start, bytes] = [0, 0];
  for (const [index, record] of records.entries()) {
    bytes += sizeOf([record]);
    if (bytes < SEGMENT_BYTES && index < records.length - 1) continue;
    yield records.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

function textsIn(stream: string, records: readonly KeptRecord[]): OrderedText[] {
  return records.flatMap(({ position, type, at, text, revision }) =>
    text ? [{ stream, position, type, at, revision, text: Buffer.from(text).toString() }] : [],
  );
}
