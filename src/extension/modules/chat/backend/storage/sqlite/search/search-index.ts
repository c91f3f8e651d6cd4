/* A search asks the index and scans the tail. Which of the two has a text makes no difference to its rank. */
import { phrasesOf, type Clause } from '../../search/query';
import { RANKED_MATCHES, searchIn, type Scored, type SearchText } from '../../search/ranking';
import { tallyByScan } from '../../search/scan';
import { scoresOf, type Tally } from '../../search/tally';
import type { SearchHit, SearchOptions } from '../../state-store';
import type { SqliteConnection, Row } from '../connection';
import { recordColumns, recordOf } from '../tables/records';
import { IN_TAIL, indexedTexts } from './indexing';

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
