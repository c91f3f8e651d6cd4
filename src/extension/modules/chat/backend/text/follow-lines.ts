/* Finds the lines of one version of a text in another: forwards for a comment, and backwards for a line's origin. */
import { diffSequences, itemsIn, sameItems, sizeOf, type IndexRange, type SequenceChange } from './sequence-diff';
import { bestWindow } from './similarity';

type Lines = readonly string[];

/** Some lines in a later text. If they are not `intact`, this is what stands in their place, which may be nothing. */
export interface FollowedLines extends IndexRange {
  readonly intact: boolean;
}

/** Follows `range` of `before` through the `changes` that turn that into `after`. */
export function followLines(
  range: IndexRange,
  { before, after }: { readonly before: Lines; readonly after: Lines },
  changes: readonly SequenceChange[],
): FollowedLines {
  const wanted = itemsIn(before, range);
  const place = shiftRange(range, changes);
  if (wanted.length > 0 && sameItems(itemsIn(after, place), wanted)) return { ...place, intact: true };
  // Lines that were moved, or only indented, are among those that the changes add.
  const trimmed = (lines: Lines): string[] => lines.map((line) => line.trim());
  const isAdded = (start: number): boolean =>
    changes.some((change) => change.after.start < start + wanted.length && start < change.after.end);
  const found = hasWords(wanted.join('')) ? startsOf(trimmed(wanted), trimmed(after)).filter(isAdded) : [];
  const start = found.length === 1 ? found[0] : found.find((each) => each >= place.start && each < place.end);
  if (start !== undefined) return { start, end: start + wanted.length, intact: true };
  return { ...likeliestPart(place, wanted, after), intact: false };
}

/** Where `range` is after `changes`. An end that lies in a change goes to that end of what replaces it. */
export function shiftRange({ start, end }: IndexRange, changes: readonly SequenceChange[]): IndexRange {
  const shifted = (line: number, edge: keyof IndexRange): number => {
    const change = lastChangeFrom(changes, 'before', line);
    if (change && line < change.before.end) return change.after[edge];
    return line + (change ? change.after.end - change.before.end : 0) + Number(edge === 'end');
  };
  const first = shifted(start, 'start');
  return { start: first, end: end > start ? shifted(end - 1, 'end') : first };
}

/** Every line at which `wanted` starts in `lines`. */
export function startsOf(wanted: Lines, lines: Lines): number[] {
  return [...lines.keys()].filter((start) => wanted.every((line, index) => lines[start + index] === line));
}

/** One line of a block that was rewritten would otherwise spread over the whole block. */
function likeliestPart(place: IndexRange, wanted: Lines, after: Lines): IndexRange {
  if (sizeOf(place) <= 2 * wanted.length || wanted.length === 0) return place;
  const start = place.start + bestWindow(itemsIn(after, place), wanted.join('\n'), wanted.length);
  return { start, end: start + wanted.length };
}

/** One line of a version of a file. */
export interface FileLine {
  readonly lines: Lines;
  readonly index: number;
}

/** Many lines are followed between the same two versions, which are compared once. */
const comparisons = new WeakMap<Lines, WeakMap<Lines, readonly SequenceChange[]>>();

function changesBetween(earlier: Lines, later: Lines): readonly SequenceChange[] {
  const known = comparisons.get(earlier) ?? new WeakMap<Lines, readonly SequenceChange[]>();
  const changes = known.get(later) ?? (earlier === later ? [] : diffSequences(earlier, later));
  comparisons.set(earlier, known.set(later, changes));
  return changes;
}

/** The same line in an earlier version, if it stayed in its place. */
export function keptLine(line: FileLine, earlier: Lines | undefined): FileLine | undefined {
  if (!earlier) return undefined;
  const change = lastChangeFrom(changesBetween(earlier, line.lines), 'after', line.index);
  if (change && line.index < change.after.end) return undefined;
  return { lines: earlier, index: line.index + (change ? change.before.end - change.after.end : 0) };
}

/** The same line in an earlier version: where it stayed, or where it was cut from. Undefined if it is new, or a copy. */
export function earlierLine(line: FileLine, earlier: Lines | undefined): FileLine | undefined {
  return earlier && (keptLine(line, earlier) ?? cutFrom(line, earlier));
}

/** Tells whether a line says anything. A lone brace or an empty line can't be told from the next one. */
export function hasWords(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

/** How many neighbours on each side are compared to tell identical lines apart. */
const NEIGHBOURS = 20;

function cutFrom(line: FileLine, earlier: Lines): FileLine | undefined {
  const text = line.lines[line.index] ?? '';
  let best: FileLine | undefined;
  // A lone brace or an empty line that went here and came there has not moved.
  let mostShared = hasWords(text) ? -1 : 0;
  for (const { before } of changesBetween(earlier, line.lines)) {
    for (let index = before.start; index < before.end; index++) {
      if (earlier[index] !== text) continue;
      const candidate = { lines: earlier, index };
      const shared = sharedNeighbours(line, candidate, -1) + sharedNeighbours(line, candidate, 1);
      if (shared > mostShared) [best, mostShared] = [candidate, shared];
    }
  }
  return best;
}

function sharedNeighbours(a: FileLine, b: FileLine, direction: 1 | -1): number {
  for (let count = 0; count < NEIGHBOURS; count++) {
    const offset = (count + 1) * direction;
    const neighbour = a.lines[a.index + offset];
    if (neighbour === undefined || neighbour !== b.lines[b.index + offset]) return count;
  }
  return NEIGHBOURS;
}

/** The last change that starts at or before `line`, counted on that `side`. */
function lastChangeFrom(
  changes: readonly SequenceChange[],
  side: keyof SequenceChange,
  line: number,
): SequenceChange | undefined {
  let [low, high] = [0, changes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((changes[middle]?.[side].start ?? 0) <= line) low = middle + 1;
    else high = middle;
  }
  return changes[low - 1];
}
