import { RecentMap } from '../../model/recent-map';
import type { SearchText } from '../search/ranking';
import type { RecordRange, StoredRecord } from '../state-store';
import { StreamCatalog, sizeOf, type Stream } from './catalog';
import { recordsSchema, type KeptRecord, type Segment } from './format';
import type { Values } from './values';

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
