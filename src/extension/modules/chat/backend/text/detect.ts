import { isUtf8 } from 'node:buffer';
import { bomOf, configuredFormat, decode, INVALID, unitSize, type Format } from './encoding';
import { guessLegacyEncoding } from './guess-legacy';

const SAMPLE_BYTES = 64 * 1024;
const MARKED = ['utf-8', 'utf-16le', 'utf-16be'].map((encoding): Format => ({ encoding, bom: true }));

/** A file's format by its BOM, else as configured, else by a guess; undefined for a binary file. */
export function detectFormat(bytes: Buffer, configured?: string): Format | undefined {
  const marked = MARKED.find((format) => bytes.subarray(0, bomOf(format).length).equals(bomOf(format)));
  if (marked) return holdsNul(bytes, marked.encoding) ? undefined : marked;

  const named = configured === undefined ? undefined : configuredFormat(configured).encoding;
  if (named && !holdsNul(bytes, named)) return { encoding: named, bom: false };

  const encoding = bytes.includes(0) ? guessUtf16(bytes) : guessWithoutNul(bytes);
  return encoding ? { encoding, bom: false } : undefined;
}

function holdsNul(bytes: Buffer, encoding: string): boolean {
  return unitSize(encoding) === 1 ? bytes.includes(0) : bytes.toString('utf16le').includes('\0');
}

function guessUtf16(bytes: Buffer): string | undefined {
  if (bytes.length % 2 === 1 || holdsNul(bytes, 'utf-16le')) return undefined;
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const little = utf16Evidence(decode(sample, 'utf-16le'));
  const big = utf16Evidence(decode(sample, 'utf-16be'));
  if (little === big) return undefined;
  return little > big ? 'utf-16le' : 'utf-16be';
}

/** Almost any bytes read as Chinese in UTF-16, so only ASCII counts as evidence, and only in what looks like text. */
function utf16Evidence(text: string): number {
  const ascii = text.replace(/[^\t\n\r -~]+/g, '').length;
  if (ascii < 2 || /[^\P{Control}\t\n\v\f\r]/u.test(text)) return 0;
  if (ascii * 2 > text.length) return ascii;
  // The sample's last character may be cut in half.
  const wellFormed = !/[\p{Unassigned}\p{Private_Use}\uFFFD]/u.test(text.slice(0, -1));
  return wellFormed && /[\n\r ]/.test(text) && ascii * 100 > text.length ? ascii : 0;
}

function guessWithoutNul(bytes: Buffer): string {
  if (isUtf8(bytes)) return 'utf-8';
  const sample = sampleBeyondAscii(bytes);
  return isMostlyUtf8(sample) ? 'utf-8' : (guessLegacyEncoding(sample) ?? 'utf-8');
}

/** The non-ASCII stretches of a file with the words around them, since code would drown them in any statistic. */
function sampleBeyondAscii(bytes: Buffer): Buffer {
  const raw = bytes.toString('latin1');
  let sample = '';
  let end = 0;
  for (const match of raw.matchAll(/[\x80-\xff](?:[^\n\r]{0,40}[\x80-\xff]){0,200}[^\n\r]{0,40}/g)) {
    const lead = raw.slice(Math.max(end, match.index - 40), match.index);
    sample += (match.index > end ? '\n' : '') + lead.slice(lead.lastIndexOf('\n') + 1) + match[0];
    end = match.index + match[0].length;
    if (sample.length > SAMPLE_BYTES) break;
  }
  return Buffer.from(sample, 'latin1');
}

/** Legacy text often holds a valid UTF-8 sequence by chance, but seldom a whole word of them. */
function isMostlyUtf8(sample: Buffer): boolean {
  let invalid = 0;
  let valid = 0;
  let validInWholeWords = 0;
  for (const [word] of sample.toString().matchAll(/\P{ASCII}+/gu)) {
    const parts = word.split(INVALID);
    const size = Buffer.byteLength(parts.join(''));
    invalid += parts.length - 1;
    valid += size;
    if (parts.length === 1) validInWholeWords += size;
  }
  return validInWholeWords * 2 >= invalid || valid >= invalid * 3;
}
