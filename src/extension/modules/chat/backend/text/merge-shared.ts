/**
 * Finds the changes that both sides of a merge made. Comparing the two diffs is not enough: among repeated lines they
 * may put one change in different places, and one side's change may be part of a larger one on the other side. So a
 * change counts as shared if making it first is no detour on the way from the base to either side.
 */
import { isOnTheWay } from './merge-detour';
import type { MergeSides } from './merge-format';
import { changesOfBoth, neighbourhoods, type SideChange } from './merge-groups';
import { diffSequences, itemsIn, sameItems, sizeOf, type SequenceChange, type IndexRange } from './sequence-diff';

type Lines = readonly string[];

/** A part of one side's change that the other side may have made too. */
interface Part extends SequenceChange {
  /** The base lines that the rest of the change replaces, where they are once this part is made. */
  readonly rest?: IndexRange;
}

/** The lines that one merge may compare while it tries changes one by one. */
const MAX_TRIED_LINES = 200_000;
const MAX_CHOICES = 64;

/** The base with every change that both sides made, so that a merge from it makes none of them twice. */
export function withSharedChanges(versions: MergeSides<Lines>): Lines {
  const { base } = versions;
  const changes = changesOfBoth(versions);
  if (hasOnlyChangesOf('mine', versions.theirs, versions, changes)) return versions.theirs;
  if (hasOnlyChangesOf('theirs', versions.mine, versions, changes)) return versions.mine;

  const budget = { lines: MAX_TRIED_LINES };
  const pieces: Lines[] = [];
  let at = 0;
  for (const group of neighbourhoods(versions, changes, Infinity)) {
    const mine = itemsIn(versions.mine, group.mine);
    const theirs = itemsIn(versions.theirs, group.theirs);
    pieces.push(base.slice(at, group.base.start), advance({ base: itemsIn(base, group.base), mine, theirs }, budget));
    at = group.base.end;
  }
  return [...pieces, base.slice(at)].flat();
}

/** Tells whether `part` is the base with some of one side's changes, as it is after a review accepted some hunks. */
function hasOnlyChangesOf(
  side: SideChange['side'],
  part: Lines,
  versions: MergeSides<Lines>,
  changes: readonly SideChange[],
): boolean {
  // The positions in `part` that some choice among the changes so far leads to.
  let positions = [0];
  const past = (lines: Lines): number[] =>
    positions.filter((at) => lines.every((line, index) => part[at + index] === line)).map((at) => at + lines.length);
  let done = 0;
  for (const { before, after } of changes.filter((change) => change.side === side)) {
    positions = past(versions.base.slice(done, before.start));
    const reached = new Set([...past(itemsIn(versions.base, before)), ...past(itemsIn(versions[side], after))]);
    positions = [...reached].slice(0, MAX_CHOICES);
    done = before.end;
  }
  return past(versions.base.slice(done)).includes(part.length);
}

function advance({ base, mine, theirs }: MergeSides<Lines>, budget: { lines: number }): Lines {
  if (sameItems(mine, theirs) || isOnTheWay(base, mine, theirs)) return mine;
  if (isOnTheWay(base, theirs, mine)) return theirs;
  return takeShared(takeShared(base, theirs, mine, budget), mine, theirs, budget);
}

/** Makes those changes from `base` to `side` that `other` has too. */
function takeShared(base: Lines, side: Lines, other: Lines, budget: { lines: number }): Lines {
  const cost = base.length + side.length + other.length;
  if (cost > budget.lines) return base;
  const inOther = new Set(other);
  const parts = diffSequences(base, side).flatMap((change) => partsOf(change, base));
  let shared = base;
  // Going backwards keeps the positions of the remaining parts valid.
  for (const { before, after, rest } of parts.reverse()) {
    const added = itemsIn(side, after);
    if (cost > budget.lines || !added.every((line) => inOther.has(line))) continue;
    budget.lines -= cost;
    const tried = [...shared.slice(0, before.start), ...added, ...shared.slice(before.end)];
    if (!isOnTheWay(shared, tried, other)) continue;
    // Two different blocks may both end in a brace. That brace is shared only if it parts the two sides' other changes.
    if (rest && (!isOnTheWay(shared, tried, side) || changesNear(tried, other, rest))) continue;
    shared = tried;
  }
  return shared;
}

/** Splits a replacement into its lines, or finds the insertion or removal that may have been joined to either end. */
function partsOf(change: SequenceChange, base: Lines): Part[] {
  const { before, after } = change;
  const paired = Math.min(sizeOf(before), sizeOf(after));
  if (paired === 0) return [change];
  if (sizeOf(before) === sizeOf(after)) {
    return Array.from({ length: paired }, (_, index) => ({
      before: { start: before.start + index, end: before.start + index + 1 },
      after: { start: after.start + index, end: after.start + index + 1 },
    }));
  }
  const grows = sizeOf(after) > paired;
  const restStart = before.start + sizeOf(after) - paired;
  const head = {
    before: { start: before.start, end: before.end - paired },
    after: { start: after.start, end: after.end - paired },
    rest: { start: restStart, end: restStart + paired },
  };
  const tail = {
    before: { start: before.start + paired, end: before.end },
    after: { start: after.start + paired, end: after.end },
    rest: { start: before.start, end: before.start + paired },
  };
  // Which lines were removed and which were changed is unknown, unless the removed ones repeat their neighbours.
  return [
    ...(grows || base[head.before.end - 1] === base[before.start - 1] ? [head] : []),
    ...(grows || base[tail.before.start] === base[before.end] ? [tail] : []),
  ];
}

function changesNear(from: Lines, to: Lines, range: IndexRange): boolean {
  return diffSequences(from, to).some(({ before }) => before.start <= range.end && before.end >= range.start);
}
