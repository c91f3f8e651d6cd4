import { isPlain, signRunsOf, wordsOf, type Token } from './words';

/** Keeps a phrase from matching across two runs. No text gives this term. */
const GAP = ' \ue000 ';

/**
 * What the index holds for a text: the parts of its words in order; then, once each, the whole words of every
 * unbroken run that has an identifier in it, and every run of punctuation.
 */
export function indexedTerms(text: string): string {
  const parts: string[] = [];
  const runs = new Set<string>();
  for (const run of text.split(/\s+/)) {
    if (isPlain(run)) {
      parts.push(run);
      continue;
    }
    const words = wordsOf(run);
    for (const word of words) parts.push(joined(word.parts));
    if (words.some((word) => word.signed || word.parts.length > 1)) runs.add(joined(words));
  }
  for (const signs of signRunsOf(text)) runs.add(joined(signs));
  return [parts.join(' '), ...runs].join(GAP);
}

function joined(tokens: readonly Token[]): string {
  return tokens.map(({ term }) => term).join(' ');
}
