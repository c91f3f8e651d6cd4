import { spareSnapshots } from '../append-rules';
import type { StoreUsage, StreamHead, StreamKind } from '../state-store';
import { usageOf } from '../usage';
import type { StreamChange, Index, KeptRecord, Ref } from './format';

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

  list(kind: StreamKind): StreamHead[] {
    return [...this.streams.values()]
      .filter(({ head }) => head.kind === kind)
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
