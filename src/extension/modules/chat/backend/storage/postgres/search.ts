/* An index on each text's terms finds the texts that may match. Counting a phrase in their terms says which do. */
import { crc32 } from 'node:zlib';
import { phrasesOf, type Clause } from '../search/query';
import { bm25, RANKED_MATCHES, searchInAsync, textsOf, type Scored, type SearchText } from '../search/ranking';
import { tokenizedTerms } from '../search/terms';
import type { Append, SearchHit, SearchOptions } from '../state-store';
import type { PostgresConnection } from './connection';
import { streamKey } from './schema';

/** A query's prefix is never shorter. */
const PREFIX_CHARACTERS = 3;
/** Each term has a space of its own on either side, so that two occurrences in a row do not overlap. */
const BETWEEN = '  ';

/** How to find a phrase: a text that has it has all of the `keys`, and `sought` in its terms. */
interface Probe {
  readonly keys: readonly number[];
  readonly sought: string;
}

/** Starts the statements that index an append's texts. */
export function indexTexts(db: PostgresConnection, append: Append): Promise<unknown>[] {
  return textsOf(append).map(({ stream, position, type, at, text }) => {
    const terms = tokenizedTerms(text).split(' ').filter(Boolean);
    const keys = new Set([...new Set(terms)].flatMap((term) => [keyOf(term), prefixKeyOf(term)]));
    return db.rows(
      `INSERT INTO ${db.schema}.texts VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7, $8)`,
      streamKey(stream),
      position,
      Buffer.from(type),
      at,
      terms.length,
      Buffer.from(text),
      ` ${terms.join(BETWEEN)} `,
      [...keys],
    );
  });
}

/** The records that match what a person typed, best first. */
export function searchTexts(db: PostgresConnection, query: string, options?: SearchOptions): Promise<SearchHit[]> {
  return searchInAsync(
    { matching: (clauses) => matching(db, clauses), texts: (ids) => texts(db, ids) },
    query,
    options,
  );
}

async function matching(db: PostgresConnection, clauses: readonly Clause[]): Promise<Scored[]> {
  const probes = clauses.map((clause) => phrasesOf(clause).map(probeFor));
  const all = probes.flat();
  // Each probe binds two values, in the order of `all`.
  const at = (probe: Probe): number => all.indexOf(probe) * 2;
  const has = (probe: Probe): string => `keys @> $${at(probe) + 1} AND strpos(terms, $${at(probe) + 2}) > 0`;
  const count = (probe: Probe): string => `cardinality(string_to_array(terms, $${at(probe) + 2})) - 1`;
  const from = `FROM ${db.schema}.texts`;
  const values = all.flatMap(({ keys, sought }) => [keys, sought]);
  const [rows, [totals]] = await Promise.all([
    db.rows<{ id: string; length: number; counts: number[] }>(
      `SELECT id, length, ARRAY[${all.map(count).join()}] AS counts ${from}
       WHERE ${probes.map((some) => `(${some.map(has).join(' OR ')})`).join(' AND ')}
       ORDER BY id DESC LIMIT ${RANKED_MATCHES}`,
      ...values,
    ),
    db.rows<{ texts: string; having: string[] }>(
      `SELECT count(*) AS texts, ARRAY[${all.map((probe) => `(SELECT count(*) ${from} WHERE ${has(probe)})`).join()}] AS having ${from}`,
      ...values,
    ),
  ]);
  return rows.map(({ id, length, counts }) => {
    const frequencies = counts.map((each, index) => ({ count: each, texts: Number(totals?.having[index]) }));
    return { id: Number(id), score: bm25(frequencies, length, Number(totals?.texts)) };
  });
}

async function texts(db: PostgresConnection, ids: readonly number[]): Promise<Map<number, SearchText>> {
  const rows = await db.rows<{ id: string; position: number; at: number } & Record<'owner' | 'type' | 'text', Buffer>>(
    `SELECT texts.id, streams.id AS owner, texts.position, type, at, text
     FROM ${db.schema}.texts JOIN ${db.schema}.streams USING (stream) WHERE texts.id = ANY ($1)`,
    ids,
  );
  return new Map(
    rows.map(({ id, owner, position, type, at, text }) => [
      Number(id),
      { stream: owner.toString(), position, type: type.toString(), at, text: text.toString() },
    ]),
  );
}

function probeFor(phrase: string): Probe {
  const isOpen = phrase.endsWith('*');
  const terms = (isOpen ? phrase.slice(0, -1) : phrase).split(' ');
  const keys = terms.map((term, index) => (isOpen && index === terms.length - 1 ? prefixKeyOf(term) : keyOf(term)));
  return { keys, sought: ` ${terms.join(BETWEEN)}${isOpen ? '' : ' '}` };
}

function keyOf(term: string): number {
  return crc32(term) | 0;
}

function prefixKeyOf(term: string): number {
  return keyOf(`${Array.from(term).slice(0, PREFIX_CHARACTERS).join('')}*`);
}
