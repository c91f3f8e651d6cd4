/* Writing new text into a file so that every character that stays keeps its bytes, in any encoding. */
import { GreenroomError } from '../../../../../shared/errors';
import { remembered } from '../../../../../shared/maps';
import {
  BOM,
  bomOf,
  configuredFormat,
  decode,
  encode,
  encodeLossy,
  INVALID,
  tryEncode,
  unitSize,
  withoutBom,
} from './encoding';
import { decodeText, firstEnding, joinPieces, openText, withEnding, type TextFile } from './text-file';
import { traceText, type Origins } from './trace';

/** How a file's text is to be written, where the project or the editor says so. */
export interface TextRules {
  readonly encoding?: string;
  /** Used only where the file has no line ending to follow. */
  readonly lineEnding?: '\n' | '\r\n';
}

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

const WORDS = /[\w\P{ASCII}]+/gu;
/** For each line ending, what finds any other. */
const OTHER_ENDINGS: Partial<Record<string, RegExp>> = { '\n': /\r/, '\r': /\n/, '\r\n': /\r(?!\n)|(?<!\r)\n/ };
const QUOTED_LENGTH = 40;
const MAX_CHARACTER_BYTES = 4;

/** Gives a file a whole new text, keeping its encoding, its BOM, each line's ending and every unchanged byte. */
export function rewriteText(original: Uint8Array | undefined, text: string, options: TextRules = {}): Uint8Array {
  const file = original?.length ? openText(original, options.encoding) : undefined;
  if (!file) return encodeNewFile(text, options);

  const source = decodeFile(file);
  const revised = normalizeFor(source, text);
  return encodeRevised(source, {
    text: revised,
    ending: options.lineEnding ?? firstEnding(text) ?? '\n',
    trace: (irregular) => traceText(source.text, revised, irregular),
  });
}

/** Makes `text` end in a newline if and only if the original does, unless either is empty or the original is binary. */
export function withFinalNewlineOf(original: Uint8Array, text: string, encoding?: string): string {
  const before = decodeText(original, encoding);
  if (!before || !text || endsInNewline(before) === endsInNewline(text)) return text;
  if (endsInNewline(before)) return text + (firstEnding(text) ?? '\n');
  const trimmed = text.slice(0, text.endsWith('\r\n') ? -2 : -1);
  // Blank lines at the end are content, and they can't be written without a final newline.
  return trimmed === '' || endsInNewline(trimmed) ? text : trimmed;
}

function encodeNewFile(text: string, { encoding = 'utf-8', lineEnding }: TextRules): Buffer {
  const format = configuredFormat(encoding);
  if (text === '') return Buffer.alloc(0);
  const body = format.bom ? withoutBom(text) : text;
  return Buffer.concat([bomOf(format), encode(lineEnding ? withEnding(body, lineEnding) : body, format.encoding)]);
}

function endsInNewline(text: string): boolean {
  return text.endsWith('\n') || text.endsWith('\r');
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
  const regular =
    !text.includes(INVALID) &&
    !OTHER_ENDINGS[ending]?.test(source.raw) &&
    (file.encoding === 'utf-8' || encodeLossy(source.raw, file.encoding).equals(file.body));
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
    pieces.push(remembered(encoded, fresh, () => encode(fresh, encoding)));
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

/** Where a file's characters lie in its bytes. Every line ending counts as one LF. */
interface CharacterMap {
  /** The offset in the body for each position in the text and for its end; -1 inside a character. */
  readonly offsets: Int32Array;
  /** The characters that encoding would not give back as they are: invalid bytes and duplicate mappings. */
  readonly irregular: ReadonlySet<string>;
}

interface Character {
  readonly text: string;
  readonly size: number;
}

/** Maps `text`, which is the file's decoded body, to its bytes. */
function mapCharacters(file: TextFile, text: string): CharacterMap {
  const unit = unitSize(file.encoding);
  const reader = new CharacterReader(file);
  const offsets = new Int32Array(text.length + 1).fill(-1);
  let position = 0;
  for (let index = 0, at = 0; index < text.length;) {
    offsets[position] = at;
    const code = text.codePointAt(index) ?? 0;
    if (code === 0x0d && text[index + 1] === '\n') {
      position += 1;
      index += 2;
      at += 2 * unit;
      continue;
    }
    const character = unit === 1 && code >= 0x80 ? reader.read(at, code === 0xfffd) : undefined;
    const length = character?.text.length ?? (code > 0xffff ? 2 : 1);
    position += length;
    index += length;
    at += character?.size ?? length * unit;
  }
  offsets[position] = file.body.length;
  return { offsets: offsets.subarray(0, position + 1), irregular: reader.irregular };
}

/** Finds a character's length by asking the decoder, so that it needs no rules of its own for each encoding. */
class CharacterReader {
  readonly irregular = new Set([INVALID]);
  private readonly known = new Map<number, Character>();
  /** UTF-8 and GB18030 can hold a U+FFFD that stands for nothing but itself. */
  private readonly literal: Buffer;

  constructor(private readonly file: TextFile) {
    this.literal = Buffer.from(file.encoding === 'utf-8' ? 'efbfbd' : '8431a437', 'hex');
  }

  read(at: number, invalid: boolean): Character {
    const longest = Math.min(MAX_CHARACTER_BYTES, this.file.body.length - at);
    let character = this.decodeAt(at, 1);
    if (!invalid) {
      while (character.text.startsWith(INVALID) && character.size < longest) {
        character = this.decodeAt(at, character.size + 1);
      }
      return character;
    }
    if (this.literal.every((byte, index) => this.file.body[at + index] === byte)) {
      const literal = this.decodeAt(at, this.literal.length);
      if (literal.text === INVALID) return literal;
    }
    // In UTF-8, one U+FFFD stands for all the bytes of a sequence that was cut short.
    while (character.size < longest) {
      const longer = this.decodeAt(at, character.size + 1);
      if (longer.text !== INVALID) break;
      character = longer;
    }
    return character;
  }

  private decodeAt(at: number, size: number): Character {
    const { body, encoding } = this.file;
    const key = body.readIntBE(at, size);
    const known = this.known.get(key);
    if (known?.size === size) return known;
    const bytes = body.subarray(at, at + size);
    const character = { text: decode(bytes, encoding), size };
    if (!character.text.includes(INVALID) && !tryEncode(character.text, encoding)?.equals(bytes)) {
      this.irregular.add(character.text);
    }
    this.known.set(key, character);
    return character;
  }
}
