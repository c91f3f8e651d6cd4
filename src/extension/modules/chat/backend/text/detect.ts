import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import { bomOf, configuredFormat, decode, formatNamed, INVALID, unitSize, type TextFormat } from './encoding';

const SAMPLE_BYTES = 64 * 1024;
const FULL_CONFIDENCE = 100;
const MARKED = ['utf-8', 'utf-16le', 'utf-16be'].map((encoding): TextFormat => ({ encoding, bom: true }));

/** A file's format by its BOM, else as configured, else as its bytes suggest; undefined for a binary file. */
export function detectFormat(bytes: Buffer, configured?: string): TextFormat | undefined {
  const marked = MARKED.find((format) => bytes.subarray(0, bomOf(format).length).equals(bomOf(format)));
  if (marked) return holdsNul(bytes, marked.encoding) ? undefined : marked;

  const named = configured === undefined ? undefined : configuredFormat(configured).encoding;
  if (named && !holdsNul(bytes, named)) return { encoding: named, bom: false };

  if (!bytes.includes(0)) return isUtf8(bytes) ? { encoding: 'utf-8', bom: false } : detectLegacy(bytes);
  const encoding = guessUtf16(bytes);
  return encoding ? { encoding, bom: false, uncertain: true } : undefined;
}

function holdsNul(bytes: Buffer, encoding: string): boolean {
  return unitSize(encoding) === 1 ? bytes.includes(0) : bytes.toString('utf16le').includes('\0');
}

/** Tells UTF-16 without a BOM from a binary file, which chardet cannot. */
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

/**
 * chardet's best reading. It is certain only if it alone has full confidence and every byte fits it: given a line or
 * two, chardet names wrong encodings with confidences of up to 90.
 */
function detectLegacy(bytes: Buffer): TextFormat {
  const readings = analyse(sampleBeyondAscii(bytes)).flatMap(({ name, confidence }) => {
    const encoding = formatNamed(name)?.encoding;
    return encoding && unitSize(encoding) === 1 && name !== 'ASCII' ? [{ encoding, confidence }] : [];
  });
  const [first] = readings;
  const best = readings.filter(({ confidence }) => confidence === first?.confidence);
  const fitting = best.find(({ encoding }) => !decode(bytes, encoding).includes(INVALID));
  const isCertain = fitting?.confidence === FULL_CONFIDENCE && best.length === 1;
  return { encoding: (fitting ?? first)?.encoding ?? 'utf-8', bom: false, uncertain: !isCertain };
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
