/*
 * Copying a history from one store to another, for a move or a backup.
 *
 * 1. The source is only read, and each of its records once.
 * 2. Nothing is written if the target has another history under one of the source's ids.
 * 3. Each stream arrives in one transaction, and one that is there in part is carried on. So a copy can be repeated.
 * 4. It succeeds only once every record and blob has been read back and compared.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GreenroomError } from '../../../../../../shared/errors';
import type { Blob } from '../../events/blob';
import { blobsNamedBy } from '../../storage/archive';
import { decodeSummary, searchTextOf } from '../../storage/session-codec';
import { writeToSpool } from '../../storage/spool';
import { openStoreInWorker } from '../../storage/sqlite/store-thread';
import type { StateStore, StoredRecord, StreamHead } from '../../storage/state-store';
import { openScratch } from '../../system/files';
import { Checkout } from '../../vfs/flush/checkout';
import { writeNew } from '../upkeep/write-new';

/** A saved state's records can be very large. */
const BATCH_RECORDS = { session: 200, 'saved-state': 10, settings: 200 };

/** What a copy from one store to another did. */
export interface CopyOutcome {
  /** Their workers and reviewers, and saved states, are copied and compared too, but not counted. */
  readonly sessions: number;
  readonly records: number;
  /** How many more the other store had already. */
  readonly others: number;
}

/** A stream's records after one position and through another. */
interface StreamRange {
  readonly head: StreamHead;
  readonly after: number;
  readonly through: number;
}

/** A hash of a range's records, and the hashes of the blobs that they name. */
interface RangeDigest {
  readonly digest: string;
  readonly blobs: readonly string[];
}

/** Copies sessions and saved states, and not what this machine's user has allowed. `scratch` starts a file's name. */
export async function copyHistory(source: StateStore, target: StateStore, scratch: string): Promise<CopyOutcome> {
  const heads = await historyIn(source);
  const there = await historyIn(target);
  const present = new Map(there.map(({ id, position }) => [id, position]));
  for (const head of heads) {
    const shared = { head, after: 0, through: Math.min(head.position, present.get(head.id) ?? 0) };
    if (await holds(target, shared, await digestRange(source, shared))) continue;
    throw new GreenroomError(
      'refused',
      `Both stores have ${head.id}, with different histories. Nothing was copied. Choose an empty store, or export and import.`,
    );
  }
  for (const head of heads) {
    const rest = { head, after: present.get(head.id) ?? 0, through: head.position };
    if (rest.after >= rest.through) continue;
    if (await holds(target, rest, await copyRange(source, target, rest, scratch))) continue;
    throw new GreenroomError(
      'damaged',
      `The copy of ${head.id} differs from its original, which is unchanged and still in use.`,
    );
  }
  const ids = new Set(heads.map(({ id }) => id));
  return {
    sessions: heads.filter(isListed).length,
    records: heads.reduce((sum, { position }) => sum + position, 0),
    others: there.filter((head) => isListed(head) && !ids.has(head.id)).length,
  };
}

/** Tells whether the user knows a stream as a session. Workers, reviewers and deleted sessions are not listed. */
function isListed(head: StreamHead): boolean {
  if (head.kind !== 'session') return false;
  const { hidden, agent } = decodeSummary(head);
  return !hidden && agent === undefined;
}

/** Oldest first, so that a copy lists them in the same order. */
export async function historyIn(store: StateStore): Promise<StreamHead[]> {
  return [...(await store.list('session')), ...(await store.list('saved-state'))].reverse();
}

/** Reads a range and the blobs that it names, which a store checks as it does so. `take` gets them some at a time. */
export async function digestRange(
  store: StateStore,
  range: StreamRange,
  take?: (records: StoredRecord[], blobs: Blob[]) => Promise<void>,
): Promise<RangeDigest> {
  const digest = createHash('sha256');
  const named = new Set<string>();
  const found: string[] = [];
  for await (const records of batchesOf(store, range)) {
    digest.update(textOf(records));
    const blobs: Blob[] = [];
    for await (const blob of blobsNamedBy(store, records, named)) {
      found.push(blob.hash);
      if (take) blobs.push(blob);
    }
    await take?.(records, blobs);
  }
  return { digest: digest.digest('hex'), blobs: found };
}

async function* batchesOf(
  store: StateStore,
  { head, after: from, through }: StreamRange,
): AsyncGenerator<StoredRecord[]> {
  const { id, kind } = head;
  for (let after = from; after < through;) {
    // A batch that ends at a snapshot can take it along.
    const end = Math.min(through, after + BATCH_RECORDS[kind]);
    const snapshot = (await store.snapshot(id, end))?.position ?? 0;
    const records = await store.read(id, { after, through: snapshot > after ? snapshot : end });
    if (records.length === 0) throw new GreenroomError('stale', `${id} was deleted meanwhile. Try again.`);
    after += records.length;
    yield records;
  }
}

/** The same however a range is cut into batches. */
function textOf(records: readonly StoredRecord[]): string {
  return records
    .map(({ position, type, version, at, data }) => JSON.stringify([position, type, version, at, data]))
    .join('');
}

async function copyRange(
  source: StateStore,
  target: StateStore,
  range: StreamRange,
  scratch: string,
): Promise<RangeDigest> {
  const { id, kind, updatedAt, summary } = range.head;
  const spool = openScratch(scratch);
  try {
    let expected = range.after;
    const contents = await digestRange(source, range, async (batch, blobs) => {
      const end = expected + batch.length;
      const records = batch.map((record) => ({ ...record, text: searchTextOf(kind, record) }));
      const nearest = await source.snapshot(id, end);
      const snapshot = nearest?.position === end ? nearest.data : undefined;
      writeToSpool(spool, { id, kind, updatedAt, summary, expected, records, blobs, snapshot });
      expected = end;
    });
    await target.appendAll(spool);
    return contents;
  } finally {
    fs.closeSync(spool);
  }
}

/** Tells whether a store has these records and blobs. It may find more blobs, which its other streams hold. */
async function holds(store: StateStore, range: StreamRange, { digest, blobs }: RangeDigest): Promise<boolean> {
  if (((await store.head(range.head.id))?.position ?? 0) < range.through) return false;
  const own = await digestRange(store, range);
  const found = new Set(own.blobs);
  return own.digest === digest && blobs.every((hash) => found.has(hash));
}

/** A backup needs room for the spool, the redo log and the copy itself. */
const COPIES = 3;
const SLACK_BYTES = 16 * 1024 * 1024;

/** Backs up any store as a SQLite file, which `relink` takes. It is put together under `scratch`, if that has room. */
export function backUpAsSqlite(store: StateStore, file: string, scratch: string): Promise<void> {
  return writeNew(file, async (draft) => {
    const { bavail, bsize } = fs.statfsSync(scratch);
    const hasRoom = bavail * bsize > COPIES * (await store.usage()).bytes + SLACK_BYTES;
    const folder = fs.mkdtempSync(join(hasRoom ? scratch : tmpdir(), 'backup-'));
    try {
      const copy = await openStoreInWorker(join(folder, 'copy.sqlite'));
      await Checkout.noteCopyInto(copy)
        .then(() => copyHistory(store, copy, join(folder, 'spool')))
        .then(() => copy.backup(draft))
        .finally(() => copy.close());
    } finally {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  });
}
