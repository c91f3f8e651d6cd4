import type { MergeLine, MergeSides } from './merge-format';
import { diffSequences, sizeOf, unchangedRuns } from './sequence-diff';

/** What one side did to the line endings. */
interface EndingChanges {
  /** For each line of the base, the line of this side that stands in its place. */
  readonly successors: ReadonlyMap<number, number>;
  /** The new ending of each base line whose ending changed. */
  readonly changed: ReadonlyMap<number, string>;
  /** The ending that the whole file was converted to. */
  readonly converted: string | undefined;
}

/** Gives each side the other's changes to line endings, so that a merge can take its lines from either. */
export function shareEndings(versions: MergeSides<MergeLine[]>): MergeSides<MergeLine[]> {
  const { base, mine, theirs } = versions;
  if (endingsOf([...base, ...mine, ...theirs]).size < 2) return versions;
  const myChanges = endingChanges(base, mine);
  const theirChanges = endingChanges(base, theirs);
  const converted = myChanges.converted ?? (myChanges.changed.size === 0 ? theirChanges.converted : undefined);
  const changed = new Map([...theirChanges.changed, ...myChanges.changed]);

  const update = (lines: readonly MergeLine[], { successors }: EndingChanges): MergeLine[] => {
    if (converted) return lines.map((line) => ({ ...line, ending: converted }));
    const endings = new Map([...changed].map(([baseLine, ending]) => [successors.get(baseLine), ending]));
    return lines.map((line, index) => ({ ...line, ending: endings.get(index) ?? line.ending }));
  };
  return { base, mine: update(mine, myChanges), theirs: update(theirs, theirChanges) };
}

function endingChanges(base: readonly MergeLine[], side: readonly MergeLine[]): EndingChanges {
  const changes = diffSequences(
    base.map((line) => line.content),
    side.map((line) => line.content),
  );
  const inPlace = changes.filter(({ before, after }) => sizeOf(before) === sizeOf(after));
  const successors = new Map<number, number>();
  const changed = new Map<number, string>();
  for (const { before, after } of [...unchangedRuns(changes, base.length), ...inPlace]) {
    for (let from = before.start, to = after.start; from < before.end; from++, to++) {
      successors.set(from, to);
      const [was, is] = [base[from]?.ending, side[to]?.ending];
      if (was && is && was !== is) changed.set(from, is);
    }
  }
  const old = endingsOf(base);
  const [only, another] = endingsOf(side);
  const isConverted = only && !another && (changed.size > 0 || (old.size > 0 && !old.has(only)));
  return { successors, changed, converted: isConverted ? only : undefined };
}

function endingsOf(lines: readonly MergeLine[]): Set<string> {
  return new Set(lines.map((line) => line.ending).filter((ending) => ending !== ''));
}
