import type { Versions } from './merge-format';
import { changesOfBoth, groupChanges, isContested, type Group, type SideChange } from './merge-groups';
import { withSharedChanges } from './merge-shared';
import { itemsIn, sameItems, sizeOf, type Range } from './sequence-diff';

/** A stretch of the merged file: its lines on each side, and the side to take them from. */
export interface Region {
  readonly take: 'mine' | 'theirs' | 'conflict';
  readonly mine: Range;
  readonly theirs: Range;
}

type Lines = Versions<readonly string[]>;

/** Merges lines three ways. The regions cover both sides from start to end. */
export function mergeRegions(original: Lines): Region[] {
  const lines = { ...original, base: withSharedChanges(original) };
  const regions: Region[] = [];
  const keepUpTo = (mineEnd: number, theirsEnd: number): void => {
    const last = regions.at(-1);
    const mine = { start: last?.mine.end ?? 0, end: mineEnd };
    regions.push({ take: 'mine', mine, theirs: { start: last?.theirs.end ?? 0, end: theirsEnd } });
  };
  for (const group of groupChanges(changesOfBoth(lines), (open, change) => collides(open, change, lines))) {
    keepUpTo(group.mine.start, group.theirs.start);
    regions.push({ take: sideToTake(group, lines), mine: group.mine, theirs: group.theirs });
  }
  keepUpTo(lines.mine.length, lines.theirs.length);
  return regions;
}

function collides(group: Group, change: SideChange, lines: Lines): boolean {
  if (change.before.start !== group.base.end) return change.before.start < group.base.end;
  const neighbour = group.changes.findLast((other) => other.before.end === group.base.end);
  if (!neighbour) return false;
  if (sizeOf(neighbour.before) === 0 && sizeOf(change.before) === 0) return true;
  return repeats(neighbour, change, lines) || repeats(change, neighbour, lines);
}

/** Tells whether an insertion holds only lines that the change next to it adds too, which a merge would double. */
function repeats(insertion: SideChange, other: SideChange, lines: Lines): boolean {
  if (sizeOf(insertion.before) > 0) return false;
  const added = new Set(itemsIn(lines[other.side], other.after));
  return itemsIn(lines[insertion.side], insertion.after).every((line) => added.has(line));
}

function sideToTake(group: Group, lines: Lines): Region['take'] {
  if (!isContested(group)) return group.changes[0]?.side ?? 'mine';
  return sameItems(itemsIn(lines.mine, group.mine), itemsIn(lines.theirs, group.theirs)) ? 'mine' : 'conflict';
}
