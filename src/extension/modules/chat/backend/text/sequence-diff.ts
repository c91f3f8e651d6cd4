/*
 * Finds what two sequences have in common, in bounded work. The bounds count steps and never read a clock, because
 * separate processes must get the same answer. Myers' algorithm gives the best match when the sequences are close;
 * otherwise they are cut at items that occur once in each, and what is still too far apart is matched in windows.
 */
import { diffArrays } from 'diff';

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

const MAX_EDITS = 600;
/** Myers' algorithm may compare every item once for each edit. */
const MAX_COMPARISONS = 50_000_000;
/** A search for `n` edits takes about `n²` steps. */
const MAX_STEPS = 8_000_000;
const WINDOW = 128;

type Pair = readonly [before: number, after: number];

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

/** Calls `onMatch` with the two positions of each common item, in order. */
function matchSequences(
  before: readonly string[],
  after: readonly string[],
  onMatch: (before: number, after: number) => void,
): void {
  const ids = new Map<string, number>();
  for (const item of before) if (!ids.has(item)) ids.set(item, ids.size);
  const beforeIds = before.map((item) => ids.get(item) ?? -1);
  const afterIds = after.map((item) => ids.get(item) ?? -1);

  // An item that only one side holds can't match, so it need not count as an edit.
  const inAfter = new Set(afterIds);
  const beforeAt = positionsWhere(beforeIds, (id) => inAfter.has(id));
  const afterAt = positionsWhere(afterIds, (id) => id !== -1);
  new Matcher(
    beforeAt.map((at) => beforeIds[at] ?? -1),
    afterAt.map((at) => afterIds[at] ?? -1),
    (a, b) => onMatch(beforeAt[a] ?? 0, afterAt[b] ?? 0),
  ).run();
}

class Matcher {
  private steps = MAX_STEPS;
  /** Everything before these two positions is decided. */
  private a = 0;
  private b = 0;

  constructor(
    private readonly before: number[],
    private readonly after: number[],
    private readonly onMatch: (before: number, after: number) => void,
  ) {}

  run(): void {
    if (this.matchExactly(this.before.length, this.after.length)) return;
    for (const [a, b] of longestRising(uniquePairs(this.before, this.after))) {
      this.matchUpTo(a, b);
      this.match(a, b);
    }
    this.matchUpTo(this.before.length, this.after.length);
  }

  private match(a: number, b: number): void {
    this.onMatch(a, b);
    this.a = a + 1;
    this.b = b + 1;
  }

  private matchUpTo(endA: number, endB: number): void {
    this.matchEqualStart(endA, endB);
    let tail = 0;
    const room = Math.min(endA - this.a, endB - this.b);
    while (tail < room && this.before[endA - tail - 1] === this.after[endB - tail - 1]) tail++;
    if (!this.matchExactly(endA - tail, endB - tail)) this.matchInWindows(endA - tail, endB - tail);
    for (; tail > 0; tail--) this.match(endA - tail, endB - tail);
  }

  private matchEqualStart(endA: number, endB: number): void {
    while (this.a < endA && this.b < endB && this.before[this.a] === this.after[this.b]) this.match(this.a, this.b);
  }

  private matchExactly(endA: number, endB: number): boolean {
    const pairs = this.search(endA, endB);
    for (const [a, b] of pairs ?? []) this.match(a, b);
    return pairs !== undefined;
  }

  private matchInWindows(endA: number, endB: number): void {
    while (this.a < endA && this.b < endB) {
      const pairs = this.search(Math.min(endA, this.a + WINDOW), Math.min(endB, this.b + WINDOW));
      if (!pairs) return;
      if (pairs.length === 0) [this.a, this.b] = [this.a + WINDOW, this.b + WINDOW];
      // The later matches are bent by the window's edge.
      for (const [a, b] of pairs.slice(0, Math.ceil(pairs.length / 2))) this.match(a, b);
      this.matchEqualStart(endA, endB);
    }
  }

  private search(endA: number, endB: number): Pair[] | undefined {
    let { a, b } = this;
    if (a >= endA || b >= endB) return [];
    if (this.steps <= 0) return undefined;
    const length = endA - a + (endB - b);
    const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_COMPARISONS / length));
    const parts = diffArrays(this.before.slice(a, endA), this.after.slice(b, endB), { maxEditLength });
    const pairs: Pair[] = [];
    for (const { added, removed, count } of parts ?? []) {
      if (added) b += count;
      else if (removed) a += count;
      else for (let left = count; left > 0; left--) pairs.push([a++, b++]);
    }
    this.steps -= Math.min(maxEditLength, length - 2 * pairs.length) ** 2;
    return parts && pairs;
  }
}

function positionsWhere(ids: readonly number[], test: (id: number) => boolean): number[] {
  const positions: number[] = [];
  ids.forEach((id, at) => test(id) && positions.push(at));
  return positions;
}

/** The positions of the items that occur exactly once on each side, in the order of `before`. */
function uniquePairs(before: readonly number[], after: readonly number[]): Pair[] {
  const inAfter = solePositions(after);
  return [...solePositions(before)].flatMap(([id, a]): Pair[] => {
    const b = inAfter.get(id) ?? -1;
    return a === -1 || b === -1 ? [] : [[a, b]];
  });
}

function solePositions(ids: readonly number[]): Map<number, number> {
  const positions = new Map<number, number>();
  ids.forEach((id, at) => positions.set(id, positions.has(id) ? -1 : at));
  return positions;
}

/** The longest selection of pairs that rises in `after` too, by patience sorting. */
function longestRising(pairs: readonly Pair[]): Pair[] {
  interface Chain {
    readonly last: Pair;
    readonly rest: Chain | undefined;
  }
  const piles: Chain[] = [];
  for (const pair of pairs) {
    let [low, high] = [0, piles.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((piles[middle]?.last[1] ?? 0) < pair[1]) low = middle + 1;
      else high = middle;
    }
    piles[low] = { last: pair, rest: piles[low - 1] };
  }
  const rising: Pair[] = [];
  for (let chain = piles.at(-1); chain; chain = chain.rest) rising.push(chain.last);
  return rising.reverse();
}
