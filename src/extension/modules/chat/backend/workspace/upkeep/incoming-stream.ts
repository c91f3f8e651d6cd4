/* Compares one stream of an archive with the one here, and works out the appends that would import the rest of it. */
import { blobOf, hashOf, type Blob } from '../../model/blob';
import type { ArchiveReader } from '../../storage/archive/archive-reader';
import { blobNamesIn } from '../../storage/archive/blob-names';
import type { StreamHeading } from '../../storage/archive/format';
import { encodeEvent } from '../../storage/session-codec';
import type { Append, NewRecord, StateStore } from '../../storage/state-store';
import type { IncomingSession } from './incoming-session';
import { portableRecord } from './portable-event';

/** What a stream is read from and compared with. */
export interface ImportContext {
  readonly store: StateStore;
  readonly archive: ArchiveReader;
  readonly onStep: () => Promise<void>;
}

/** How a stream's history compares with the one here. */
export interface StreamComparison {
  /** How many records are here. */
  readonly here: number;
  readonly grew: boolean;
  /** Set if the histories differ: how many records they share, and what stands for the first that they do not. */
  readonly difference?: { readonly shared: number; readonly mark: string };
}

/** Reads a whole stream as the stream `id`. Only a session has a `session`, and only a rehearsal no `spool`. */
export async function readStream(
  context: ImportContext,
  stream: StreamHeading,
  { id, session, spool }: { id: string; session?: IncomingSession; spool?: (append: Append) => void },
): Promise<StreamComparison> {
  const { store, archive } = context;
  const here = (await store.head(id))?.position ?? 0;
  let difference: StreamComparison['difference'];
  let expected = here;
  let isCut = false;
  const about = (updatedAt: number): Omit<Append, 'expected'> => ({
    ...(session?.head() ?? { summary: '{}', updatedAt }),
    id,
    kind: stream.kind,
    records: [],
    blobs: [],
  });

  for (let after = 0; after < stream.records;) {
    const records: NewRecord[] = [];
    const batch = archive.records(stream.records - after);
    const local = after < here ? await store.read(id, { after, limit: batch.length }) : [];
    for (const [index, archived] of batch.entries()) {
      const position = ++after;
      // An import never deletes: a session that is here stays in sight.
      isCut ||= here > 0 && position > here && archived.type === 'session-hidden';
      const record = session ? session.add({ ...archived, position }, !isCut) : archived;
      const own = local[index];
      if (position > here && !isCut) records.push(record);
      else if (own && !difference && markOf(record) !== markOf(session ? portableRecord(id, own) : own)) {
        difference = { shared: position - 1, mark: hashOf(markOf(record)) };
      }
    }
    const keep = difference || records.length === 0 ? undefined : spool;
    const base = about(records.at(-1)?.at ?? 0);
    keep?.({ ...base, expected, records, snapshot: session?.snapshotIfDue() });
    expected += records.length;
    for await (const blob of blobsAfter(context, batch)) keep?.({ ...base, expected, blobs: [blob] });
  }

  if (session && here === 0 && stream.kind === 'session' && stream.deleted) {
    const { updatedAt } = session.head();
    const hiding = session.add({ ...encodeEvent({ type: 'session-hidden' }, updatedAt), position: expected + 1 }, true);
    spool?.({ ...about(updatedAt), expected, records: [hiding] });
  }
  return { here, grew: expected > here, difference };
}

async function* blobsAfter({ archive, onStep }: ImportContext, batch: readonly NewRecord[]): AsyncGenerator<Blob> {
  const named = new Set(batch.flatMap(({ data }) => blobNamesIn(data)));
  for (;;) {
    await onStep();
    const bytes = archive.take('blob');
    if (!bytes) return;
    const blob = blobOf(bytes);
    if (!named.delete(blob.hash)) throw archive.refusal('it holds content that does not match its hash');
    yield blob;
  }
}

function markOf({ type, at, data }: NewRecord): string {
  return `${type} ${at} ${data}`;
}
