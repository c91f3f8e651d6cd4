import { decode } from './encoding';
import { linesOf, openText } from './lines';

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
