/* A search for stores without an index. It gives the hits, the order and the snippets that SQLite's index gives. */
import { positionedRecords } from '../append-rules';
import type { Append, SearchHit, SearchOptions } from '../state-store';
import { tokenizedPhrase, tokenizedTerms } from './indexed-terms';
import { phrasesOf, type Clause } from './query';
import { RANKED_MATCHES, searchIn, type Scored, type SearchText } from './ranking';
import { scoresOf, type Tally } from './tally';

/** Cutting a text into terms is most of a scan's work, so a caller that keeps its texts pays for it once. */
const knownTerms = new WeakMap<SearchText, string>();

/** What a search should find of an append. */
export function textsOf(append: Append): SearchText[] {
  return positionedRecords(append).flatMap(({ position, type, at, text }) =>
    text ? [{ stream: append.id, position, type, at, text: Buffer.from(text).toString() }] : [],
  );
}

/** Searches all of a store's texts, which are given in the order that they were stored. */
export function scanTexts(texts: readonly SearchText[], query: string, options?: SearchOptions): SearchHit[] {
  const matching = (clauses: readonly Clause[]): Scored[] => scoresOf([tallyByScan([...texts.entries()], clauses)]);
  return searchIn({ matching, text: (id) => texts[id] }, query, options);
}

/** Counts the clauses' phrases in texts, which are given with their ids, oldest first. */
export function tallyByScan(texts: readonly (readonly [number, SearchText])[], clauses: readonly Clause[]): Tally {
  const terms = texts.map(([, text]) => termsOf(text));
  const byClause = clauses.map((clause) =>
    phrasesOf(clause).map((phrase) => {
      const sought = tokenizedPhrase(phrase);
      return terms.map((each) => countIn(each, sought));
    }),
  );
  const byPhrase = byClause.flat();
  const matches = [...texts.entries()]
    .filter(([index]) => byClause.every((phrases) => phrases.some((counts) => counts[index])))
    .slice(-RANKED_MATCHES)
    .map(([index, [id]]) => ({
      id,
      length: countIn(terms[index] ?? ' ', ' ') - 1,
      counts: byPhrase.map((counts) => counts[index] ?? 0),
    }));
  return { texts: texts.length, textsByPhrase: byPhrase.map((counts) => counts.filter(Boolean).length), matches };
}

function termsOf(text: SearchText): string {
  const terms = knownTerms.get(text) ?? tokenizedTerms(text.text);
  knownTerms.set(text, terms);
  return terms;
}

function countIn(terms: string, sought: string): number {
  let count = 0;
  for (let at = terms.indexOf(sought); at !== -1; at = terms.indexOf(sought, at + 1)) count++;
  return count;
}
