/*
 * Keeps the full-text index. Each function runs inside its caller's transaction.
 *
 * 1. `search_index` holds where the terms occur in the records up to `search_progress.through`. The later ones are the
 *    tail, which a search scans. So an append seldom writes to the index, and is found all the same.
 * 2. FTS4 needs a row's terms again to delete it, and reads them from `search_leaving`, which is empty otherwise.
 * 3. A damaged record is passed over, so that it stops no other stream's appends or searches.
 */
import { indexedTerms } from '../../search/indexed-terms';
import type { SqliteConnection, Row } from '../connection';
import { recordColumns, recordOf } from '../tables/records';

/** So that no one append pays for merging a large part of the index. */
const MERGE_GRADUALLY = "INSERT INTO search_index (search_index) VALUES ('automerge=8')";

/** The statements that create the index. */
export const searchSchema = `
   CREATE TABLE search_progress (through INTEGER NOT NULL, texts INTEGER NOT NULL);
   INSERT INTO search_progress VALUES (0, 0);
   CREATE TABLE search_leaving (terms TEXT NOT NULL);
   CREATE VIRTUAL TABLE search_index USING fts4 (terms, content="search_leaving", order=desc);
   ${MERGE_GRADUALLY};`;

/** The condition on `records` that selects the tail. */
export const IN_TAIL = 'id > (SELECT through FROM search_progress)';

/** The tail stays under both of these. */
const TAIL_RECORDS = 256;
const TAIL_BYTES = 256 * 1024;
/** Rewriting an index of this many texts is too quick to put off. */
const SMALL_INDEX = 2000;

/** Indexes the tail if it has grown too long to scan. */
export function indexLongTail(db: SqliteConnection): void {
  const isLong = db.number(
    `SELECT count(*) >= ${TAIL_RECORDS} OR total(text_bytes) >= ${TAIL_BYTES} FROM records WHERE ${IN_TAIL}`,
  );
  if (!isLong) return;
  let added = 0;
  for (const [id, terms] of termsWhere(db, IN_TAIL)) {
    db.run('INSERT INTO search_index (docid, terms) VALUES (?, ?)', id, terms);
    added++;
  }
  db.run('UPDATE search_progress SET through = (SELECT max(id) FROM records), texts = texts + ?', added);
}

/** How many texts the index holds. */
export function indexedTexts(db: SqliteConnection): number {
  return db.number('SELECT texts FROM search_progress');
}

/** Takes a stream out of the index. Its terms leave the file too if that costs little more; else at `purgeIndex`. */
export function unindexStream(db: SqliteConnection, stream: string): void {
  let removed = 0;
  for (const [id, terms] of termsWhere(db, `stream = ? AND NOT ${IN_TAIL}`, stream)) {
    db.run('INSERT INTO search_leaving (rowid, terms) VALUES (?, ?)', id, terms);
    removed++;
  }
  if (removed === 0) return;
  db.run('DELETE FROM search_index WHERE docid IN (SELECT rowid FROM search_leaving)');
  db.run('DELETE FROM search_leaving');
  db.run('UPDATE search_progress SET texts = texts - ?', removed);
  if (indexedTexts(db) < Math.max(SMALL_INDEX, removed)) optimize(db);
}

/** Rewrites the index without the terms of deleted texts. */
export function purgeIndex(db: SqliteConnection): void {
  // A record's terms stay if it was damaged when it was deleted, or if the disk was full.
  if (db.number('SELECT 1 FROM search_index_docsize WHERE docid NOT IN (SELECT id FROM records) LIMIT 1')) {
    // It is rebuilt from `search_leaving`, which empties it.
    db.run("INSERT INTO search_index (search_index) VALUES ('rebuild')");
    db.run(MERGE_GRADUALLY);
    db.run('UPDATE search_progress SET through = 0, texts = 0');
    indexLongTail(db);
  }
  optimize(db);
}

/** Until this, FTS4 only marks a deleted text's terms as gone. */
function optimize(db: SqliteConnection): void {
  db.run("INSERT INTO search_index (search_index) VALUES ('optimize')");
}

function* termsWhere(db: SqliteConnection, condition: string, ...values: Row): Generator<[id: number, terms: string]> {
  const query = `SELECT id, ${recordColumns} FROM records WHERE text_bytes > 0 AND ${condition}`;
  for (const [id, ...row] of db.each(query, ...values)) {
    const found = recordOf(row);
    if (found) yield [Number(id), indexedTerms(found.text)];
  }
}
