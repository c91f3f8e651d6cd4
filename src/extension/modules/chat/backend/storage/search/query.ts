/* What people type, as phrases of terms. Nothing that they type is FTS4 syntax. */
import { foldText, isUnspaced, signRunsOf, wordsOf, type Token, type Word } from './terms';

/** Terms that follow one another. With `prefix`, the last may go on. */
export interface Phrase {
  readonly terms: readonly string[];
  readonly prefix: boolean;
}

/** One thing that was asked for. A text has it if it has any of the phrases. */
export interface Clause {
  readonly phrases: readonly Phrase[];
  /** As it was typed, punctuation included, but folded. */
  readonly typed: string;
}

const MOST_CLAUSES = 32;
const MOST_TERMS = 32;
const QUERY_CHARACTERS = 4000;
/** A shorter start of a word would match too much to mean anything. */
const OPEN_ENDED = /[\p{L}\p{M}]{3}$/u;

/** The clauses of a query: what stands in double quotes, and each run between spaces. Punctuation counts only alone. */
export function clausesOf(query: string, match: 'all' | 'any'): Clause[] {
  const text = query.slice(0, QUERY_CHARACTERS);
  const ofWords = [...text.matchAll(/["“]([^"”]+)["”]|\S+/g)].flatMap(({ 0: run, 1: quoted }) => {
    if (quoted !== undefined) return wordClause(quoted, true);
    return (match === 'any' ? piecesOf(run) : [run]).flatMap((piece) => wordClause(piece, false));
  });
  const clauses = ofWords.length > 0 ? ofWords : signRunsOf(text).map((signs) => signClause(text, signs));
  return [...new Map(clauses.map((clause) => [phrasesOf(clause).join(), clause])).values()].slice(0, MOST_CLAUSES);
}

/** A clause's different phrases, each as its terms between spaces, with a `*` after a prefix. */
export function phrasesOf({ phrases }: Clause): string[] {
  return [...new Set(phrases.map(({ terms, prefix }) => `${terms.join(' ')}${prefix ? '*' : ''}`))];
}

function wordClause(text: string, exact: boolean): Clause[] {
  const words = wordsOf(text);
  if (words.length === 0) return [];
  const parts = words.flatMap((word): readonly Token[] => word.parts);
  // Parts have no signs, so by them `C++` would find `C`.
  const spellings = words.some((word) => word.signed) ? [words] : [words, parts];
  return [{ phrases: spellings.map((tokens) => phraseOf(tokens, exact)), typed: foldText(text) }];
}

function signClause(text: string, signs: readonly Token[]): Clause {
  return { phrases: [phraseOf(signs, true)], typed: foldText(textOf(text, signs)) };
}

function phraseOf(tokens: readonly Token[], exact: boolean): Phrase {
  const terms = tokens.slice(0, MOST_TERMS).map(({ term }) => term);
  return { terms, prefix: !exact && OPEN_ENDED.test(terms.at(-1) ?? '') };
}

/** A sentence without spaces is asked for by its pairs of characters, since nothing says where its words are. */
function piecesOf(run: string): string[] {
  const words = wordsOf(run);
  if (words.length < 2 || !words.some(({ term }) => isUnspaced(term))) return [run];
  const pieceAt = (word: Word, next?: Word): Word[][] => {
    if (!isUnspaced(word.term)) return [[word]];
    return next && isUnspaced(next.term) ? [[word, next]] : [];
  };
  return words.flatMap((word, index) => pieceAt(word, words[index + 1])).map((piece) => textOf(run, piece));
}

function textOf(text: string, tokens: readonly Token[]): string {
  return text.slice(tokens[0]?.start, tokens.at(-1)?.end);
}
