import { isAscii } from 'node:buffer';
import { decode, INVALID, tryEncode, unitSize, type TextFormat } from './encoding';
import { diffSequences, sizeOf, unchangedRuns } from './sequence-diff';
import { linesOf, openText, type TextFile } from './text-file';

/** The three sides of a merge. */
export interface MergeSides<Side> {
  readonly base: Side;
  readonly mine: Side;
  readonly theirs: Side;
}

/** A line in the encoding of the merged file. */
export interface MergeLine {
  /** Its bytes without the ending, as a Latin-1 string. */
  readonly content: string;
  readonly ending: string;
  /** The merged file can't hold this line; `content` serves only to compare it. */
  readonly unwritable?: boolean;
}

/** Picks the merged file's format, which is that of a side that changed it, and puts every version's lines in it. */
export function inOneFormat(opened: MergeSides<TextFile>): { format: TextFormat; versions: MergeSides<MergeLine[]> } {
  const files = asConverted(opened, 'mine') ?? asConverted(opened, 'theirs') ?? opened;
  const { base } = files;
  const mine = readLike(base, files.mine);
  const mineLeftAscii = isPlainAscii(base) && !isPlainAscii(mine);
  const theirs =
    mineLeftAscii && leftAsciiApart(mine, files.theirs)
      ? files.theirs
      : readLike(mineLeftAscii ? mine : base, files.theirs);
  const mineDecides = mine.encoding !== base.encoding || mine.bom !== base.bom || (mineLeftAscii && !theirs.bom);
  const format = mineDecides ? mine : theirs;
  const convert = (file: TextFile): MergeLine[] =>
    linesIn(file, format.encoding, canConvert(file, format, [base, mine, theirs]));
  return { format, versions: { base: convert(base), mine: convert(mine), theirs: convert(theirs) } };
}

/** When one side converted the file, the configured encoding can be right only for it or for the base. */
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

/** Tells whether one side added UTF-8 to an ASCII file and the other something else, which no one reading suits. */
function leftAsciiApart(mine: TextFile, theirs: TextFile): boolean {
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

/** An uncertain encoding serves for a conversion only if a line that reads the same in both encodings bears it out. */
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
