import type { Snippet } from '../state-store';
import { phrasesOf, type Clause, type Phrase } from './query';
import { signRunsOf, tokenizedPhrase, tokenizedTerms, wordsOf, type Token, type Word } from './terms';

interface Match {
  readonly clause: Clause;
  readonly start: number;
  readonly end: number;
}

/** The share of a snippet that comes before its first match. */
const LEAD_SHARE = 0.25;
const MOST_MATCHES = 100;
/** Finding where a word is costs far more than finding that it is there, so a long text is taken in sections. */
const SECTION_CHARACTERS = 50_000;
/** Any run of spaces and control characters but a single plain space. */
const UNTIDY_SPACE = /(?! [^\s\p{Cc}])[\s\p{Cc}]+/gu;

/** About `length` characters of a text, from where it has the most of the clauses. */
export function snippetOf(original: string, clauses: readonly Clause[], length: number): Snippet {
  const text = original.replace(UNTIDY_SPACE, ' ').trim();
  const matches = text.length > SECTION_CHARACTERS ? firstMatchesIn(text, clauses) : matchesIn(text, clauses);
  const lead = Math.floor(length * LEAD_SHARE);
  const first = densest(matches, length - lead)?.start ?? 0;
  const start = wholeCharacter(text, Math.max(0, Math.min(first - lead, text.length - length)));
  const end = wholeCharacter(text, Math.min(text.length, start + length));
  const opening = start > 0 ? '…' : '';

  const highlights: [number, number][] = [];
  for (const match of matches.filter((each) => each.start >= start && each.start < end)) {
    const [from, to] = [match.start - start + opening.length, Math.min(match.end, end) - start + opening.length];
    const last = highlights.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else highlights.push([from, to]);
  }
  return { snippet: `${opening}${text.slice(start, end)}${end < text.length ? '…' : ''}`, highlights };
}

/** The matches in the first section that has any. Sections overlap by a tenth, so that no phrase is cut in two. */
function firstMatchesIn(text: string, clauses: readonly Clause[]): Match[] {
  const sought = clauses.flatMap(phrasesOf).map(tokenizedPhrase);
  for (let from = 0; from < text.length; from += SECTION_CHARACTERS * 0.9) {
    const section = text.slice(from, from + SECTION_CHARACTERS);
    const terms = tokenizedTerms(section);
    if (!sought.some((phrase) => terms.includes(phrase))) continue;
    return matchesIn(section, clauses).map(({ clause, start, end }) => ({
      clause,
      start: from + start,
      end: from + end,
    }));
  }
  return [];
}

function matchesIn(text: string, clauses: readonly Clause[]): Match[] {
  const words = wordsOf(text);
  const spellings = words.some(isCompound) ? [words, words.flatMap(({ parts }) => parts)] : [words];
  const among = (sequences: readonly (readonly Token[])[]): Match[] =>
    clauses.flatMap((clause) =>
      clause.phrases
        .flatMap((phrase) => sequences.flatMap((tokens) => occurrences(tokens, phrase)).slice(0, MOST_MATCHES))
        .map((range) => ({ clause, ...range })),
    );
  const ofWords = among(spellings);
  return (ofWords.length > 0 ? ofWords : among(signRunsOf(text))).sort((a, b) => a.start - b.start);
}

function isCompound({ term, start, end, parts: [first] }: Word): boolean {
  return first?.term !== term || first.start !== start || first.end !== end;
}

function occurrences(tokens: readonly Token[], { terms, prefix }: Phrase): { start: number; end: number }[] {
  const fits = (offset: number, token?: Token): boolean => {
    const term = terms[offset];
    if (term === undefined || !token) return false;
    return prefix && offset === terms.length - 1 ? token.term.startsWith(term) : token.term === term;
  };
  const found: { start: number; end: number }[] = [];
  tokens.forEach(({ start, end }, index) => {
    let length = 0;
    while (fits(length, tokens[index + length])) length++;
    if (length === terms.length) found.push({ start, end: tokens[index + length - 1]?.end ?? end });
  });
  return found;
}

/** The first match that has the most different clauses within `reach` of it. */
function densest(matches: readonly Match[], reach: number): Match | undefined {
  const variety = matches.map(({ start }) => {
    const near = matches.filter((other) => other.start >= start && other.end <= start + reach);
    return new Set(near.map(({ clause }) => clause)).size;
  });
  return matches[variety.indexOf(Math.max(...variety))];
}

/** Moves an offset out of the middle of a surrogate pair. */
function wholeCharacter(text: string, offset: number): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}
