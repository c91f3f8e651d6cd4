import { GreenroomError } from '../model/errors';
import { mapCharacters } from './characters';
import { BOM, decode, encode, encodeLossy, INVALID, tryEncode, unitSize, withoutBom } from './encoding';
import { firstEnding, joinPieces, withEnding, type TextFile } from './lines';
import type { Origins } from './trace';

const WORDS = /[\w\P{ASCII}]+/gu;
const QUOTED_LENGTH = 40;

/** A text file as the model sees it. */
export interface DecodedFile {
  readonly file: TextFile;
  /** The decoded body. */
  readonly raw: string;
  /** The same with LF for every line ending. */
  readonly text: string;
}

/** The text that a file is to hold. */
export interface RevisedText {
  /** With LF for every line ending. */
  readonly text: string;
  /** The line ending to use if the file has none yet. */
  readonly ending: string;
  /** Says where the text comes from in the source's. Not called when that makes no difference. */
  readonly trace: (irregular: ReadonlySet<string>) => Origins;
}

/** Decodes a file for revising. */
export function decodeFile(file: TextFile): DecodedFile {
  const raw = decode(file.body, file.encoding);
  return { file, raw, text: withEnding(raw, '\n') };
}

/** The model's text with LF endings, and without a leading BOM if the file has one already or can't hold one. */
export function normalizeFor({ file, text: own }: DecodedFile, text: string): string {
  const dropsBom = file.bom ? !own.startsWith(BOM) : !tryEncode(BOM, file.encoding);
  return withEnding(dropsBom ? withoutBom(text) : text, '\n');
}

/** The file with its new text: the original bytes for each character that was there, and newly encoded ones between. */
export function encodeRevised(source: DecodedFile, revision: RevisedText): Buffer {
  const { file, text } = source;
  if (revision.text === text) return file.bytes;
  if (file.uncertain) refuseNewNonAscii(source, revision.text);
  const ending = firstEnding(source.raw) ?? revision.ending;
  // Most files are exactly what encoding their text gives, so it doesn't matter which character was where.
  const regular = !text.includes(INVALID) && encodeLossy(withEnding(text, ending), file.encoding).equals(file.body);
  const whole = regular ? tryEncode(withEnding(revision.text, ending), file.encoding) : undefined;
  return joinPieces(whole ? [whole] : splicePieces(source, revision, ending), file);
}

/**
 * The file's own non-ASCII text may stay, move, or be repeated word for word: its bytes are right however it was read.
 * Any other would be written in an encoding that may be the wrong one.
 */
function refuseNewNonAscii({ file, text }: DecodedFile, revised: string): void {
  const spare = new Map<string, number>();
  for (const run of nonAsciiRuns(text)) spare.set(run, (spare.get(run) ?? 0) + 1);
  for (const run of nonAsciiRuns(revised)) spare.set(run, (spare.get(run) ?? 0) - 1);
  const known = new Set(text.match(WORDS));
  const added = revised
    .match(WORDS)
    ?.find((word) => !known.has(word) && nonAsciiRuns(word).some((run) => (spare.get(run) ?? 0) < 0));
  if (added === undefined) return;
  throw new GreenroomError(
    'refused',
    `its encoding is not certain (it was read as ${file.encoding}), so "${added.slice(0, QUOTED_LENGTH)}" could be written as other characters. ` +
      'Keep new text to ASCII, or name the encoding: settings.encoding in .greenroom/config.json, charset in .editorconfig, or files.encoding in the editor.',
  );
}

function nonAsciiRuns(text: string): string[] {
  return text.match(/\P{ASCII}+/gu) ?? [];
}

function splicePieces(source: DecodedFile, revision: RevisedText, fallbackEnding: string): Buffer[] {
  const { body, encoding } = source.file;
  const { offsets, irregular } = mapCharacters(source.file, source.raw);
  const origins = revision.trace(irregular);
  const endingAt = endingFinder(source, fallbackEnding);
  const encoded = new Map<string, Buffer>();
  const pieces: Buffer[] = [];
  let written = 0;
  let lastKept = 0;

  const encodeUpTo = (end: number): void => {
    if (end === written) return;
    const fresh = withEnding(revision.text.slice(written, end), endingAt(lastKept));
    const bytes = encoded.get(fresh) ?? encode(fresh, encoding);
    encoded.set(fresh, bytes);
    pieces.push(bytes);
  };

  for (let start = 0, end = 1; start < origins.length; start = end++) {
    const origin = origins[start] ?? -1;
    if (origin === -1) continue;
    while (origins[end] === origin + end - start) end++;
    let [from, to] = [origin, origin + end - start];
    while (from < to && offsets[from] === -1) from++;
    while (from < to && offsets[to] === -1) to--;
    // A UTF-16 file may end in half a code unit, which would garble whatever came after it.
    if (to === source.text.length && end < origins.length && endsInHalfUnit(source.file)) to--;
    if (from >= to) continue;
    encodeUpTo(start + from - origin);
    pieces.push(body.subarray(offsets[from], offsets[to]));
    written = start + to - origin;
    lastKept = to - 1;
  }
  encodeUpTo(origins.length);
  return pieces;
}

function endsInHalfUnit({ body, encoding }: TextFile): boolean {
  return body.length % unitSize(encoding) !== 0;
}

/** Gives the ending of the line at a position in the text, or for an unfinished last line the one before it. */
function endingFinder({ raw, text }: DecodedFile, fallback: string): (position: number) => string {
  const endings = raw.match(/\r\n?|\n/g) ?? [];
  const lineAt = new Int32Array(text.length);
  for (let at = 0, line = 0; at < text.length; at++) {
    lineAt[at] = line;
    if (text[at] === '\n') line++;
  }
  return (position) => endings[lineAt[position] ?? 0] ?? endings.at(-1) ?? fallback;
}
