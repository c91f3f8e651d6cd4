/* Finding a change far along a line, and keeping it within what the editor draws. */
import type { ReviewDocument, ReviewLine } from '../../backend';
import type { PlacedHunk } from './review-order';

type Range = readonly [start: number, end: number];

/** By default the editor draws no more than 10,000 characters of a line. */
const drawnColumns = 9000;
/** How much unchanged text stays on each side of a change in a line that is cut. */
const keptColumns = 100;
/** A change that starts within this many columns is seen without scrolling, even in a narrow editor. */
const nearColumns = 40;
/** Few editors are wider. */
const wideColumns = 160;
/** Going to a hunk must not scroll its first line away. */
const firstRows = 12;

function changesIn({ kind, words = [], invisible = [] }: ReviewLine): Range[] {
  return kind === 'context' ? [] : [...words, ...invisible].sort((a, b) => a[0] - b[0]);
}

/** Where the first change in a hunk's top lines is, if the editor may have to scroll sideways to show it. */
export function farChange({ lines }: ReviewDocument, hunk: PlacedHunk): { row: number; range: Range } | undefined {
  const changes = lines.slice(hunk.start, Math.min(hunk.end, hunk.start + firstRows)).flatMap((line, index) => {
    const [range] = changesIn(line);
    return range ? [{ row: hunk.start + index, range, isAdded: line.kind === 'added' }] : [];
  });
  const first = changes.find(({ isAdded }) => isAdded) ?? changes[0];
  return first && first.range[0] > nearColumns ? { row: first.row, range: first.range } : undefined;
}

/** Tells whether a hunk changes anything that is likely to lie past the editor's right edge. */
export function reachesFar({ lines }: ReviewDocument, { start, end }: PlacedHunk): boolean {
  const own = lines.slice(start, end);
  const isByWord = own.some(({ words }) => words?.length);
  const reachOf = (line: ReviewLine): number =>
    changesIn(line).at(-1)?.[1] ?? (line.kind === 'added' && !isByWord ? line.text.trimEnd().length : 0);
  return own.some((line) => reachOf(line) > wideColumns);
}

/** `review`, without the long unchanged stretches of any line whose changes the editor would not draw. */
export function withChangesDrawn(review: ReviewDocument): ReviewDocument {
  const isTooLong = (line: ReviewLine): boolean =>
    line.text.length > drawnColumns && changesIn(line).some(([, end]) => end > drawnColumns);
  return { ...review, lines: review.lines.map((line) => (isTooLong(line) ? cut(line) : line)) };
}

/** A line of a review. One that was shortened to be drawn keeps its `uncut` text, by which a comment finds it. */
export type DrawnLine = ReviewLine & { readonly uncut?: string };

function cut(line: ReviewLine): DrawnLine {
  const cuts: { end: number; saved: number }[] = [];
  let [text, copied, lastEnd] = ['', 0, 0];
  for (const [start, end] of changesIn(line)) {
    const [from, to] = [lastEnd + keptColumns, start - keptColumns];
    lastEnd = Math.max(lastEnd, end);
    if (to - from < keptColumns) continue;
    const gap = ` ⋯ ${(to - from).toLocaleString('en')} unchanged characters ⋯ `;
    text += line.text.slice(copied, from) + gap;
    copied = to;
    cuts.push({ end: to, saved: to - text.length });
  }
  const moved = (ranges?: readonly Range[]): Range[] | undefined =>
    ranges?.map(([start, end]) => {
      const saved = cuts.findLast((each) => each.end <= start)?.saved ?? 0;
      return [start - saved, end - saved];
    });
  return {
    ...line,
    uncut: line.text,
    text: text + line.text.slice(copied),
    words: moved(line.words),
    invisible: moved(line.invisible),
  };
}
