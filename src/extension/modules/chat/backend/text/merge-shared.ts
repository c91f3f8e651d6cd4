/**
 * Finds the changes that both sides of a merge made. Comparing the two diffs is not enough: among repeated lines they
 * may put one change in different places, and one side's change may be part of a larger one on the other side. So a
 * change counts as shared if making it first is no detour on the way from the base to either side.
 */
import type { Versions } from './merge-format';
import { changesOfBoth, groupChanges, isContested } from './merge-groups';
import { diffSequences, itemsIn, sameItems, sizeOf, type Change } from './sequence-diff';

type Lines = readonly string[];

/** The lines that one merge may compare while it tries changes one by one. */
const MAX_TRIED_LINES = 200_000;

/** The base with every change that both sides made, so that a merge from it makes none of them twice. */
export function withSharedChanges(versions: Versions<Lines>): Lines {
  const { base } = versions;
  const changes = changesOfBoth(versions);
  const isLandmark = landmarks(versions);
  const groups = groupChanges(
    changes,
    (group, change) => !base.slice(group.base.end, change.before.start).some(isLandmark),
  );
  const budget = { lines: MAX_TRIED_LINES };
  const pieces: Lines[] = [];
  let at = 0;
  for (const group of groups.filter(isContested)) {
    const mine = itemsIn(versions.mine, group.mine);
    const theirs = itemsIn(versions.theirs, group.theirs);
    pieces.push(base.slice(at, group.base.start), advance({ base: itemsIn(base, group.base), mine, theirs }, budget));
    at = group.base.end;
  }
  return [...pieces, base.slice(at)].flat();
}

/** No change can slide past a line that occurs once in each version. */
function landmarks({ base, mine, theirs }: Versions<Lines>): (line: string) => boolean {
  const counts = new Map<string, number>();
  for (const lines of [base, mine, theirs]) for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (line) => counts.get(line) === 3;
}

function advance({ base, mine, theirs }: Versions<Lines>, budget: { lines: number }): Lines {
  if (sameItems(mine, theirs) || isOnTheWay(base, mine, theirs)) return mine;
  if (isOnTheWay(base, theirs, mine)) return theirs;
  return takeShared(takeShared(base, theirs, mine, budget), mine, theirs, budget);
}

/** Makes those changes from `base` to `side` that `other` has too. */
function takeShared(base: Lines, side: Lines, other: Lines, budget: { lines: number }): Lines {
  const inOther = new Set(other);
  let shared = base;
  // Going backwards keeps the positions of the remaining changes valid.
  for (const { before, after } of diffSequences(base, side).flatMap(lineByLine).reverse()) {
    const added = itemsIn(side, after);
    if (budget.lines <= 0 || !added.every((line) => inOther.has(line))) continue;
    budget.lines -= shared.length + side.length + other.length;
    const tried = [...shared.slice(0, before.start), ...added, ...shared.slice(before.end)];
    if (isOnTheWay(shared, tried, other)) shared = tried;
  }
  return shared;
}

function lineByLine(change: Change): Change[] {
  const { before, after } = change;
  if (sizeOf(before) !== sizeOf(after)) return [change];
  return Array.from({ length: sizeOf(before) }, (_, index) => ({
    before: { start: before.start + index, end: before.start + index + 1 },
    after: { start: after.start + index, end: after.start + index + 1 },
  }));
}

function isOnTheWay(from: Lines, stop: Lines, to: Lines): boolean {
  const reachable = new Set([...from, ...to]);
  if (!stop.every((line) => reachable.has(line))) return false;
  const [first, second, direct] = [distance(from, stop), distance(stop, to), distance(from, to)];
  return first.lines + second.lines <= direct.lines && first.edits + second.edits <= direct.edits;
}

/** `edits` counts a replaced line once, so that removing a line is not on the way to changing it. */
function distance(from: Lines, to: Lines): { lines: number; edits: number } {
  const total = { lines: 0, edits: 0 };
  for (const { before, after } of diffSequences(from, to)) {
    total.lines += sizeOf(before) + sizeOf(after);
    total.edits += Math.max(sizeOf(before), sizeOf(after));
  }
  return total;
}
