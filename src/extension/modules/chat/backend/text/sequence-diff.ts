import { matchSequences } from './sequence-match';

/** The positions `[start, end)`. */
export interface IndexRange {
  readonly start: number;
  readonly end: number;
}

/** Items of one sequence, and the items that replace them in another. */
export interface SequenceChange {
  readonly before: IndexRange;
  readonly after: IndexRange;
}

/** The number of positions in a range. */
export function sizeOf(range: IndexRange): number {
  return range.end - range.start;
}

/** The items in a range. */
export function itemsIn<Item>(items: readonly Item[], range: IndexRange): Item[] {
  return items.slice(range.start, range.end);
}

/** Tells whether two sequences are equal. */
export function sameItems(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** What differs between two sequences: sorted, never touching, and the same in every process. */
export function diffSequences(before: readonly string[], after: readonly string[]): SequenceChange[] {
  return settle(diffGreedily(before, after), before, after);
}

/** Like `diffSequences`, but each item stays matched as early as it can be, even if that splits a change. */
export function diffGreedily(before: readonly string[], after: readonly string[]): SequenceChange[] {
  const changes: SequenceChange[] = [];
  let [from, to] = [0, 0];
  const reach = (beforeEnd: number, afterEnd: number): void => {
    if (beforeEnd > from || afterEnd > to) {
      changes.push({ before: { start: from, end: beforeEnd }, after: { start: to, end: afterEnd } });
    }
    from = beforeEnd + 1;
    to = afterEnd + 1;
  };
  matchSequences(before, after, reach);
  reach(before.length, after.length);
  return changes;
}

/** The stretches that `changes` leave alone: one before each change and one after the last, empty or not. */
export function unchangedRuns(changes: readonly SequenceChange[], beforeLength: number): SequenceChange[] {
  return Array.from({ length: changes.length + 1 }, (_, index) => {
    const previous = changes[index - 1];
    const before = { start: previous?.before.end ?? 0, end: changes[index]?.before.start ?? beforeLength };
    const start = previous?.after.end ?? 0;
    return { before, after: { start, end: start + sizeOf(before) } };
  });
}

/**
 * Among repeated items an insertion or a removal fits in several places. Joins it to a neighbouring change if it can
 * slide that far, and otherwise puts it last, so that one edit gives one change in one place.
 */
function settle(
  changes: readonly SequenceChange[],
  before: readonly string[],
  after: readonly string[],
): SequenceChange[] {
  const slide = (change: SequenceChange, step: 1 | -1, room: number): SequenceChange => {
    if (sizeOf(change.before) > 0 && sizeOf(change.after) > 0) return change;
    const [items, { start, end }] = sizeOf(change.before) > 0 ? [before, change.before] : [after, change.after];
    const edge = step === 1 ? 0 : -1;
    let by = 0;
    while (Math.abs(by) < room && items[start + edge + by] === items[end + edge + by]) by += step;
    return { before: shift(change.before, by), after: shift(change.after, by) };
  };

  const settled: SequenceChange[] = [];
  for (const [index, found] of changes.entries()) {
    let change = found;
    const previous = settled.at(-1);
    if (previous) {
      const raised = slide(change, -1, change.before.start - previous.before.end);
      if (raised.before.start === previous.before.end) {
        settled.pop();
        change = {
          before: { start: previous.before.start, end: raised.before.end },
          after: { start: previous.after.start, end: raised.after.end },
        };
      }
    }
    settled.push(slide(change, 1, (changes[index + 1]?.before.start ?? before.length) - change.before.end));
  }
  return settled;
}

function shift(range: IndexRange, by: number): IndexRange {
  return { start: range.start + by, end: range.end + by };
}
