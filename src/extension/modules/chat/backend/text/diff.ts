import type { LineChange, LineSpan } from '../model/line-change';
import { unitSize } from './encoding';
import { linesOf, openText, type LineBounds, type TextFile } from './lines';
import { diffSequences, sizeOf, type IndexRange } from './sequence-diff';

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

  const oldLines = linesOf(old);
  const newLines = linesOf(now);
  return diffSequences(rawLines(old, oldLines), rawLines(now, newLines)).map((change) => ({
    before: spanOf(old, oldLines, change.before),
    after: spanOf(now, newLines, change.after),
  }));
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
