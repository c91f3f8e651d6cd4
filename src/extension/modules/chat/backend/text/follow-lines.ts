/* Where some lines of one version of a text are in another. */
import { itemsIn, sameItems, sizeOf, type IndexRange, type SequenceChange } from './sequence-diff';
import { bestWindow } from './similarity';

/** Some lines in a later text. If they are not `intact`, this is what stands in their place, which may be nothing. */
export interface FollowedLines extends IndexRange {
  readonly intact: boolean;
}

/** Follows `range` of `before` through the `changes` that turn that into `after`. */
export function followLines(
  range: IndexRange,
  { before, after }: { readonly before: readonly string[]; readonly after: readonly string[] },
  changes: readonly SequenceChange[],
): FollowedLines {
  const wanted = itemsIn(before, range);
  const place = shiftRange(range, changes);
  if (wanted.length > 0 && sameItems(itemsIn(after, place), wanted)) return { ...place, intact: true };
  // Lines that were moved, or only indented, are among those that the changes add.
  const trimmed = (lines: readonly string[]): string[] => lines.map((line) => line.trim());
  const isAdded = (start: number): boolean =>
    changes.some((change) => change.after.start < start + wanted.length && start < change.after.end);
  const found = /[\p{L}\p{N}]/u.test(wanted.join('')) ? startsOf(trimmed(wanted), trimmed(after)).filter(isAdded) : [];
  const start = found.length === 1 ? found[0] : found.find((each) => each >= place.start && each < place.end);
  if (start !== undefined) return { start, end: start + wanted.length, intact: true };
  return { ...likeliestPart(place, wanted, after), intact: false };
}

/** Where `range` is after `changes`. An end that lies in a change goes to that end of what replaces it. */
export function shiftRange({ start, end }: IndexRange, changes: readonly SequenceChange[]): IndexRange {
  const shifted = (line: number, edge: keyof IndexRange): number => {
    const change = changes.findLast(({ before }) => before.start <= line);
    if (change && line < change.before.end) return change.after[edge];
    return line + (change ? change.after.end - change.before.end : 0) + Number(edge === 'end');
  };
  const first = shifted(start, 'start');
  return { start: first, end: end > start ? shifted(end - 1, 'end') : first };
}

/** Every line at which `wanted` starts in `lines`. */
export function startsOf(wanted: readonly string[], lines: readonly string[]): number[] {
  return [...lines.keys()].filter((start) => wanted.every((line, index) => lines[start + index] === line));
}

/** One line of a block that was rewritten would otherwise spread over the whole block. */
function likeliestPart(place: IndexRange, wanted: readonly string[], after: readonly string[]): IndexRange {
  if (sizeOf(place) <= 2 * wanted.length || wanted.length === 0) return place;
  const start = place.start + bestWindow(itemsIn(after, place), wanted.join('\n'), wanted.length);
  return { start, end: start + wanted.length };
}
