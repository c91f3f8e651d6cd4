import { diffSequences, type SequenceChange } from '../../text/sequence-diff';

/** One line of a version of a file. */
export interface FileLine {
  readonly lines: readonly string[];
  readonly index: number;
}

/** How many neighbours on each side are compared to tell identical lines apart. */
const NEIGHBOURS = 20;

/** The same line in an earlier version: where it stayed, or where it was cut from. Undefined if it is new, or a copy. */
export function followLine(line: FileLine, earlier: readonly string[] | undefined): FileLine | undefined {
  if (!earlier) return undefined;
  const changes = diffSequences(earlier, line.lines);
  const change = changes.findLast(({ after }) => after.start <= line.index);
  if (change && line.index < change.after.end) return cutFrom(line, earlier, changes);
  return { lines: earlier, index: line.index + (change ? change.before.end - change.after.end : 0) };
}

function cutFrom(line: FileLine, earlier: readonly string[], changes: readonly SequenceChange[]): FileLine | undefined {
  const text = line.lines[line.index] ?? '';
  let best: FileLine | undefined;
  // A lone brace or an empty line that went here and came there has not moved.
  let mostShared = /[\p{L}\p{N}]/u.test(text) ? -1 : 0;
  for (const { before } of changes) {
    for (let index = before.start; index < before.end; index++) {
      if (earlier[index] !== text) continue;
      const candidate = { lines: earlier, index };
      const shared = sharedNeighbours(line, candidate, -1) + sharedNeighbours(line, candidate, 1);
      if (shared > mostShared) [best, mostShared] = [candidate, shared];
    }
  }
  return best;
}

function sharedNeighbours(a: FileLine, b: FileLine, direction: 1 | -1): number {
  for (let count = 0; count < NEIGHBOURS; count++) {
    const offset = (count + 1) * direction;
    const neighbour = a.lines[a.index + offset];
    if (neighbour === undefined || neighbour !== b.lines[b.index + offset]) return count;
  }
  return NEIGHBOURS;
}
