import { asBuffer } from '../events/blob';
import { bomOf, decode, detectFormat, encodeLossy, unitSize, type TextFormat } from './encoding';

/** A text file's bytes, with the format that they are read in. */
export interface TextFile extends TextFormat {
  readonly bytes: Buffer;
  /** The bytes after the BOM. */
  readonly body: Buffer;
}

/** The bytes `[start, end)` of a file, whose line ending begins at `textEnd`. */
export interface LineBounds {
  readonly start: number;
  readonly textEnd: number;
  readonly end: number;
  /** Empty only for a last line. */
  readonly ending: string;
}

const LF = 0x0a;
const CR = 0x0d;

/** Finds out how to read these bytes; undefined for a binary file. */
export function openText(content: Uint8Array, encoding?: string): TextFile | undefined {
  const bytes = asBuffer(content);
  const format = detectFormat(bytes, encoding);
  return format && { ...format, bytes, body: bytes.subarray(bomOf(format).length) };
}

/** A file's text without its BOM and with U+FFFD for invalid bytes; undefined for a binary file. */
export function decodeText(bytes: Uint8Array, encoding?: string): string | undefined {
  const file = openText(bytes, encoding);
  return file && decode(file.body, file.encoding);
}

/** Each line's byte offset and its text without the ending; undefined for a binary file. */
export function decodeLines(bytes: Uint8Array, encoding?: string): { start: number; text: string }[] | undefined {
  const file = openText(bytes, encoding);
  if (!file) return undefined;
  const texts = decode(file.body, file.encoding).split(/\r\n?|\n/);
  return linesOf(file).map(({ start }, index) => ({ start, text: texts[index] ?? '' }));
}

/** Splits at LF, CRLF and CR, whose bytes are never part of a double-byte character. */
export function linesOf({ bytes, body, encoding }: TextFile): LineBounds[] {
  const size = unitSize(encoding);
  const unitAt = unitReader(encoding);
  const lines: LineBounds[] = [];
  let start = bytes.length - body.length;
  for (let at = start; at < bytes.length; at += size) {
    const unit = unitAt(bytes, at);
    if (unit !== LF && unit !== CR) continue;
    const ending = unit === LF ? '\n' : unitAt(bytes, at + size) === LF ? '\r\n' : '\r';
    const end = at + ending.length * size;
    lines.push({ start, textEnd: at, end, ending });
    start = end;
    at = end - size;
  }
  if (start < bytes.length) lines.push({ start, textEnd: bytes.length, end: bytes.length, ending: '' });
  return lines;
}

/** How many line endings there are in bytes of an encoding that extends ASCII. */
export function endingsIn(bytes: Buffer): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) count++;
  return count;
}

/** Makes a file of these pieces. Where a CR would meet an LF and swallow a line, that LF becomes a CRLF. */
export function joinPieces(pieces: readonly Buffer[], format: TextFormat): Buffer {
  const size = unitSize(format.encoding);
  const unitAt = unitReader(format.encoding);
  const joined = format.bom ? [bomOf(format)] : [];
  let afterCr = false;
  for (const piece of pieces) {
    if (piece.length === 0) continue;
    if (afterCr && unitAt(piece, 0) === LF) joined.push(encodeLossy('\r', format.encoding));
    joined.push(piece);
    afterCr = unitAt(piece, piece.length - size) === CR;
  }
  // A copy of a large file would add to the peak of memory.
  return joined.length === 1 && joined[0] ? joined[0] : Buffer.concat(joined);
}

/** The text with every line ending replaced by this one. */
export function withEnding(text: string, ending: string): string {
  const plain = text.replace(/\r\n?/g, '\n');
  return ending === '\n' ? plain : plain.replaceAll('\n', ending);
}

/** The first line ending in the text. */
export function firstEnding(text: string): string | undefined {
  return /\r\n?|\n/.exec(text)?.[0];
}

/** The lines of a text, each with its LF. */
export function splitAfterLf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The line, from 1, that holds this position of a text with LF endings. */
export function lineNumberAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < position; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** Reads one code unit, or NaN or undefined outside the bytes. */
function unitReader(encoding: string): (bytes: Buffer, at: number) => number | undefined {
  if (encoding === 'utf-16le') return (bytes, at) => (bytes[at] ?? NaN) + (bytes[at + 1] ?? NaN) * 256;
  if (encoding === 'utf-16be') return (bytes, at) => (bytes[at] ?? NaN) * 256 + (bytes[at + 1] ?? NaN);
  return (bytes, at) => bytes[at];
}
