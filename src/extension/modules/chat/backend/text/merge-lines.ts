/*
 * The three-way merge of lines, in three steps:
 *
 * 1. Make in the base the changes that both sides made, so that none is made twice. Comparing the two diffs would not
 *    find them: among repeated lines a diff may put one change in different places, and one side's change may be part
 *    of a larger one on the other side. So a change is shared if it is on the way from the base to both sides.
 * 2. Group the remaining changes. A group in which the two sides differ is a conflict.
 * 3. Count lines as a check. A diff sees a moved line as a removal and an insertion, so changes that never touch can
 *    still double a line, or bring back one that the other side removed. That is a conflict too.
 */
import { diffSequences, itemsIn, sameItems, sizeOf, type IndexRange, type SequenceChange } from './sequence-diff';
import { similarityTo } from './similarity';

/** The three sides of a merge. */
export interface MergeSides<Side> {
  readonly base: Side;
  readonly mine: Side;
  readonly theirs: Side;
}

/** A part of the merged file: its lines on each side, and the side to take them from. */
export interface MergeRegion {
  readonly take: 'mine' | 'theirs' | 'conflict';
  readonly mine: IndexRange;
  readonly theirs: IndexRange;
}

type Lines = readonly string[];
type SideLines = MergeSides<Lines>;

/** A change that one side made to the base. */
interface SideChange extends SequenceChange {
  readonly side: 'mine' | 'theirs';
}

/** Changes that must be decided together, with the lines that they span in each version. */
interface ChangeGroup extends MergeSides<IndexRange> {
  readonly changes: readonly SideChange[];
}

/** A part of one side's change that the other side may have made too. */
interface Part extends SequenceChange {
  /** The base lines that the rest of the change replaces, where they are once this part is made. */
  readonly rest?: IndexRange;
}

/** How many repeated lines apart two additions of one line may be and still be taken for the same addition. */
const DOUBT_REACH = 8;
/** The lines that one merge may compare while it tries changes one by one. */
const MAX_TRIED_LINES = 200_000;
const MAX_CHOICES = 64;
const MAX_COMPARED_LINES = 16;
const MAX_COMPARED_COLUMNS = 200;

/** Merges lines three ways. The regions cover both sides from start to end. */
export function mergeRegions(lines: SideLines): MergeRegion[] {
  const regions = regionsOf({ ...lines, base: withSharedChanges(lines) });
  const onBothSides = (region: MergeRegion): string[] => [
    ...itemsIn(lines.mine, region.mine),
    ...itemsIn(lines.theirs, region.theirs),
  ];
  const merged = regions.flatMap((region) =>
    region.take === 'conflict' ? [] : itemsIn(lines[region.take], region[region.take]),
  );
  const miscounted = miscountedLines(lines, merged);
  // Whoever resolves a conflict decides how often its lines occur.
  for (const line of regions.filter(({ take }) => take === 'conflict').flatMap(onBothSides)) miscounted.delete(line);

  return regions.map((region) =>
    !sidesAgree(region, lines) && onBothSides(region).some((line) => miscounted.has(line))
      ? { ...region, take: 'conflict' }
      : region,
  );
}

function regionsOf(lines: SideLines): MergeRegion[] {
  const changes = changesOfBoth(lines);
  const doubtful = neighbourhoods(lines, changes, DOUBT_REACH).filter((group) => mayDouble(group, lines));
  const joined = new Set(doubtful.flatMap((group) => group.changes.slice(1)));
  const groups = groupChanges(changes, (group, change) => joined.has(change) || collides(group, change, lines));

  const regions: MergeRegion[] = [];
  const keepUpTo = (mineEnd: number, theirsEnd: number): void => {
    const last = regions.at(-1);
    const mine = { start: last?.mine.end ?? 0, end: mineEnd };
    regions.push({ take: 'mine', mine, theirs: { start: last?.theirs.end ?? 0, end: theirsEnd } });
  };
  for (const group of groups) {
    keepUpTo(group.mine.start, group.theirs.start);
    regions.push({ take: sideToTake(group, lines), mine: group.mine, theirs: group.theirs });
  }
  keepUpTo(lines.mine.length, lines.theirs.length);
  return regions;
}

