/* The changes that span all the tables. Each runs inside one transaction. */
import { checkDeletion, checkPosition, checkValues, headAfter, positionedRecords } from '../append-rules';
import type { Append } from '../state-store';
import { storeDamaged } from '../store-errors';
import type { SqliteConnection } from './connection';
import { indexLongTail, unindexStream } from './search/indexing';
import { holdBlob, releaseBlobs, writeBlob } from './tables/blobs';
import { deleteHead, readHead, writeHead } from './tables/heads';
import { deleteRecords, lastPosition, writeRecord } from './tables/records';
import { deleteSnapshots, thinSnapshots, writeSnapshot } from './tables/snapshots';

/** Stores an append, or throws if the stream is not where its writer saw it. */
export function appendToStream(db: SqliteConnection, append: Append): void {
  const { id, blobs, snapshot } = append;
  checkValues(append);
  checkHead(db, append);
  const head = headAfter(append);
  for (const record of positionedRecords(append)) writeRecord(db, append, record);
  indexLongTail(db);
  for (const blob of blobs) {
    writeBlob(db, blob);
    holdBlob(db, id, blob.hash);
  }
  if (snapshot !== undefined) {
    writeSnapshot(db, id, { position: head.position, data: snapshot });
    thinSnapshots(db, id);
  }
  writeHead(db, head);
}

/** Removes a stream and all that only it holds. With `leavesTerms`, the search index is left for `purgeIndex`. */
export function deleteStream(db: SqliteConnection, id: string, expected?: number, { leavesTerms = false } = {}): void {
  if (expected !== undefined) checkDeletion(id, lastPosition(db, id), expected);
  if (!leavesTerms) unindexStream(db, id);
  releaseBlobs(db, id);
  deleteSnapshots(db, id);
  deleteRecords(db, id);
  deleteHead(db, id);
}

function checkHead(db: SqliteConnection, append: Append): void {
  const head = readHead(db, append.id);
  if ((head?.position ?? 0) !== lastPosition(db, append.id)) {
    throw storeDamaged(db.file, `the head of ${append.id} does not match its records`);
  }
  checkPosition(append, head);
}
