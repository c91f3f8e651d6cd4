/**
 * Finds what two sequences have in common, in bounded work. The bounds count steps and never read a clock, because
 * separate processes must get the same answer. Myers' algorithm gives the best match when the sequences are close;
 * otherwise they are cut at items that occur once in each, and what is still too far apart is matched in windows.
 */
import { diffArrays } from 'diff';

const MAX_EDITS = 600;
/** Myers' algorithm may compare every item once for each edit. */
const MAX_COMPARISONS = 50_000_000;
/** A search for `n` edits takes about `n²` steps. */
const MAX_STEPS = 8_000_000;
const WINDOW = 128;

type Pair = readonly [before: number, after: number];

/** Calls `onMatch` with the two positions of each common item, in order. */
export function matchSequences(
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
