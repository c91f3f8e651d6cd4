/* Prints the lines of a review. Each has a margin with its number and sign, so a file's text can't pass for anything else. */
import type { ReviewLine } from '../../extension/modules/chat/backend';
import { visibleCode } from '../../shared/visible';
import type { Printer, Style, TextSpan } from '../printer';

/** The rows `[start, end)` of a document. */
export interface RowRange {
  readonly start: number;
  readonly end: number;
}

const CONTEXT_LINES = 3;
/** With the sign, the margin is one tab wide, so that tabs line up as they do in the file. */
const NUMBER_WIDTH = 5;
/** More than this would run through a terminal's scrollback, so it is printed only on request. */
const MOST = { lines: 400, characters: 40_000 };
/** In a long line, this much of the unchanged text is kept on each side of a change. */
const KEPT_CHARACTERS = 60;
const LONG_LINE = 240;

const looks = {
  context: { sign: ' ', style: undefined },
  removed: { sign: '-', style: 'red' },
  added: { sign: '+', style: 'green' },
  note: { sign: '*', style: 'yellow' },
} as const;

/** These pieces, in order, with the unchanged lines around them. Those end at another change, which would look like theirs. */
export function withContext(lines: readonly ReviewLine[], pieces: readonly RowRange[]): ReviewLine[] {
  let taken = 0;
  const runs = pieces.flatMap((piece) => runsIn(lines, piece));
  return runs.flatMap(({ start, end }, index) => {
    let [from, to] = [start, end];
    const next = runs[index + 1]?.start ?? Infinity;
    while (from > Math.max(taken, start - CONTEXT_LINES) && lines[from - 1]?.kind === 'context') from--;
    while (to < Math.min(next, end + CONTEXT_LINES) && lines[to]?.kind === 'context') to++;
    const gap: ReviewLine[] = index > 0 && from > taken ? [{ kind: 'context', text: '…' }] : [];
    taken = to;
    return [...gap, ...lines.slice(from, to)];
  });
}

/** The runs of changed lines in a piece. A hunk that is a whole file, as with a new mode, may have many unchanged ones. */
function runsIn(lines: readonly ReviewLine[], piece: RowRange): RowRange[] {
  const runs: { start: number; end: number }[] = [];
  for (let row = piece.start; row < piece.end; row++) {
    if (lines[row]?.kind === 'context') continue;
    const last = runs.at(-1);
    if (last?.end === row) last.end++;
    else runs.push({ start: row, end: row + 1 });
  }
  return runs.length > 0 ? runs : [piece];
}

/** The line that stands for a hunk: its first added one, or else its first removed one. */
export function firstChangeIn(lines: readonly ReviewLine[]): ReviewLine | undefined {
  return lines.find(({ kind }) => kind === 'added') ?? lines.find(({ kind }) => kind === 'removed');
}

/** The number beside a line: a removed line's in the accepted text, and any other's in the staged text. */
export function numberOf({ newNumber, oldNumber }: ReviewLine): number | undefined {
  return newNumber ?? oldNumber;
}

/** Prints `lines`, and calls `after` below each. Gives the number of changed lines that it left out. */
export function printLines(
  printer: Printer,
  lines: readonly ReviewLine[],
  inFull: boolean,
  after?: (line: ReviewLine) => void,
): number {
  const width = lines.reduce((most, line) => Math.max(most, String(numberOf(line) ?? '').length), NUMBER_WIDTH);
  let characters = 0;
  for (const [index, line] of lines.entries()) {
    const spans = spansOf(line, inFull);
    characters += spans.reduce((sum, [, text]) => sum + text.length, 0);
    if (!inFull && (index >= MOST.lines || characters > MOST.characters))
      return lines.slice(index).filter(({ kind }) => kind !== 'context').length;
    const { sign, style } = looks[line.kind];
    printer.code(['dim', `${String(numberOf(line) ?? '').padStart(width)} `], [style, `${sign} `], ...spans);
    after?.(line);
  }
  return 0;
}

/** A line's text with its changed words marked. Of a long one, only what is near a change. */
function spansOf({ kind, text, words = [] }: ReviewLine, inFull: boolean): Exclude<TextSpan, string>[] {
  const { style } = looks[kind];
  const marked: Style[] = style ? [style, 'inverse'] : [];
  const isCut = !inFull && text.length > LONG_LINE && (kind === 'context' || words.length > 0);
  const unchanged = (from: number, to: number): Exclude<TextSpan, string>[] => {
    const head = from > 0 || kind === 'context' ? KEPT_CHARACTERS : 0;
    const tail = to < text.length ? KEPT_CHARACTERS : 0;
    const leftOut = to - from - head - tail;
    if (!isCut || leftOut < KEPT_CHARACTERS) return [[style, visibleCode(text.slice(from, to))]];
    return [
      [style, visibleCode(text.slice(from, from + head))],
      ['dim', `[${leftOut} unchanged characters]`],
      [style, visibleCode(text.slice(to - tail, to))],
    ];
  };
  return [
    ...words.flatMap(([from, to], index) => [
      ...unchanged(words[index - 1]?.[1] ?? 0, from),
      [marked, visibleCode(text.slice(from, to))] as const,
    ]),
    ...unchanged(words.at(-1)?.[1] ?? 0, text.length),
  ];
}
