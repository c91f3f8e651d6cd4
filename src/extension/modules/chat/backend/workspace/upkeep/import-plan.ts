/*
 * Checks an archive's streams, and spools the appends that would import them. It changes nothing in the store.
 *
 * 1. A record is spooled only once all those before it are known to be here, or spooled.
 * 2. A session whose history differs here is read again under an id derived from the first record that differs. So a
 *    second import meets the same copy.
 * 3. A fork points at the first of those sessions that has its parent's history up to the fork.
 */
import { blobOf, hashOf } from '../../model/blob';
import { initialState, type RunState } from '../../model/run-state';
import type { ArchiveReader } from '../../storage/archive/archive-reader';
import { blobNamesIn } from '../../storage/archive/blob-names';
import { streamHeadingSchema, type StreamHeading } from '../../storage/archive/format';
import { writeToSpool } from '../../storage/archive/spool';
import { decodeSummary, encodeEvent } from '../../storage/session-codec';
import type { Append, NewRecord, StateStore } from '../../storage/state-store';
import { UNTITLED } from '../sessions';
import { IncomingSession, type Home } from './incoming-session';
import { portableRecord } from './portable-event';
import type { ImportedSession } from './upkeep';

/** How a stream's history compares with the one here. */
type Reading =
  | { readonly kind: 'fits'; readonly here: number; readonly grew: boolean; readonly state: RunState }
  | { readonly kind: 'differs'; readonly shared: number; readonly mark: string };

/** What an import will do. */
export class ImportPlan {
  readonly sessions: ImportedSession[] = [];
  readonly notices: string[] = [];
  /** The sessions here that the plan builds on, and whether it extends each. */
  readonly bases = new Map<string, boolean>();
  private readonly homes = new Map<string, Home[]>();
  private readonly taken = new Set<string>();

  constructor(
    private readonly store: StateStore,
    private readonly archive: ArchiveReader,
    private readonly spool: number,
    private readonly onStep: () => Promise<void>,
  ) {}

  /** Reads the archive's next stream. */
  async addStream(): Promise<void> {
    const stream = this.archive.heading('stream', streamHeadingSchema);
    if (this.homes.has(stream.id)) throw this.archive.refusal('it holds a stream twice');
    const homes: Home[] = [];
    const start = this.archive.cursor;
    for (let id = stream.id; ;) {
      const reading = await this.read(stream, id);
      if (reading.kind === 'fits') {
        this.homes.set(stream.id, [...homes, { id, shared: stream.records }]);
        if (stream.kind === 'session') this.report(stream, id, reading);
        return;
      }
      if (stream.kind !== 'session') {
        this.homes.set(stream.id, []);
        this.notices.push(`The ${stream.id} has another history here, which was kept. The archive's was left out.`);
        return;
      }
      homes.push({ id, shared: reading.shared });
      if (!this.taken.has(id)) this.bases.set(id, false);
      id = hashOf(`${id} ${reading.mark}`).slice(0, 12);
      this.archive.cursor = start;
    }
  }

  private report(
    { id: archived, deleted }: StreamHeading & { kind: 'session' },
    id: string,
    { here, grew, state }: Reading & { kind: 'fits' },
  ): void {
    this.taken.add(id);
    if (here > 0) this.bases.set(id, grew);
    if (state.hidden || deleted) return;
    const title = state.title ?? UNTITLED;
    const change = here === 0 ? 'added' : grew ? 'extended' : 'unchanged';
    this.sessions.push({ id, title, change, ...(id === archived ? {} : { divergedFrom: archived }) });
    if (id === archived) return;
    this.notices.push(
      `Session ${archived} has diverged from the archive, and was left as it is. The archive's is session ${id}.`,
    );
  }

  /** Reads a whole stream as the stream `id`. If their histories differ, it has spooled nothing. */
  private async read(stream: StreamHeading, id: string): Promise<Reading> {
    // An archive that holds both a session and its copy must not put them in one place.
    if (this.taken.has(id)) return { kind: 'differs', shared: 0, mark: 'taken' };
    const head = await this.store.head(id);
    const here = head?.position ?? 0;
    const session = stream.kind === 'session' ? new IncomingSession(this.archive, stream, id, this.homes) : undefined;
    let differs: Reading | undefined;
    let expected = here;
    let isCut = false;
    for (let after = 0; after < stream.records;) {
      const records: NewRecord[] = [];
      const batch = this.archive.records(stream.records - after);
      const local = after < here ? await this.store.read(id, { after, limit: batch.length }) : [];
      for (const [index, archived] of batch.entries()) {
        const position = ++after;
        // An import never deletes: a session that is here stays in sight.
        isCut ||= here > 0 && position > here && archived.type === 'session-hidden';
        const record = session ? session.add({ ...archived, position }, !isCut) : archived;
        const own = local[index];
        if (position > here && !isCut) records.push(record);
        else if (own && !differs && markOf(record) !== markOf(session ? portableRecord(id, own) : own)) {
          differs = { kind: 'differs', shared: position - 1, mark: hashOf(markOf(record)) };
        }
      }
      const isNew = !differs && records.length > 0;
      const about = session?.head() ?? { summary: '{}', updatedAt: records.at(-1)?.at ?? 0 };
      const base = { ...about, id, kind: stream.kind, records: [], blobs: [] };
      if (isNew) {
        writeToSpool(this.spool, { ...base, expected, records, snapshot: session?.snapshotIfDue() });
        expected += records.length;
      }
      await this.readBlobs(batch, isNew ? { ...base, expected } : undefined);
    }
    if (differs) return differs;
    if (session && here === 0 && stream.kind === 'session' && stream.deleted) this.hide(session, id, expected);
    const state = session?.finish() ?? initialState;
    // What was deleted here, and is kept only for its forks, comes back as a separate session.
    const isWanted = stream.kind === 'session' && !stream.ancestor && !state.hidden;
    if (isWanted && head && decodeSummary(head).hidden) return { kind: 'differs', shared: stream.records, mark: '' };
    return { kind: 'fits', here, grew: expected > here, state };
  }

  /** Spools the event that takes a session, whose `length` records are spooled, out of sight. */
  private hide(session: IncomingSession, id: string, length: number): void {
    const record = session.add(
      { ...encodeEvent({ type: 'session-hidden' }, session.head().updatedAt), position: length + 1 },
      true,
    );
    writeToSpool(this.spool, {
      ...session.head(),
      id,
      kind: 'session',
      expected: length,
      records: [record],
      blobs: [],
    });
  }

  /** Reads the blobs that follow `batch`, and spools each in a copy of `append` if that is given. */
  private async readBlobs(batch: readonly NewRecord[], append: Append | undefined): Promise<void> {
    const named = new Set(batch.flatMap(({ data }) => blobNamesIn(data)));
    for (;;) {
      await this.onStep();
      const bytes = this.archive.take('blob');
      if (!bytes) return;
      const blob = blobOf(bytes);
      if (!named.delete(blob.hash)) throw this.archive.refusal('it holds content that does not match its hash');
      if (append) writeToSpool(this.spool, { ...append, blobs: [blob] });
    }
  }
}

function markOf({ type, at, data }: NewRecord): string {
  return `${type} ${at} ${data}`;
}
