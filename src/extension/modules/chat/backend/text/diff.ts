/* What a review shows of a change: the lines that differ, and the words that differ within them. */
import type { LineChange, LineSpan } from '../events/files';
import { differingParts } from './differing-parts';
import { unitSize } from './encoding';
import { BLANKS } from './indentation';
import { diffSequences, sizeOf, type IndexRange, type SequenceChange } from './sequence-diff';
import { endingsIn, linesOf, openText, type LineBounds, type TextFile } from './text-file';

type LineRanges = [number, number][][];

const WORD = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\p{M}\p{N}_]){1,200}/u;
const PIECE = new RegExp(`${WORD.source}|[${BLANKS}]+|.`, 'gsu');

const MAX_HUNK_CHARACTERS = 20_000;
/** With less in common than this, a change is near enough to the start of its line to be seen. */
const MIN_LONG_LINE = 80;
/** Below this share of text in common, highlights would be noise. */
const MIN_SHARED = 0.4;

/**
 * The lines whose bytes differ, sorted and never touching; undefined if either file is binary, or if they differ in BOM
 * or code unit. An empty file can be compared with any text: the one change then spans the other file, BOM included.
 */
export function diffLines(before: Uint8Array, after: Uint8Array, encoding?: string): LineChange[] | undefined {
  const old = openText(before, encoding);
  const now = openText(after, encoding);
  if (!old || !now) return undefined;
  if ((before.length === 0) !== (after.length === 0)) return [{ before: wholeSpan(old), after: wholeSpan(now) }];
  if (!comparable(old, now)) return undefined;

  if (unitSize(old.encoding) === 2) return changedLines(old, now);
  const [inOld, inNew] = [new PartPlacer(old), new PartPlacer(now)];
  return differingParts(old.body, now.body).flatMap((part) => {
    const [before, after] = [inOld.next(part.before), inNew.next(part.after)];
    return changedLines(before.file, after.file).map((change) => ({
      before: before.place(change.before),
      after: after.place(change.after),
    }));
  });
}

function changedLines(old: TextFile, now: TextFile): LineChange[] {
  const oldLines = linesOf(old);
  const newLines = linesOf(now);
  return diffSequences(rawLines(old, oldLines), rawLines(now, newLines)).map((change) => ({
    before: spanOf(old, oldLines, change.before),
    after: spanOf(now, newLines, change.after),
  }));
}

/** Cuts parts out of a file's body, in order, and says where in the file their spans lie. */
class PartPlacer {
  private counted = { bytes: 0, lines: 0 };

  constructor(private readonly file: TextFile) {}

  next({ start, end }: IndexRange): { file: TextFile; place: (span: LineSpan) => LineSpan } {
    const { bytes, body } = this.file;
    const line = this.counted.lines + endingsIn(body.subarray(this.counted.bytes, start));
    this.counted = { bytes: start, lines: line };
    const [part, offset] = [body.subarray(start, end), bytes.length - body.length + start];
    return {
      file: { ...this.file, bytes: part, body: part },
      place: (span) => ({ ...span, start: offset + span.start, end: offset + span.end, line: line + span.line }),
    };
  }
}

function comparable(a: TextFile, b: TextFile): boolean {
  const bothNarrow = unitSize(a.encoding) === 1 && unitSize(b.encoding) === 1;
  return a.bom === b.bom && (bothNarrow || a.encoding === b.encoding);
}

function rawLines(file: TextFile, lines: readonly LineBounds[]): string[] {
  const raw = file.bytes.toString('latin1');
  return lines.map(({ start, end }) => raw.slice(start, end));
}

function spanOf(file: TextFile, lines: readonly LineBounds[], range: IndexRange): LineSpan {
  const offset = (line: number): number => lines[line]?.start ?? file.bytes.length;
  return { start: offset(range.start), end: offset(range.end), line: range.start, lines: sizeOf(range) };
}

function wholeSpan(file: TextFile): LineSpan {
  return { start: 0, end: file.bytes.length, line: 0, lines: linesOf(file).length };
}

/** Splits text into words, runs of blanks and single other characters. Scripts without spaces split by character. */
export function splitWords(text: string): string[] {
  return text.match(PIECE) ?? [];
}

/** The character ranges `[start, end)` to highlight in each line of one hunk; none if it is wholly new. */
export function changedWords(
  removed: readonly string[],
  added: readonly string[],
): { removed: LineRanges; added: LineRanges } {
  const none = { removed: removed.map(() => []), added: added.map(() => []) };
  const [oldText, newText] = [removed.join('\n'), added.join('\n')];
  if (removed.length === 0 || added.length === 0) return none;
  if (oldText.length + newText.length > MAX_HUNK_CHARACTERS)
    return { removed: changedMiddles(removed, added), added: changedMiddles(added, removed) };

  const [before, after] = [splitWords(oldText), splitWords(newText)];
  const changes = diffSequences(before, after);
  const lost = changes.flatMap((change) => before.slice(change.before.start, change.before.end)).join('');
  const shared = nonBlankLength(oldText) - nonBlankLength(lost);
  if (shared < MIN_SHARED * Math.min(nonBlankLength(oldText), nonBlankLength(newText))) return none;
  return { removed: rangesByLine(before, changes, 'before'), added: rangesByLine(after, changes, 'after') };
}

/** A hunk too large to compare by word has each long line compared with its counterpart, from both ends. */
function changedMiddles(lines: readonly string[], others: readonly string[]): LineRanges {
  return lines.map((line, index) => {
    const other = others[index] ?? '';
    const most = Math.min(line.length, other.length);
    let [start, tail] = [0, 0];
    while (start < most && line[start] === other[start]) start++;
    while (start + tail < most && line.at(-1 - tail) === other.at(-1 - tail)) tail++;
    const isWorthIt = start + tail >= MIN_LONG_LINE && start + tail < line.length;
    return isWorthIt ? [[start, line.length - tail]] : [];
  });
}

function nonBlankLength(text: string): number {
  return text.replace(/\s+/g, '').length;
}

function rangesByLine(
  words: readonly string[],
  changes: readonly SequenceChange[],
  side: keyof SequenceChange,
): LineRanges {
  const isChanged = new Uint8Array(words.length);
  for (const change of changes) isChanged.fill(1, change[side].start, change[side].end);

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