/** Tells whether both sides added the same words in places that can't be told apart, so that only a person can merge. */
function mayDouble({ changes }: ChangeGroup, lines: SideLines): boolean {
  const place = ({ before }: SideChange): string => `${before.start}:${before.end}`;
  const additions = (side: SideChange['side']): Map<string, SideChange> => {
    const opposed = new Set(changes.filter((change) => change.side !== side).map(place));
    const own = changes.filter((change) => change.side === side && !opposed.has(place(change)));
    return new Map(own.flatMap((change) => itemsIn(lines[side], change.after).map((line) => [line, change] as const)));
  };
  const isInPlace = ({ before, after }: SideChange): boolean => sizeOf(before) === sizeOf(after);
  const theirs = additions('theirs');
  return [...additions('mine')].some(([line, change]) => {
    const twin = theirs.get(line);
    return twin !== undefined && holdsWord(line) && !(isInPlace(change) && isInPlace(twin));
  });
}

function collides(group: ChangeGroup, change: SideChange, lines: SideLines): boolean {
  if (change.before.start !== group.base.end) return change.before.start < group.base.end;
  const neighbour = group.changes.findLast((other) => other.before.end === group.base.end);
  if (!neighbour) return false;
  if (sizeOf(neighbour.before) === 0 && sizeOf(change.before) === 0) return true;
  return repeats(neighbour, change, lines) || repeats(change, neighbour, lines);
}

/** Tells whether an insertion holds only lines that the change next to it adds too, which a merge would double. */
function repeats(insertion: SideChange, other: SideChange, lines: SideLines): boolean {
  if (sizeOf(insertion.before) > 0) return false;
  const added = new Set(itemsIn(lines[other.side], other.after));
  return itemsIn(lines[insertion.side], insertion.after).every((line) => added.has(line));
}

function sideToTake(group: ChangeGroup, lines: SideLines): MergeRegion['take'] {
  if (!isContested(group)) return group.changes[0]?.side ?? 'mine';
  return sidesAgree(group, lines) ? 'mine' : 'conflict';
}

function sidesAgree({ mine, theirs }: MergeRegion | ChangeGroup, lines: SideLines): boolean {
  return sameItems(itemsIn(lines.mine, mine), itemsIn(lines.theirs, theirs));
}

/** Both sides' changes in the order of the base, where an insertion comes before a change to the line after it. */
function changesOfBoth(versions: SideLines): SideChange[] {
  return (['mine', 'theirs'] as const)
    .flatMap((side) => diffSequences(versions.base, versions[side]).map((change) => ({ ...change, side })))
    .sort((a, b) => a.before.start - b.before.start || a.before.end - b.before.end);
}

/** Groups changes: each one joins the group before it if `joins` says so, which it must when they overlap. */
function groupChanges(
  changes: readonly SideChange[],
  joins: (group: ChangeGroup, change: SideChange) => boolean,
): ChangeGroup[] {
  const groups: ChangeGroup[] = [];
  const growth = { mine: 0, theirs: 0 };
  let members: SideChange[] = [];
  for (const change of changes) {
    const previous = groups.at(-1);
    const open = previous && joins(previous, change) ? groups.pop() : undefined;
    if (!open) members = [];
    members.push(change);
    const { start } = change.before;
    const end = Math.max(change.before.end, open?.base.end ?? 0);
    const mineStart = open?.mine.start ?? start + growth.mine;
    const theirsStart = open?.theirs.start ?? start + growth.theirs;
    growth[change.side] += sizeOf(change.after) - sizeOf(change.before);
    groups.push({
      changes: members,
      base: { start: open?.base.start ?? start, end },
      mine: { start: mineStart, end: end + growth.mine },
      theirs: { start: theirsStart, end: end + growth.theirs },
    });
  }
  return groups;
}

/**
 * Groups the changes that could slide into each other, and keeps the groups that both sides have a part in. Changes are
 * kept apart by a line that occurs once in each version, or by more than `reach` lines.
 */
function neighbourhoods(versions: SideLines, changes: readonly SideChange[], reach: number): ChangeGroup[] {
  const { base, mine, theirs } = versions;
  const countOf = counter([...base, ...mine, ...theirs]);
  return groupChanges(changes, (group, change) => {
    const between = base.slice(group.base.end, change.before.start);
    return between.length <= reach && !between.some((line) => countOf(line) === 3);
  }).filter(isContested);
}

