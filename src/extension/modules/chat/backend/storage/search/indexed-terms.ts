import { signTermsOf, splitAtUnplain, wordsOf, type Token } from './words';

/** Keeps a phrase from matching across two sequences. No text gives this term. */
const GAP = ' \ue000 ';

/**
 * What the index holds for a text: its words in their parts and, if that differs, again whole, so that a phrase matches
 * however it spells an identifier; then every run of punctuation, once each.
 */
export function indexedTerms(text: string): string {
  let parts = '';
  let wholes = '';
  for (const [index, piece] of splitAtUnplain(text).entries()) {
    const words = index % 2 === 0 ? undefined : wordsOf(piece);
    parts += words ? joined(words.flatMap((word) => word.parts)) : piece;
    wholes += words ? joined(words) : piece;
  }
  const signs = signTermsOf(text).map((terms) => terms.join(' '));
  return [...(parts === wholes ? [parts] : [parts, wholes]), ...signs].join(GAP);
}

/** A text's indexed terms as FTS4's tokenizer leaves them, with one space before and after each. */
export function tokenizedTerms(text: string): string {
  return ` ${indexedTerms(text)} `
    .replace(/[^a-zA-Z0-9\u0080-\uffff]+/g, ' ')
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

/** What to look for in `tokenizedTerms` to find a phrase that `spelled` gave. */
export function tokenizedPhrase(phrase: string): string {
  return phrase.endsWith('*') ? ` ${phrase.slice(0, -1)}` : ` ${phrase} `;
}

function joined(tokens: readonly Token[]): string {
  return tokens.map(({ term }) => term).join(' ');
}
