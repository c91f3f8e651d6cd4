import { bm25, RANKED_MATCHES, type Scored } from './ranking';

/** A text that has all of a query's clauses. */
export interface TalliedText {
  readonly id: number;
  /** How many terms it has. */
  readonly length: number;
  /** How often it has each phrase. */
  readonly counts: readonly number[];
}

/** What some of a store's texts have of a query. Phrases are in the order of the clauses, as `spelled` gives them. */
export interface Tally {
  readonly texts: number;
  /** How many of those texts have each phrase. */
  readonly textsByPhrase: readonly number[];
  /** At least the newest `RANKED_MATCHES`. */
  readonly matches: readonly TalliedText[];
}

/** The newest matches with their scores, given tallies that together count each of a store's texts once. */
export function scoresOf(tallies: readonly Tally[]): Scored[] {
  const total = (of: (tally: Tally) => number): number => tallies.reduce((sum, tally) => sum + of(tally), 0);
  const allTexts = total(({ texts }) => texts);
  return tallies
    .flatMap(({ matches }) => matches)
    .sort((a, b) => b.id - a.id)
    .slice(0, RANKED_MATCHES)
    .map(({ id, length, counts }) => {
      const phrases = counts.map((count, index) => ({ count, texts: total((each) => each.textsByPhrase[index] ?? 0) }));
      return { id, score: bm25(phrases, length, allTexts) };
    });
}
