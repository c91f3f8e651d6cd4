import { diffSequences, itemsIn, sizeOf, type SequenceChange } from './sequence-diff';
import { similarityTo } from './similarity';

type DetourLines = readonly string[];

const MAX_COMPARED_LINES = 16;
const MAX_COMPARED_COLUMNS = 200;

/** Tells whether changing `from` into `stop` is a part of changing it into `to`, with nothing to take back. */
export function isOnTheWay(from: DetourLines, stop: DetourLines, to: DetourLines): boolean {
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

function sample(lines: DetourLines): string[] {
  return lines.slice(0, MAX_COMPARED_LINES).map((line) => line.slice(0, MAX_COMPARED_COLUMNS));
}
