/* What can be looked for in the earlier versions of a file: a line that is there, a line that is gone, and the like. */
import { isUnchanged, type EntryContents } from '../../events/files';
import { earlierLine, keptLine, type FileLine } from '../../text/follow-lines';

/** An entry with the lines of each of its contents that is text. */
export interface TextVersion extends Partial<Record<'base' | 'accepted' | 'staged', readonly string[]>> {
  readonly entry: EntryContents;
}

/** If a version has what is looked for, gives what to look for in the version before that one. */
export type Clue = (version: TextVersion) => Clue | undefined;

/** A line, wherever in the file it was then. An accepted line is still there while a newer change to it is pending. */
export function writtenLine(line: FileLine): Clue {
  return ({ entry, staged, accepted }) => {
    const found = isUnchanged(entry) ? undefined : (earlierLine(line, staged) ?? earlierLine(line, accepted));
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
