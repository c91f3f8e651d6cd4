import type { MergeSides } from './merge-format';
import { diffSequences, sizeOf, type SequenceChange, type IndexRange } from './sequence-diff';

/** A change that one side made to the base. */
export interface SideChange extends SequenceChange {
  readonly side: 'mine' | 'theirs';
}

/** Changes that must be decided together, with the lines that they span in each version. */
export interface ChangeGroup extends MergeSides<IndexRange> {
  readonly changes: readonly SideChange[];
}

/** Both sides' changes in the order of the base, where an insertion comes before a change to the line after it. */
export function changesOfBoth(versions: MergeSides<readonly string[]>): SideChange[] {
  return (['mine', 'theirs'] as const)
    .flatMap((side) => diffSequences(versions.base, versions[side]).map((change) => ({ ...change, side })))
    .sort((a, b) => a.before.start - b.before.start || a.before.end - b.before.end);
}

/** Groups changes: each one joins the group before it if `joins` says so, which it must when they overlap. */
export function groupChanges(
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
export function neighbourhoods(
  versions: MergeSides<readonly string[]>,
  changes: readonly SideChange[],
  reach: number,
): ChangeGroup[] {
  const { base, mine, theirs } = versions;
  const counts = new Map<string, number>();
  for (const lines of [base, mine, theirs]) for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return groupChanges(changes, (group, change) => {
    const between = base.slice(group.base.end, change.before.start);
    return between.length <= reach && !between.some((line) => counts.get(line) === 3);
  }).filter(isContested);
}

/** Tells whether both sides have a change in the group. */
export function isContested({ changes }: ChangeGroup): boolean {
  return changes.some((change) => change.side !== changes[0]?.side);
}
