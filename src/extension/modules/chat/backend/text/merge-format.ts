import { isAscii } from 'node:buffer';
import { decode, INVALID, isUnicode, tryEncode, unitSize, type Format } from './encoding';
import { linesOf, type TextFile } from './lines';

/** The three sides of a merge. */
export interface Versions<Side> {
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
export function inOneFormat(files: Versions<TextFile>): { format: Format; versions: Versions<MergeLine[]> } {
  const { base } = files;
  const mine = readLike(base, files.mine);
  const theirs = readLike(isPlainAscii(base) && !isPlainAscii(mine) ? mine : base, files.theirs);
  const mineDecides =
    mine.encoding !== base.encoding ||
    mine.bom !== base.bom ||
    (isPlainAscii(base) && !isPlainAscii(mine) && !isUnicode(theirs.encoding));
  const format = mineDecides ? mine : theirs;
  const convert = (file: TextFile): MergeLine[] => linesIn(file, format.encoding);
  return { format, versions: { base: convert(base), mine: convert(mine), theirs: convert(theirs) } };
}

/** An edit can change the guess at a file's encoding, so a side is read like `other` unless it was really re-encoded. */
function readLike(other: TextFile, side: TextFile): TextFile {
  return side.encoding === other.encoding || isReencoded(other, side) ? side : { ...side, encoding: other.encoding };
}

function isReencoded(before: TextFile, after: TextFile): boolean {
  if (after.bom || unitSize(before.encoding) === 2 || unitSize(after.encoding) === 2) return true;
  if (isPlainAscii(after)) return false;
  const shareLine = (read: (file: TextFile) => string): boolean => {
    const known = new Set(read(before).split(/[\r\n]/));
    return read(after)
      .split(/[\r\n]/)
      .some((line) => known.has(line) && /\P{ASCII}/u.test(line));
  };
  if (shareLine((file) => file.body.toString('latin1'))) return false;
  return isPlainAscii(before) || shareLine((file) => decode(file.body, file.encoding));
}

function isPlainAscii(file: TextFile): boolean {
  return unitSize(file.encoding) === 1 && isAscii(file.bytes);
}

function linesIn(file: TextFile, encoding: string): MergeLine[] {
  const raw = file.bytes.toString('latin1');
  return linesOf(file).map(({ start, textEnd, ending }) => {
    const content = raw.slice(start, textEnd);
    // Half a code unit at the end of a UTF-16 file would garble any line that came after it.
    const whole = content.length % unitSize(file.encoding) === 0;
    if (file.encoding === encoding) return { content, ending, unwritable: !whole };
    const text = decode(file.bytes.subarray(start, textEnd), file.encoding);
    const bytes = text.includes(INVALID) ? undefined : tryEncode(text, encoding);
    return bytes
      ? { content: bytes.toString('latin1'), ending }
      : { content: `\0\0${content}`, ending, unwritable: true };
  });
}
