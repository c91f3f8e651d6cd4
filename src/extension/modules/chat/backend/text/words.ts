import { BLANKS } from './indentation';
import { diffSequences, type IndexRange } from './sequence-diff';

type LineRanges = [number, number][][];

const WORD = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\p{M}\p{N}_]){1,200}/u;
const PIECE = new RegExp(`${WORD.source}|[${BLANKS}]+|.`, 'gsu');

const MAX_HUNK_CHARACTERS = 20_000;
/** Below this share of text in common, highlights would be noise. */
const MIN_SHARED = 0.4;

/** Splits text into words, runs of blanks and single other characters. Scripts without spaces split by character. */
export function splitWords(text: string): string[] {
  return text.match(PIECE) ?? [];
}

/** The character ranges `[start, end)` to highlight in each line of one hunk; none if it is huge or wholly new. */
export function changedWords(
  removed: readonly string[],
  added: readonly string[],
): { removed: LineRanges; added: LineRanges } {
  const none = { removed: removed.map(() => []), added: added.map(() => []) };
  const [oldText, newText] = [removed.join('\n'), added.join('\n')];
  if (removed.length === 0 || added.length === 0 || oldText.length + newText.length > MAX_HUNK_CHARACTERS) return none;

  const [before, after] = [splitWords(oldText), splitWords(newText)];
  const changes = diffSequences(before, after);
  const lost = changes.flatMap((change) => before.slice(change.before.start, change.before.end)).join('');
  const shared = inkOf(oldText) - inkOf(lost);
  if (shared < MIN_SHARED * Math.min(inkOf(oldText), inkOf(newText))) return none;
  return {
    removed: rangesByLine(
      before,
      changes.map((change) => change.before),
    ),
    added: rangesByLine(
      after,
      changes.map((change) => change.after),
    ),
  };
}

function inkOf(text: string): number {
  return text.replace(/\s+/g, '').length;
}

function rangesByLine(words: readonly string[], changed: readonly IndexRange[]): LineRanges {
  const isChanged = new Uint8Array(words.length);
  for (const { start, end } of changed) isChanged.fill(1, start, end);

  let ranges: [number, number][] = [];
  const lines = [ranges];
  let line = '';
  for (const [index, word] of words.entries()) {
    if (word === '\n') {
      lines.push((ranges = []));
      line = '';
      continue;
    }
    if (isChanged[index]) {
      // Changed words with only blanks between them read better as one highlight.
      const last = ranges.at(-1);
      if (last && line.slice(last[1]).trim() === '') last[1] = line.length + word.length;
      else ranges.push([line.length, line.length + word.length]);
    }
    line += word;
  }
  return lines;
}
