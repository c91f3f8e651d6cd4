/* BM25, which FTS4 leaves to its caller. */
import type { Connection } from '../connection';
import { expressionOf, type Clause } from './query';
import { fold } from './words';

/** A row of `search_texts`, and how well it matches. */
export interface Scored {
  readonly id: number;
  readonly score: number;
}

/** Only the newest matches of an expression are ranked, so that a word which is everywhere costs no more than this. */
const RANKED_MATCHES = 2000;
/** BM25's usual `k1` and `b`. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const USUAL_CHARACTERS = 500;

/** The texts that have all of the clauses, or any, best first. */
export function rankedMatches(db: Connection, clauses: readonly Clause[], match: 'all' | 'any'): Scored[] {
  const expressions = clauses.map(expressionOf);
  const scores = new Map<number, number>();
  for (const expression of match === 'all' ? [expressions.join(' ')] : expressions) {
    const rows = db.each(
      `SELECT docid, characters, matchinfo(search_index, 'npx')
       FROM search_index CROSS JOIN search_texts ON id = docid
       WHERE search_index MATCH ? ORDER BY docid DESC LIMIT ${RANKED_MATCHES}`,
      expression,
    );
    for (const [id, characters, info] of rows) {
      scores.set(Number(id), (scores.get(Number(id)) ?? 0) + bm25(info as Uint8Array, Number(characters)));
    }
  }
  return Array.from(scores, ([id, score]) => ({ id, score })).sort(bestFirst);
}

/** From 1 to 3: how much more a text is worth for having the clauses just as they were typed, as whole words. */
export function exactness(text: string, clauses: readonly Clause[]): number {
  const folded = fold(text);
  const exact = clauses.filter(({ typed }) => {
    const literal = typed.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return new RegExp(`(?<![a-z0-9])${literal}(?![a-z0-9])`).test(folded);
  });
  return 1 + (2 * exact.length) / clauses.length;
}

/** Orders by score, and equals newest first. */
export function bestFirst(a: Scored, b: Scored): number {
  return b.score - a.score || b.id - a.id;
}

/** `info` holds the number of texts and of phrases; then for each phrase its count here, everywhere, and its texts. */
function bm25(info: Uint8Array, characters: number): number {
  const view = new DataView(info.buffer, info.byteOffset, info.byteLength);
  const at = (index: number): number => view.getUint32(index * 4, true);
  const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * characters) / USUAL_CHARACTERS);
  let score = 0;
  for (let phrase = 0; phrase < at(1); phrase++) {
    const [count, texts] = [at(2 + phrase * 3), at(4 + phrase * 3)];
    const rarity = Math.log(1 + (Math.max(at(0) - texts, 0) + 0.5) / (texts + 0.5));
    score += (rarity * count * (SATURATION + 1)) / (count + damping);
  }
  return score;
}
