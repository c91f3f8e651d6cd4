/* How every back end orders and shows what it found: by BM25, and then by how exactly a text has what was typed. */
import type { Append, SearchHit, SearchOptions, Snippet } from '../state-store';
import { positionedRecords } from '../store-rules';
import { clausesOf, phrasesOf, type Clause } from './query';
import { snippetOf } from './snippet';
import { foldText, tokenizedPhrase, tokenizedTerms } from './terms';

/** A record's `text`, and what a hit says of that record. */
export interface SearchText extends Omit<SearchHit, keyof Snippet> {
  readonly text: string;
}

/** How well a text matches. A newer text has a greater id. */
export interface Scored {
  readonly id: number;
  readonly score: number;
}

/** The texts of one store. */
export interface TextSource {
  /** The newest `RANKED_MATCHES` texts that have all of the clauses, each with the sum of `bm25` over the phrases. */
  matching(clauses: readonly Clause[]): Iterable<Scored>;
  text(id: number): SearchText | undefined;
}

/** A `TextSource` whose calls are asynchronous. */
export interface AsyncTextSource {
  matching(clauses: readonly Clause[]): Promise<Iterable<Scored>>;
  texts(ids: readonly number[]): Promise<ReadonlyMap<number, SearchText>>;
}

/** How often a phrase occurs. */
export interface Frequency {
  /** In the text that is being scored. */
  readonly count: number;
  /** How many of the store's texts have it. */
  readonly texts: number;
}

/** Only the newest matches are ranked, so that a word which is everywhere costs no more than this. */
export const RANKED_MATCHES = 2000;
/** How many texts past the limit are read, in case they match more exactly. */
const RUNNERS_UP = 80;
/** BM25's usual `k1` and `b`. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const USUAL_TERMS = 100;

/** The records that match what a person typed, best first. No query is an error. */
export function searchIn(source: TextSource, query: string, options?: SearchOptions): SearchHit[] {
  const search = new Search(query, options);
  const shortlist = search.shortlist(search.requirements.map((clauses) => source.matching(clauses)));
  return search.hits(shortlist, (id) => source.text(id));
}

/** Like `searchIn`, for an asynchronous store. */
export async function searchInAsync(
  source: AsyncTextSource,
  query: string,
  options?: SearchOptions,
): Promise<SearchHit[]> {
  const search = new Search(query, options);
  const shortlist = search.shortlist(await Promise.all(search.requirements.map((clauses) => source.matching(clauses))));
  const texts = await source.texts(shortlist.map(({ id }) => id));
  return search.hits(shortlist, (id) => texts.get(id));
}

/** The score of a text of `length` terms, in a store of `allTexts`, for phrases of these frequencies. */
export function bm25(phrases: readonly Frequency[], length: number, allTexts: number): number {
  const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / USUAL_TERMS);
  return phrases.reduce((score, { count, texts }) => {
    const rarity = Math.log(1 + (Math.max(allTexts - texts, 0) + 0.5) / (texts + 0.5));
    return score + (rarity * count * (SATURATION + 1)) / (count + damping);
  }, 0);
}

/** The stages of one search, which `searchIn` and `searchInAsync` share. */
class Search {
  /** A hit has all the clauses of one of these. */
  readonly requirements: readonly (readonly Clause[])[];
  private readonly clauses: readonly Clause[];
  private readonly limit: number;
  private readonly snippetCharacters: number;

  constructor(query: string, { limit = 20, match = 'all', snippetCharacters = 160 }: SearchOptions = {}) {
    this.clauses = clausesOf(query, match);
    this.requirements = match === 'all' && this.clauses.length > 0 ? [this.clauses] : this.clauses.map((one) => [one]);
    this.limit = limit;
    this.snippetCharacters = snippetCharacters;
  }

  /** The texts that are worth reading, given the matches of each requirement. */
  shortlist(matches: readonly Iterable<Scored>[]): Scored[] {
    const scores = new Map<number, number>();
    for (const some of matches) for (const { id, score } of some) scores.set(id, (scores.get(id) ?? 0) + score);
    return Array.from(scores, ([id, score]) => ({ id, score }))
      .sort(bestFirst)
      .slice(0, this.limit + RUNNERS_UP);
  }

  hits(shortlist: readonly Scored[], textOf: (id: number) => SearchText | undefined): SearchHit[] {
    return shortlist
      .flatMap(({ id, score }) => {
        const found = textOf(id);
        return found ? [{ id, score: score * exactness(found.text, this.clauses), found }] : [];
      })
      .sort(bestFirst)
      .slice(0, this.limit)
      .map(({ found: { stream, position, type, at, text } }) => {
        return { stream, position, type, at, ...snippetOf(text, this.clauses, this.snippetCharacters) };
      });
  }
}

/** From 1 to 3: how much more a text is worth for having the clauses just as they were typed, as whole words. */
function exactness(text: string, clauses: readonly Clause[]): number {
  const folded = foldText(text);
  const exact = clauses.filter(({ typed }) => {
    const literal = typed.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return new RegExp(`(?<![a-z0-9])${literal}(?![a-z0-9])`).test(folded);
  });
  return 1 + (2 * exact.length) / clauses.length;
}

/** Orders by score, and equals newest first. */
function bestFirst(a: Scored, b: Scored): number {
  return b.score - a.score || b.id - a.id;
}

/** A text that has all of a query's clauses. */
export interface TalliedText {
  readonly id: number;
  /** How many terms it has. */
  readonly length: number;
  /** How often it has each phrase. */
  readonly counts: readonly number[];
}

/** How often a query's phrases occur in some of a store's texts. Phrases are in the order of the clauses, as `phrasesOf` gives them. */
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

/** Cutting a text into terms is most of a scan's work, so a caller that keeps its texts pays for it once. */
const knownTerms = new WeakMap<SearchText, string>();

/** What a search should find of an append. */
export function textsOf(append: Append): SearchText[] {
  return positionedRecords(append).flatMap(({ position, type, at, text }) =>
    text ? [{ stream: append.id, position, type, at, text: Buffer.from(text).toString() }] : [],
  );
}

/** The search of a store without an index. It needs all texts, oldest first, and gives what SQLite's index gives. */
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
