/* Making a change in another version of a file, where a merge would only say that the two collide. */
import { encodeLossy } from './encoding';
import { diffSequences, itemsIn, sizeOf, unchangedRuns, type SequenceChange } from './sequence-diff';
import { joinPieces, linesOf, openText, type TextFile } from './text-file';

/**
 * `older` with the change that turned `from` into `to`. Its difference from `to` is then what is left of its difference
 * from `from`: a line that the change wrote is in both, and a line that it did not touch differs as it did.
 * Undefined unless all three are text in one encoding.
 */
export function carryChange(
  bytes: Record<'older' | 'from' | 'to', Uint8Array>,
  encoding?: string,
): Uint8Array | undefined {
  const [first, second, target] = [bytes.older, bytes.from, bytes.to].map((side) => openText(side, encoding));
  if (!first || !second || !target || [first, second].some(({ bom }) => bom !== target.bom)) return undefined;
  const [older, from, to] = [rawLines(first), rawLines(second), rawLines(target)];
  const edits = diffSequences(textsOf(from), textsOf(to));
  /** For each line of `from`, where it is in `to`, or -1. */
  const places = new Int32Array(from.length).fill(-1);
  for (const { before, after } of unchangedRuns(edits, from.length)) {
    for (let at = 0; at < sizeOf(before); at++) places[before.start + at] = after.start + at;
  }

  const dropped = new Set<number>();
  const broughtBack = new Map<number, RawLine[]>();
  for (const { before, after } of diffSequences(textsOf(older), textsOf(from))) {
    const left = [...places.subarray(after.start, after.end)].filter((place) => place >= 0);
    for (const place of left) dropped.add(place);
    const near = edits.filter((edit) => edit.before.start <= after.end && after.start <= edit.before.end);
    const surrounds = ({ before: span }: SequenceChange): boolean => span.start < after.start && after.end < span.end;
    if (sizeOf(after) > 0 ? left.length === 0 : near.some(surrounds)) continue;
    const rewritten = new Set(near.flatMap((edit) => textsOf(itemsIn(to, edit.after))));
    const previous = places.subarray(0, after.start).findLast((place) => place >= 0) ?? -1;
    const next = places[after.start] ?? to.length;
    const place = left[0] ?? (next >= 0 ? next : previous + 1);
    const lines = itemsIn(older, before).filter(({ text }) => !rewritten.has(text));
    broughtBack.set(place, [...(broughtBack.get(place) ?? []), ...lines]);
  }

  const lines = [...to, undefined].flatMap((line, at) => [
    ...(broughtBack.get(at) ?? []),
    ...(line && !dropped.has(at) ? [line] : []),
  ]);
  const newline = encodeLossy(to.find(({ ending }) => ending)?.ending ?? '\n', target.encoding);
  const pieces = lines.flatMap(({ whole, ending }, at) =>
    ending || at === lines.length - 1 ? [whole] : [whole, newline],
  );
  return joinPieces(pieces, target);
}

interface RawLine {
  /** Its bytes without the ending, as a Latin-1 string. */
  readonly text: string;
  readonly ending: string;
  readonly whole: Buffer;
}

function rawLines(file: TextFile): RawLine[] {
  return linesOf(file).map(({ start, textEnd, end, ending }) => ({
    text: file.bytes.toString('latin1', start, textEnd),
    ending,
    whole: file.bytes.subarray(start, end),
  }));
}

function textsOf(lines: readonly RawLine[]): string[] {
  return lines.map(({ text }) => text);
}
