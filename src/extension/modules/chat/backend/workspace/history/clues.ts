/* What can be looked for in the earlier versions of a file: a line that is there, a line that is gone, and the like. */
import { isUnchanged, type EntryContents } from '../../events/files';
import { diffSequences, type SequenceChange } from '../../text/sequence-diff';

type Lines = readonly string[];

/** An entry with the lines of each of its contents that is text. */
export interface TextVersion extends Partial<Record<'base' | 'accepted' | 'staged', Lines>> {
  readonly entry: EntryContents;
}

/** If a version has what is looked for, gives what to look for in the version before that one. */
export type Clue = (version: TextVersion) => Clue | undefined;

/** One line of a version of a file. */
export interface FileLine {
  readonly lines: Lines;
  readonly index: number;
}

/** A line, wherever in the file it was then. An accepted line is still there while a newer change to it is pending. */
export function writtenLine(line: FileLine): Clue {
  return ({ entry, staged, accepted }) => {
    const found = isUnchanged(entry) ? undefined : (followLine(line, staged) ?? followLine(line, accepted));
    return found && writtenLine(found);
  };
}

/** A line in its place, so that moving it counts as adding it. If it `isNew`, no line of the user's is taken for it. */
export function addedLine(line: FileLine, isNew: boolean): Clue {
  return ({ base, accepted, staged }) => {
    const found = keptLine(line, staged) ?? (isNew ? keptLine(line, accepted) : undefined);
    return found && !(isNew && keptLine(found, base)) ? addedLine(found, isNew) : undefined;
  };
}

/** The lack of a line. Nobody had removed a line of the user's before the user wrote it. */
export function removedLine(line: FileLine, isUsers = false): Clue {
  return ({ base, staged }) => {
    if (keptLine(line, staged)) return undefined;
    const inBase = keptLine(line, base) !== undefined;
    return isUsers && !inBase ? undefined : removedLine(line, inBase);
  };
}

/** Something about a whole entry, such as its mode. */
export function entryWhere(holds: (entry: EntryContents) => boolean): Clue {
  const clue: Clue = ({ entry }) => (holds(entry) ? clue : undefined);
  return clue;
}

/** Many lines are followed between the same two versions, which are compared once. */
const comparisons = new WeakMap<Lines, WeakMap<Lines, readonly SequenceChange[]>>();

function changesBetween(earlier: Lines, later: Lines): readonly SequenceChange[] {
  const known = comparisons.get(earlier) ?? new WeakMap<Lines, readonly SequenceChange[]>();
  const changes = known.get(later) ?? (earlier === later ? [] : diffSequences(earlier, later));
  comparisons.set(earlier, known.set(later, changes));
  return changes;
}

/** The same line in an earlier version, if it stayed in its place. */
export function keptLine(line: FileLine, earlier: Lines | undefined): FileLine | undefined {
  if (!earlier) return undefined;
  const changes = changesBetween(earlier, line.lines);
  let [low, high] = [0, changes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((changes[middle]?.after.start ?? 0) <= line.index) low = middle + 1;
    else high = middle;
  }
  const change = changes[low - 1];
  if (change && line.index < change.after.end) return undefined;
  return { lines: earlier, index: line.index + (change ? change.before.end - change.after.end : 0) };
}

/** The same line in an earlier version: where it stayed, or where it was cut from. Undefined if it is new, or a copy. */
export function followLine(line: FileLine, earlier: Lines | undefined): FileLine | undefined {
  return earlier && (keptLine(line, earlier) ?? cutFrom(line, earlier));
}

/** Tells whether a line says anything. A lone brace or an empty line can't be told from the next one. */
export function hasWords(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

/** How many neighbours on each side are compared to tell identical lines apart. */
const NEIGHBOURS = 20;

function cutFrom(line: FileLine, earlier: Lines): FileLine | undefined {
  const text = line.lines[line.index] ?? '';
  let best: FileLine | undefined;
  // A lone brace or an empty line that went here and came there has not moved.
  let mostShared = hasWords(text) ? -1 : 0;
  for (const { before } of changesBetween(earlier, line.lines)) {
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
