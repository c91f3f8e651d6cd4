/*
 * The full-text index. Each function runs inside its caller's transaction.
 *
 * 1. `search_texts` holds each text once. `search_index` holds only where its terms occur.
 * 2. FTS4 needs a row's terms again to delete it, and reads them from `search_leaving`, which is empty otherwise.
 * 3. An id is never used twice, so a term that outlives its text can never lead to another.
 */
import type { SearchHit, SearchOptions, Snippet, StoredRecord } from '../../state-store';
import type { Connection } from '../connection';
import { indexedTerms } from './indexed-terms';
import { clausesOf } from './query';
import { bestFirst, exactness, rankedMatches } from './ranking';
import { snippetOf } from './snippet';

/** The statements that create the index. */
export const searchSchema = `
   CREATE TABLE search_texts (
     id INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT NOT NULL, position INTEGER NOT NULL, type TEXT NOT NULL,
     at INTEGER NOT NULL, characters INTEGER NOT NULL, text BLOB NOT NULL
   );
   CREATE INDEX search_texts_by_stream ON search_texts (stream);
   CREATE TABLE search_leaving (terms TEXT NOT NULL);
   CREATE VIRTUAL TABLE search_index USING fts4 (terms, content="search_leaving", matchinfo=fts3, order=desc);`;

/** How many texts past the limit are read, in case they match more exactly. */
const RUNNERS_UP = 80;
/** Rewriting an index of this many texts is too quick to put off. */
const SMALL_INDEX = 2000;

/** Indexes those of a stream's new records that have a text. */
export function indexRecords(db: Connection, stream: string, records: readonly StoredRecord[]): void {
  for (const { position, type, at, text } of records) {
    if (!text) continue;
    const bytes = Buffer.from(text);
    const id = db.number(
      'INSERT INTO search_texts VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id',
      ...[stream, position, type, at, text.length, bytes],
    );
    db.run('INSERT INTO search_index (docid, terms) VALUES (?, ?)', id, indexedTerms(bytes.toString()));
  }
}

/** Takes a stream out of the index. Its terms leave the file too if that costs little more; else at `purgeIndex`. */
export function unindexStream(db: Connection, stream: string): void {
  const ids = db.run('SELECT id FROM search_texts WHERE stream = ?', stream).map(([id]) => Number(id));
  if (ids.length === 0) return;
  for (const id of ids) {
    db.run('INSERT INTO search_leaving (rowid, terms) VALUES (?, ?)', id, indexedTerms(readText(db, id).text));
  }
  db.run('DELETE FROM search_index WHERE docid IN (SELECT rowid FROM search_leaving)');
  db.run('DELETE FROM search_leaving');
  db.run('DELETE FROM search_texts WHERE stream = ?', stream);
  const affordable = Math.max(SMALL_INDEX, ids.length);
  if (db.number('SELECT count(*) FROM (SELECT 1 FROM search_texts LIMIT ?)', affordable) < affordable) purgeIndex(db);
}

/** Rewrites the index without the terms of deleted texts, which FTS4 otherwise only marks as gone. */
export function purgeIndex(db: Connection): void {
  db.run("INSERT INTO search_index (search_index) VALUES ('optimize')");
}

/** The records that match what a person typed, best first. No query is an error. */
export function searchIndex(db: Connection, query: string, options: SearchOptions = {}): SearchHit[] {
  const { limit = 20, match = 'all', snippetCharacters = 160 } = options;
  const clauses = clausesOf(query, match);
  if (clauses.length === 0) return [];
  return rankedMatches(db, clauses, match)
    .slice(0, limit + RUNNERS_UP)
    .map(({ id, score }) => {
      const { text, record } = readText(db, id);
      return { id, score: score * exactness(text, clauses), text, record };
    })
    .sort(bestFirst)
    .slice(0, limit)
    .map(({ text, record }) => ({ ...record, ...snippetOf(text, clauses, snippetCharacters) }));
}

function readText(db: Connection, id: number): { text: string; record: Omit<SearchHit, keyof Snippet> } {
  const [row = []] = db.run('SELECT stream, position, type, at, text FROM search_texts WHERE id = ?', id);
  const [stream, position, type, at, bytes] = row as readonly [string, number, string, number, Uint8Array];
  return { text: Buffer.from(bytes).toString(), record: { stream, position, type, at } };
}
