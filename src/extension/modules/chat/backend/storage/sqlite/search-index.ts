/*
 * Searches and keeps the full-text index. Each function runs inside its caller's transaction.
 *
 * 1. `search_index` holds where the terms occur in the records up to `search_progress.through`. The later ones are the
 *    tail, which a search scans. So an append seldom writes to the index, and is found all the same.
 * 2. FTS4 needs a row's terms again to delete it, and reads them from `search_leaving`, which is empty otherwise.
 * 3. A text has the same rank whether it is in the index or in the tail.
 * 4. A damaged record is passed over, so that it stops no other stream's appends or searches.
 */
import { phrasesOf, type Clause } from '../search/query';
import {
  RANKED_MATCHES,
  scoresOf,
  searchIn,
  tallyByScan,
  type Scored,
  type SearchText,
  type Tally,
} from '../search/ranking';
import { indexedTerms } from '../search/terms';
import type { SearchHit, SearchOptions } from '../state-store';
import type { Row, SqliteConnection } from './connection';
import { recordColumns, recordOf } from './tables';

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
const IN_TAIL = 'id > (SELECT through FROM search_progress)';

/** The tail stays under both of these. */
const TAIL_RECORDS = 256;
const TAIL_BYTES = 256 * 1024;
/** Rewriting an index of this many texts is too quick to put off. */
const SMALL_INDEX = 2000;

/** The tail as the last search read it, by id and checksum: after a deletion, an id in the tail can be another record's. */
const knownTails = new WeakMap<SqliteConnection, ReadonlyMap<string, SearchText>>();

/** The records that match what a person typed, best first. */
export function searchIndex(db: SqliteConnection, query: string, options?: SearchOptions): SearchHit[] {
  const tail = readTail(db);
  const matching = (clauses: readonly Clause[]): Scored[] =>
    scoresOf([tallyByIndex(db, clauses), tallyByScan(tail, clauses)]);
  return searchIn({ matching, text: (id) => readText(db, id) }, query, options);
}

function readTail(db: SqliteConnection): [id: number, text: SearchText][] {
  const [known, read] = [knownTails.get(db), new Map<string, SearchText>()];
  knownTails.set(db, read);
  return db.run(`SELECT id, checksum FROM records WHERE text_bytes > 0 AND ${IN_TAIL} ORDER BY id`).flatMap((row) => {
    const [id, key] = [Number(row[0]), row.join()];
    const text = known?.get(key) ?? readText(db, id);
    if (!text) return [];
    read.set(key, text);
    return [[id, text]];
  });
}

/** Undefined if the record is damaged or gone. */
function readText(db: SqliteConnection, id: number): SearchText | undefined {
  const [found] = db.run(`SELECT ${recordColumns} FROM records WHERE id = ?`, id).map(recordOf);
  if (!found) return undefined;
  const { position, type, at } = found.record;
  return { stream: found.owner.id, position, type, at, text: found.text };
}

function tallyByIndex(db: SqliteConnection, clauses: readonly Clause[]): Tally {
  const phrases = clauses.map(phrasesOf);
  const rows = db.run(
    `SELECT docid, matchinfo(search_index, 'ly') FROM search_index
     WHERE search_index MATCH ? ORDER BY docid DESC LIMIT ${RANKED_MATCHES}`,
    phrases.map((some) => `("${some.join('" OR "')}")`).join(' '),
  );
  const isCounted = phrases.flat().length === 1 && rows.length < RANKED_MATCHES;
  return {
    texts: indexedTexts(db),
    textsByPhrase: isCounted ? [rows.length] : phrases.flat().map((phrase) => textsWith(db, phrase)),
    matches: rows.map(([id, info]) => {
      const [length = 0, ...counts] = numbersIn(info);
      return { id: Number(id), length, counts };
    }),
  };
}

function textsWith(db: SqliteConnection, phrase: string): number {
  const query = "SELECT matchinfo(search_index, 'x') FROM search_index WHERE search_index MATCH ? LIMIT 1";
  // The phrase's count in that text, its count in all of them, and how many have it.
  return numbersIn(db.run(query, `"${phrase}"`)[0]?.[0])[2] ?? 0;
}

/** What `matchinfo` gives: https://sqlite.org/fts3.html#matchinfo */
function numbersIn(info: Row[number] | undefined): number[] {
  return info instanceof Uint8Array ? [...new Uint32Array(info.slice().buffer)] : [];
}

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
function indexedTexts(db: SqliteConnection): number {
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

/** Until this, FTS4 only marks a deleted text's terms as gone. FTS5 can erase them in place, but sql.js lacks it. */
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
