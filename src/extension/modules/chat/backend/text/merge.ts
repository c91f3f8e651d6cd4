/*
 * The three-way merge of files. It puts all three in one encoding, merges their lines without the endings (see
 * `merge-lines.ts`), and merges the line endings and the final newline on their own.
 */
import { isAscii } from 'node:buffer';
import { asBuffer } from '../events/blob';
import { decode, encodeLossy, INVALID, tryEncode, unitSize, type TextFormat } from './encoding';
import { mergeRegions, type MergeRegion, type MergeSides } from './merge-lines';
import { diffSequences, itemsIn, sizeOf, unchangedRuns, type IndexRange } from './sequence-diff';
import { joinPieces, linesOf, openText, type TextFile } from './text-file';

/** How to settle what collides. `mine` is the user's side. */
export type MergePreference = 'mine' | 'theirs' | 'markers';

/** How to read the files, and how to settle the regions where they collide. */
export interface MergeOptions {
  readonly encoding?: string;
  readonly prefer?: MergePreference;
}

/** The merged file, or the colliding lines of `mine` (from 1, inclusive): none if it can't be merged by line. */
export type MergeResult = { bytes: Uint8Array } | { conflicts: { from: number; to: number }[] };

/** A line in the encoding of the merged file. */
interface MergeLine {
  /** Its bytes without the ending, as a Latin-1 string. */
  readonly content: string;
  readonly ending: string;
  /** The merged file can't hold this line; `content` serves only to compare it. */
  readonly unwritable?: boolean;
}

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
  prefer: MergePreference | undefined,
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

/** Picks the merged file's format, which is that of a side that changed it, and puts every version's lines in it. */
function inOneFormat(opened: MergeSides<TextFile>): { format: TextFormat; versions: MergeSides<MergeLine[]> } {
  const files = asConverted(opened, 'mine') ?? asConverted(opened, 'theirs') ?? opened;
  const { base } = files;
  const mine = readLike(base, files.mine);
  const mineLeftAscii = isPlainAscii(base) && !isPlainAscii(mine);
  const theirs =
    mineLeftAscii && addedOtherEncodings(mine, files.theirs)
      ? files.theirs
      : readLike(mineLeftAscii ? mine : base, files.theirs);
  const mineDecides = mine.encoding !== base.encoding || mine.bom !== base.bom || (mineLeftAscii && !theirs.bom);
  const format = mineDecides ? mine : theirs;
  const convert = (file: TextFile): MergeLine[] =>
    linesIn(file, format.encoding, canConvert(file, format, [base, mine, theirs]));
  return { format, versions: { base: convert(base), mine: convert(mine), theirs: convert(theirs) } };
}

/** If one side converted the file, the configured encoding fits either that side or the base. This guesses the other anew. */
function asConverted(files: MergeSides<TextFile>, name: 'mine' | 'theirs'): MergeSides<TextFile> | undefined {
  const { base, [name]: side } = files;
  if (base.encoding !== side.encoding || isPlainAscii(base) || isPlainAscii(side)) return undefined;
  if (shareLine(base, side, rawText)) return undefined;
  const guessedSide = openText(side.bytes) ?? side;
  if (shareLine(base, guessedSide, decodedText) && guessedSide.encoding !== base.encoding) {
    return { ...files, [name]: guessedSide };
  }
  const guessedBase = openText(base.bytes) ?? base;
  return shareLine(guessedBase, side, decodedText) ? { ...files, base: guessedBase } : undefined;
}

/** An edit can change the guess at a file's encoding, so a side is read like `other` unless it was really re-encoded. */
function readLike(other: TextFile, side: TextFile): TextFile {
  return side.encoding === other.encoding || isReencoded(other, side)
    ? side
    : { ...side, encoding: other.encoding, uncertain: other.uncertain };
}

/** Tells whether one side added UTF-8 to an ASCII file and the other side another encoding. */
function addedOtherEncodings(mine: TextFile, theirs: TextFile): boolean {
  const isUtf8 = ({ encoding }: TextFile): boolean => encoding === 'utf-8';
  return !isPlainAscii(theirs) && isUtf8(mine) !== isUtf8(theirs) && !shareLine(mine, theirs, rawText);
}

function isReencoded(before: TextFile, after: TextFile): boolean {
  if (after.bom || unitSize(before.encoding) === 2 || unitSize(after.encoding) === 2) return true;
  if (isPlainAscii(after) || shareLine(before, after, rawText)) return false;
  return isPlainAscii(before) || shareLine(before, after, decodedText);
}

/** Tells whether two files have a line in common that says something about their encoding. */
function shareLine(a: TextFile, b: TextFile, read: (file: TextFile) => string): boolean {
  const known = new Set(read(a).split(/[\r\n]/));
  return read(b)
    .split(/[\r\n]/)
    .some((line) => known.has(line) && /\P{ASCII}/u.test(line));
}

function rawText(file: TextFile): string {
  return file.body.toString('latin1');
}

function decodedText(file: TextFile): string {
  return decode(file.body, file.encoding);
}

function isPlainAscii(file: TextFile): boolean {
  return unitSize(file.encoding) === 1 && isAscii(file.bytes);
}

/** Text is converted from or to an uncertain encoding only if some line reads the same in both encodings. */
function canConvert(file: TextFile, target: TextFile, versions: readonly TextFile[]): boolean {
  if (file.encoding === target.encoding || (!file.uncertain && !target.uncertain)) return true;
  return versions.some((version) => version.encoding === file.encoding && shareLine(version, target, decodedText));
}

function linesIn(file: TextFile, encoding: string, convertsBeyondAscii: boolean): MergeLine[] {
  const raw = file.bytes.toString('latin1');
  return linesOf(file).map(({ start, textEnd, ending }) => {
    const content = raw.slice(start, textEnd);
    // Half a code unit at the end of a UTF-16 file would garble any line that came after it.
    const whole = content.length % unitSize(file.encoding) === 0;
    if (file.encoding === encoding) return { content, ending, unwritable: !whole };
    const text = decode(file.bytes.subarray(start, textEnd), file.encoding);
    const bytes =
      text.includes(INVALID) || (!convertsBeyondAscii && /\P{ASCII}/u.test(text))
        ? undefined
        : tryEncode(text, encoding);
    return bytes
      ? { content: bytes.toString('latin1'), ending }
      : { content: `\0\0${content}`, ending, unwritable: true };
  });
}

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
function shareEndings(versions: MergeSides<MergeLine[]>): MergeSides<MergeLine[]> {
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
