/**
 * A diff sees a moved line as a removal and an insertion, and among repeated lines it sees moves where there were none.
 * Changes that never touch can therefore still double a line, or bring back one that the other side removed. So a merge
 * is checked by counting its distinct lines: those that hold a word and occur at most once in each version.
 */
import type { MergeSides } from './merge-format';

type CheckedLines = readonly string[];

/** Tells whether a line, given as Latin-1 bytes, holds more than blanks and punctuation. */
export function holdsWord(line: string): boolean {
  return /[\w\x80-\xff]/.test(line);
}

/** The distinct lines that `merged` loses, doubles or brings back. */
export function miscountedLines(versions: MergeSides<CheckedLines>, merged: CheckedLines): Set<string> {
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
    // Equal lines that were added on different sides of a distinct line that stayed are two additions.
    return !(base === 0 && inMerged(line) === mine + theirs && myAnchors.get(line) !== theirAnchors.get(line));
  };
  return new Set([...versions.mine, ...versions.theirs].filter(isMiscounted));
}

function counter(lines: CheckedLines): (line: string) => number {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return (line) => counts.get(line) ?? 0;
}

/** For each line, the last anchor before it. */
function precedingAnchors(lines: CheckedLines, isAnchor: (line: string) => boolean): Map<string, string | undefined> {
  const anchors = new Map<string, string | undefined>();
  let anchor: string | undefined;
  for (const line of lines) {
    anchors.set(line, anchor);
    if (isAnchor(line)) anchor = line;
  }
  return anchors;
}
