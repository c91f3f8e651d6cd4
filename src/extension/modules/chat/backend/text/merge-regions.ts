import { holdsWord, miscountedLines } from './merge-check';
import type { MergeSides } from './merge-format';
import {
  changesOfBoth,
  groupChanges,
  isContested,
  neighbourhoods,
  type ChangeGroup,
  type SideChange,
} from './merge-groups';
import { withSharedChanges } from './merge-shared';
import { itemsIn, sameItems, sizeOf, type IndexRange } from './sequence-diff';

/** A stretch of the merged file: its lines on each side, and the side to take them from. */
export interface MergeRegion {
  readonly take: 'mine' | 'theirs' | 'conflict';
  readonly mine: IndexRange;
  readonly theirs: IndexRange;
}

type SideLines = MergeSides<readonly string[]>;

/** How many repeated lines apart two additions of one line may be and still be taken for the same addition. */
const DOUBT_REACH = 8;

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
  // How often these occur is for whoever resolves the conflict to say.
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
