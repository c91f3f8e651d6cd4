import { asBuffer, encodeLossy, type TextFormat } from './encoding';
import { inOneFormat, shareEndings, type MergeLine, type MergeSides } from './merge-format';
import { mergeRegions, type MergeRegion } from './merge-lines';
import { itemsIn, type IndexRange } from './sequence-diff';
import { joinPieces, openText } from './text-file';

/** How to read the files, and how to settle the regions where they collide. */
export interface MergeOptions {
  readonly encoding?: string;
  readonly prefer?: 'mine' | 'theirs' | 'markers';
}

/** The merged file, or the colliding lines of `mine` (from 1, inclusive): none if it can't be merged by line. */
export type MergeResult = { bytes: Uint8Array } | { conflicts: { from: number; to: number }[] };

const MARKERS = { open: '<<<<<<< Mine', divide: '=======', close: ">>>>>>> Agent's" };

/** Merges the user's (`mine`) and the agent's (`theirs`) changes to `base`. */
export function mergeText(
  base: Uint8Array,
  mine: Uint8Array,
  theirs: Uint8Array,
  options: MergeOptions = {},
): MergeResult {
  if (asBuffer(theirs).equals(base) || asBuffer(theirs).equals(mine)) return { bytes: mine };
  if (asBuffer(mine).equals(base)) return { bytes: theirs };
  const merged = mergeByLine({ base, mine, theirs }, options);
  if (merged) return merged;
  if (options.prefer === 'mine') return { bytes: mine };
  return options.prefer === 'theirs' ? { bytes: theirs } : { conflicts: [] };
}

/** Tells whether a marker that `mergeText` opens or closes a conflict with is still in the text. */
export function hasConflictMarkers(text: string): boolean {
  return new RegExp(`^\uFEFF?(${MARKERS.open}|${MARKERS.close})[ \t]*$`, 'm').test(text);
}

function mergeByLine(bytes: MergeSides<Uint8Array>, { encoding, prefer }: MergeOptions): MergeResult | undefined {
  const [base, mine, theirs] = [bytes.base, bytes.mine, bytes.theirs].map((side) => openText(side, encoding));
  if (!base || !mine || !theirs) return undefined;
  const { format, versions } = inOneFormat({ base, mine, theirs });
  const regions = mergeRegions({
    base: versions.base.map((line) => line.content),
    mine: versions.mine.map((line) => line.content),
    theirs: versions.theirs.map((line) => line.content),
  });

  const conflicts = regions.filter((region) => region.take === 'conflict');
  if (conflicts.length > 0 && !prefer) {
    return { conflicts: conflicts.map((region) => lineNumbers(region.mine, versions.mine.length)) };
  }
  const sides = shareEndings(versions);
  const lines = regions.flatMap((region) => linesOfRegion(region, sides, prefer, format));
  if (lines.some((line) => line.unwritable)) return undefined;
  return { bytes: write(lines, format, endsInNewline(versions)) };
}

/** Where the user removed the lines, this names the line that now stands there. */
function lineNumbers({ start, end }: IndexRange, lineCount: number): { from: number; to: number } {
  const from = Math.max(1, Math.min(start + 1, lineCount));
  return { from, to: Math.max(from, end) };
}

function linesOfRegion(
  region: MergeRegion,
  sides: MergeSides<MergeLine[]>,
  prefer: MergeOptions['prefer'],
  format: TextFormat,
): MergeLine[] {
  const take = region.take === 'conflict' ? prefer : region.take;
  if (take === 'mine' || take === 'theirs') return itemsIn(sides[take], region[take]);
  const marker = (text: string): MergeLine => ({
    content: encodeLossy(text, format.encoding).toString('latin1'),
    ending: '',
  });
  return [
    marker(MARKERS.open),
    ...itemsIn(sides.mine, region.mine),
    marker(MARKERS.divide),
    ...itemsIn(sides.theirs, region.theirs),
    marker(MARKERS.close),
  ];
}

/** The final newline is merged on its own, so that appending a line is no change to the line before it. */
function endsInNewline(versions: MergeSides<MergeLine[]>): boolean {
  const ends = (lines: readonly MergeLine[]): boolean => (lines.at(-1) ?? versions.base.at(-1))?.ending !== '';
  return ends(versions.mine) === ends(versions.base) ? ends(versions.theirs) : ends(versions.mine);
}

function write(lines: readonly MergeLine[], format: TextFormat, finalNewline: boolean): Buffer {
  const endings = new Map(['\n', '\r\n', '\r'].map((ending) => [ending, encodeLossy(ending, format.encoding)]));
  let ending = lines.find((line) => line.ending !== '')?.ending ?? '\n';
  const pieces = lines.flatMap((line, index) => {
    ending = line.ending || ending;
    const bare = index === lines.length - 1 && !finalNewline && line.content !== '';
    return [Buffer.from(line.content, 'latin1'), (bare ? undefined : endings.get(ending)) ?? Buffer.alloc(0)];
  });
  return joinPieces(pieces, format);
}