/** Tells whether both sides have a change in the group. */
function isContested({ changes }: ChangeGroup): boolean {
  return changes.some((change) => change.side !== changes[0]?.side);
}

/** The base with every change that both sides made, so that a merge from it makes none of them twice. */
function withSharedChanges(versions: SideLines): Lines {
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
  versions: SideLines,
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

/** `base` with the changes that both sides share. */
function advance({ base, mine, theirs }: SideLines, budget: { lines: number }): Lines {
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

/** Tells whether changing `from` into `stop` is a part of changing it into `to`, with nothing to take back. */
function isOnTheWay(from: Lines, stop: Lines, to: Lines): boolean {
  const reachable = new Set([...from, ...to]);
  if (!stop.every((line) => reachable.has(line))) return false;
  const [first, direct] = [diffSequences(from, stop), diffSequences(from, to)];
  if (linesChanged(first) > linesChanged(direct)) return false;
  const second = diffSequences(stop, to);
  if (linesChanged(first) + linesChanged(second) > linesChanged(direct)) return false;
  if (edits(first) + edits(second) > edits(direct)) return false;

  // Where a block shrank, only the lines' words can tell which were removed and which were changed.
  const removed = sample(first.flatMap(({ before, after }) => (sizeOf(after) === 0 ? itemsIn(from, before) : [])));
  const replaced = sample(second.flatMap(({ before }) => itemsIn(stop, before)));
  const added = sample(second.flatMap(({ before, after }) => (sizeOf(before) > 0 ? itemsIn(to, after) : [])));
  return added
    .map(similarityTo)
    .every((rate) => Math.max(0, ...removed.map(rate)) <= Math.max(0, ...replaced.map(rate)));
}

function linesChanged(changes: readonly SequenceChange[]): number {
  return changes.reduce((sum, { before, after }) => sum + sizeOf(before) + sizeOf(after), 0);
}

/** Counts a replaced line once, so that removing a line is not on the way to changing it. */
function edits(changes: readonly SequenceChange[]): number {
  return changes.reduce((sum, { before, after }) => sum + Math.max(sizeOf(before), sizeOf(after)), 0);
}

function sample(lines: Lines): string[] {
  return lines.slice(0, MAX_COMPARED_LINES).map((line) => line.slice(0, MAX_COMPARED_COLUMNS));
}

/** Tells whether a line, given as Latin-1 bytes, holds more than blanks and punctuation. */
function holdsWord(line: string): boolean {
  return /[\w\x80-\xff]/.test(line);
}

/** The lines that `merged` loses, doubles or brings back, of those that hold a word and occur at most once in each version. */
function miscountedLines(versions: SideLines, merged: Lines): Set<string> {
  const [inBase, inMine, inTheirs] = [counter(versions.base), counter(versions.mine), counter(versions.theirs)];
  const inMerged = counter(merged);
  const isAnchor = (line: string): boolean =>
    inBase(line) === 1 && inMine(line) === 1 && inTheirs(line) === 1 && holdsWord(line);
  const myAnchors = precedingAnchors(versions.mine, isAnchor);
  const theirAnchors = precedingAnchors(versions.theirs, isAnchor);

  const isMiscounted = (line: string): boolean => {
    const [base, mine, theirs] = [inBase(line), inMine(line), inTheirs(line)];
    if (Math.max(base, mine, theirs) > 1 || !holdsWord(line)) return false;
    if (inMerged(line) === (mine === base ? theirs : mine)) return false;
    // Equal lines that were added before and after a unique, unchanged line are two additions.
    return !(base === 0 && inMerged(line) === mine + theirs && myAnchors.get(line) !== theirAnchors.get(line));
  };
  return new Set([...versions.mine, ...versions.theirs].filter(isMiscounted));
}

function counter(lines: Lines): (line: string) => number {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (line) => counts.get(line) ?? 0;
}

/** For each line, the last anchor before it. */
function precedingAnchors(lines: Lines, isAnchor: (line: string) => boolean): Map<string, string | undefined> {
  const anchors = new Map<string, string | undefined>();
  let anchor: string | undefined;
  for (const line of lines) {
    anchors.set(line, anchor);
    if (isAnchor(line)) anchor = line;
  }
  return anchors;
}
