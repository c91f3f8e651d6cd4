/* The changes that span all the tables. Each runs inside one transaction. */
import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';
import type { Append } from '../state-store';
import { maxValueBytes } from './compression';
import type { Connection } from './connection';
import { indexRecords, unindexStream } from './search/search-index';
import { damaged } from './store-errors';
import { holdBlob, releaseBlobs, writeBlob } from './tables/blobs';
import { deleteHead, readHead, writeHead } from './tables/heads';
import { deleteRecords, lastPosition, writeRecord } from './tables/records';
import { deleteSnapshots, thinSnapshots, writeSnapshot } from './tables/snapshots';

/** What SQLite's text would not give back unchanged. `JSON.stringify` never produces it. */
const unstorableText = /^\uFEFF|\p{Surrogate}/u;

/** Stores an append, or throws if the stream is not where its writer saw it. */
export function appendToStream(db: Connection, append: Append): void {
  const { id, expected, records, blobs, snapshot } = append;
  checkValues(append);
  checkHead(db, append);
  const position = expected + records.length;
  const placed = records.map((record, index) => ({ ...record, position: expected + 1 + index }));
  for (const record of placed) writeRecord(db, append, record);
  indexRecords(db, id, placed);
  for (const blob of blobs) {
    writeBlob(db, blob);
    holdBlob(db, id, blob.hash);
  }
  if (snapshot !== undefined) {
    writeSnapshot(db, id, { position, data: snapshot });
    thinSnapshots(db, id);
  }
  writeHead(db, { ...append, position });
}

/** Removes a stream and all that only it holds. */
export function deleteStream(db: Connection, id: string, expected?: number): void {
  if (expected !== undefined && lastPosition(db, id) !== expected) {
    throw new GreenroomError('stale', `${id} changed elsewhere, so it was not deleted. Look at it again.`);
  }
  unindexStream(db, id);
  releaseBlobs(db, id);
  deleteSnapshots(db, id);
  deleteRecords(db, id);
  deleteHead(db, id);
}

function checkHead(db: Connection, { id, kind, expected }: Append): void {
  const head = readHead(db, id);
  const position = head?.position ?? 0;
  if (position !== lastPosition(db, id)) throw damaged(db.file, `the head of ${id} does not match its records`);
  if (position !== expected) {
    throw new GreenroomError('stale', `${id} changed elsewhere, so nothing was saved. Read it again and retry.`);
  }
  if (head && head.kind !== kind) throw new GreenroomError('invalid', `${id} is a ${head.kind}, not a ${kind}.`);
}

/** Refuses what could be written but not read back. */
function checkValues({ id, updatedAt, summary, snapshot = '', records, blobs }: Append): void {
  const invalid = (why: string): Error => new GreenroomError('invalid', `Can't save to ${id}: ${why}.`);
  const texts = [id, summary, snapshot, ...records.flatMap(({ type, data }) => [type, data])];
  const numbers = [updatedAt, ...records.flatMap(({ version, at }) => [version, at])];
  if ([...texts, ...blobs.map(({ bytes }) => bytes)].some((value) => Buffer.byteLength(value) > maxValueBytes)) {
    const limit = `${maxValueBytes / 1024 / 1024} MB`;
    throw new GreenroomError('refused', `Can't save to ${id}: one value is over ${limit}. Save it in smaller parts.`);
  }
  if (texts.some((text) => unstorableText.test(text))) throw invalid('a text is not well-formed Unicode');
  if (!numbers.every(Number.isFinite)) throw invalid('a time or a version is not a number');
  if (blobs.some(({ hash, bytes }) => hashOf(bytes) !== hash)) throw invalid('a blob does not match its hash');
}
