/* The changes that span all the tables: appending, deleting, and giving room back. */
import { blobNamesIn } from '../../events/blob';
import { chainOf, storeBlobs } from '../blob-deltas';
import type { Append, StoreUsage } from '../state-store';
import { storeDamaged } from '../store-errors';
import { checkDeletion, checkPosition, checkValues, headAfter, positionedRecords } from '../store-rules';
import type { SqliteConnection } from './connection';
import { pageSize } from './page-file';
import { indexLongTail, purgeIndex, unindexStream } from './search-index';
import {
  blobLookup,
  deleteHead,
  holdBlob,
  lastPosition,
  readHead,
  recordColumns,
  recordOf,
  releaseBlobs,
  thinSnapshots,
  writeBlob,
  writeHead,
  writeRecord,
  writeSnapshot,
} from './tables';

const PAGES_PER_STEP = 128;
const UNHELD = 'FROM blobs WHERE NOT EXISTS (SELECT 1 FROM holdings WHERE hash = blobs.hash)';

/** Stores an append, or throws if the stream is not where its writer saw it. It runs inside a transaction. */
export function appendToStream(db: SqliteConnection, append: Append): void {
  const { id, blobs, snapshot } = append;
  checkValues(append);
  checkHead(db, append);
  const head = headAfter(append);
  for (const record of positionedRecords(append)) writeRecord(db, append, record);
  indexLongTail(db);
  const held = storeBlobs(blobs, blobLookup(db), (hash, stored) => writeBlob(db, hash, stored));
  for (const hash of held) holdBlob(db, id, hash);
  if (snapshot !== undefined) {
    writeSnapshot(db, id, { position: head.position, data: snapshot });
    thinSnapshots(db, id);
  }
  writeHead(db, head);
}

/**
 * Removes a stream and all that only it holds. It runs inside a transaction. With `leavesTerms`, the search index is
 * left for `purgeIndex`.
 */
export function deleteStream(db: SqliteConnection, id: string, expected?: number, { leavesTerms = false } = {}): void {
  if (expected !== undefined) checkDeletion(id, lastPosition(db, id), expected);
  if (!leavesTerms) unindexStream(db, id);
  releaseBlobs(db, id);
  db.run('DELETE FROM snapshots WHERE stream = ?', id);
  db.run('DELETE FROM records WHERE stream = ?', id);
  deleteHead(db, id);
}

function checkHead(db: SqliteConnection, append: Append): void {
  const head = readHead(db, append.id);
  if ((head?.position ?? 0) !== lastPosition(db, append.id)) {
    throw storeDamaged(db.file, `the head of ${append.id} does not match its records`);
  }
  checkPosition(append, head);
}

/** Shares the pages in use among the streams, in proportion to their data. */
export function measureUsage(db: SqliteConnection, { totalsOnly = false } = {}): StoreUsage {
  const [pages, free] = [db.number('PRAGMA page_count'), db.number('PRAGMA freelist_count')];
  const totals = { bytes: pages * pageSize, freeBytes: free * pageSize };
  if (totalsOnly) return { ...totals, shares: [] };
  const rows = db.run(
    `SELECT holders, sum(bytes) FROM (
       SELECT json_array(stream) AS holders, length(data) AS bytes FROM records
       UNION ALL SELECT json_array(stream), length(data) FROM snapshots
       UNION ALL SELECT (SELECT json_group_array(stream) FROM holdings WHERE hash = blobs.hash), length(bytes) FROM blobs
     ) GROUP BY holders`,
  );
  const fixed = 1 + db.number('SELECT count(*) FROM sqlite_schema WHERE rootpage > 0');
  const data = rows.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  const scale = ((pages - free - fixed) * pageSize) / Math.max(data, 1);
  return {
    ...totals,
    shares: rows.map(([holders, bytes]) => ({
      holders: JSON.parse(String(holders)) as string[],
      bytes: Math.round(Number(bytes) * scale),
    })),
  };
}

/**
 * Rewrites the store in place, through its redo log, without what was deleted. It runs outside any transaction.
 * `secure_delete` is not enough: when SQLite moves a row to another page, it can leave a copy in the old page's free room.
 */
export function shrink(db: SqliteConnection): void {
  purge(db);
  if (!shrinksInSteps(db)) db.script('PRAGMA auto_vacuum = INCREMENTAL');
  // The copy that VACUUM makes goes to the disk.
  db.script('PRAGMA temp_store = FILE');
  try {
    db.script('VACUUM');
  } finally {
    db.script('PRAGMA temp_store = MEMORY');
  }
  db.settle();
}

/** Like `shrink`, on a disk that has no room for a copy. Pages that are partly empty stay so. */
export function shrinkWithLittleRoom(db: SqliteConnection): void {
  if (!shrinksInSteps(db)) {
    shrink(db);
    return;
  }
  cutOffFreePages(db);
  withoutOverwriting(db, () => purge(db));
  cutOffFreePages(db);
}

/** Deletes a stream on a disk that is nearly full. Taking its texts out of the index would need room for a copy of them. */
export function deleteWithLittleRoom(db: SqliteConnection, id: string, expected?: number): void {
  withoutOverwriting(db, () => db.transaction(() => deleteStream(db, id, expected, { leavesTerms: true })));
}

/** Overwriting the pages that `work` frees would need their size in the redo log, so they are left for `cutOffFreePages`. */
function withoutOverwriting(db: SqliteConnection, work: () => void): void {
  db.script('PRAGMA secure_delete = FAST');
  try {
    work();
  } finally {
    if (db.isOpen) db.script('PRAGMA secure_delete = ON');
  }
}

/** Moves pages from the end of the file into free ones, a few in each commit, and shortens the file after each. */
export function cutOffFreePages(db: SqliteConnection): void {
  db.settle();
  if (!shrinksInSteps(db)) return;
  for (let free = db.number('PRAGMA freelist_count'); free > 0; free -= PAGES_PER_STEP) {
    db.script(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`);
  }
}

/** A store that was made without SQLite's map of pages gets it at its next VACUUM. */
function shrinksInSteps(db: SqliteConnection): boolean {
  return db.number('PRAGMA auto_vacuum') !== 0;
}

function purge(db: SqliteConnection): void {
  db.transaction(() => {
    if (reclaimBlobs(db)) db.run(`DELETE ${UNHELD}`);
    purgeIndex(db);
  });
}

/**
 * Gives each blob that no stream holds to the streams whose records name it, since damage may have lost only the
 * holding. False if a record is damaged, so that there is no telling what it names.
 */
export function reclaimBlobs(db: SqliteConnection): boolean {
  const unheld = new Set(db.run(`SELECT hash ${UNHELD}`).flat());
  if (unheld.size === 0) return true;
  for (const row of db.each(`SELECT ${recordColumns} FROM records`)) {
    const found = recordOf(row);
    if (!found) return false;
    for (const named of blobNamesIn(found.record.data).filter((hash) => unheld.has(hash))) {
      for (const hash of chainOf(named, blobLookup(db)).keys()) holdBlob(db, found.owner.id, hash);
    }
  }
  return true;
}
