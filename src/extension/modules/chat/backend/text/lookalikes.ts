/* Characters that models write as the ASCII one that they look like, often without being able to do otherwise. */
import { splitWords } from './diff';
import { diffSequences, sizeOf, unchangedRuns } from './sequence-diff';

/** Each stands for one character, so a position in the plain text is the same position in the file. */
const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [/[\u2018-\u201b\u02bc\u2032]/g, "'"],
  [/[\u201c-\u201f\u2033]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u2000-\u200a\u202f\u205f]/g, ' '],
];

/** `text` with ASCII for its curly quotes, dashes and thin spaces, but for those that `quote` spells out. */
export function plainLookalikes(text: string, quote = ''): string {
  const spelled = new Set(quote);
  return LOOKALIKES.reduce(
    (plain, [fancy, ascii]) => plain.replace(fancy, (each) => (spelled.has(each) ? each : ascii)),
    text,
  );
}

/** `fresh`, which replaces `actual`, with the file's own characters wherever it kept those of `plain`. */
export function restoreLookalikes(actual: string, plain: string, fresh: string): string {
  const [old, words] = [splitWords(plain), splitWords(fresh)];
  let position = 0;
  const own = old.map((word) => actual.slice(position, (position += word.length)));
  for (const { before, after } of unchangedRuns(diffSequences(old, words), old.length)) {
    for (let at = 0; at < sizeOf(after); at++) words[after.start + at] = own[before.start + at] ?? '';
  }
  return words.join('');
}
