/* Finding a file's encoding, and converting between its bytes and text. */
import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { GreenroomError } from '../../../../../shared/errors';

/** How a file's text is written as bytes. */
export interface TextFormat {
  /** `utf-8`, `utf-16le`, `utf-16be`, or iconv's name for an encoding that extends ASCII. */
  readonly encoding: string;
  readonly bom: boolean;
  /** The encoding is only the likeliest. It serves to read the file, but no new text beyond ASCII is written in it. */
  readonly uncertain?: boolean;
}

/** What bytes that mean nothing in their encoding are read as. */
export const INVALID = '\uFFFD';

/** The byte order mark, as a character. */
export const BOM = '\uFEFF';

const UNICODE_NAMES: readonly [RegExp, TextFormat][] = [
  [/^(utf8|unicode11utf8)$/, { encoding: 'utf-8', bom: false }],
  [/^utf8(bom|sig)$/, { encoding: 'utf-8', bom: true }],
  [/^(utf16|utf16le|ucs2)$/, { encoding: 'utf-16le', bom: true }],
  [/^utf16be$/, { encoding: 'utf-16be', bom: true }],
];

const SAMPLE_BYTES = 64 * 1024;
const FULL_CONFIDENCE = 100;
/** Written out, since asking iconv would load its tables for every file. */
const MARKS = new Map([
  ['utf-8', Buffer.of(0xef, 0xbb, 0xbf)],
  ['utf-16le', Buffer.of(0xff, 0xfe)],
  ['utf-16be', Buffer.of(0xfe, 0xff)],
]);

/** A file's format by its BOM, else as configured, else as its bytes suggest; undefined for a binary file. */
export function detectFormat(bytes: Buffer, configured?: string): TextFormat | undefined {
  const [marked] = [...MARKS].find(([, mark]) => bytes.subarray(0, mark.length).equals(mark)) ?? [];
  if (marked) return holdsNul(bytes, marked) ? undefined : { encoding: marked, bom: true };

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

/** The text without byte order marks at its start. */
export function withoutBom(text: string): string {
  return text.replace(/^\uFEFF+/, '');
}

/** The format of a new file in the encoding of this name; undefined if there is no such encoding. */
export function formatNamed(name: string): TextFormat | undefined {
  const plain = name.toLowerCase().replace(/[^a-z0-9]/g, '');
  const unicode = UNICODE_NAMES.find(([pattern]) => pattern.test(plain));
  if (unicode) return unicode[1];
  if (!iconv.encodingExists(plain)) return undefined;
  // iconv also knows UTF-7, UTF-32, base64 and hex, in which lines can't be found by their bytes.
  const probe = 'a+&\r\n';
  return iconv.encode(probe, plain).toString('latin1') === probe
    ? { encoding: name.toLowerCase(), bom: false }
    : undefined;
}

/** Like `formatNamed`, but refuses an unknown name. */
export function configuredFormat(name: string): TextFormat {
  const format = formatNamed(name);
  if (format) return format;
  throw new GreenroomError('invalid', `"${name}" is not a known encoding. Use a name such as utf-8 or shift_jis.`);
}

/** Tells whether the encoding can hold every character. */
function isUnicode(encoding: string): boolean {
  return encoding === 'utf-8' || unitSize(encoding) === 2;
}

/** The number of bytes in an ASCII character. */
export function unitSize(encoding: string): 1 | 2 {
  return encoding === 'utf-16le' || encoding === 'utf-16be' ? 2 : 1;
}

/** The bytes that a file of this format starts with. */
export function bomOf(format: TextFormat): Buffer {
  return encodeLossy(format.bom ? BOM : '', format.encoding);
}

/** Reads bytes as text, with U+FFFD for invalid ones. A BOM is a character like any other. */
export function decode(bytes: Buffer, encoding: string): string {
  if (encoding === 'utf-8') return bytes.toString();
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  if (unitSize(encoding) === 1) return text;
  return text.replace(/\p{Surrogate}/gu, INVALID) + (bytes.length % 2 === 1 ? INVALID : '');
}

/** Writes text as bytes, with a stand-in for each character that the encoding lacks. */
export function encodeLossy(text: string, encoding: string): Buffer {
  return encoding === 'utf-8' ? Buffer.from(text) : iconv.encode(text, encoding);
}

/** Writes text as bytes; undefined if they would not read back as that text. */
export function tryEncode(text: string, encoding: string): Buffer | undefined {
  if (encoding === 'utf-8') return /\p{Surrogate}/u.test(text) ? undefined : Buffer.from(text);
  // iconv would write U+FFFD as one of the encoding's undefined bytes.
  if (!isUnicode(encoding) && text.includes(INVALID)) return undefined;
  const bytes = encodeLossy(text, encoding);
  return decode(bytes, encoding) === text ? bytes : undefined;
}

/** Writes text as bytes, and refuses a character that the encoding lacks. */
export function encode(text: string, encoding: string): Buffer {
  const bytes = tryEncode(text, encoding);
  if (bytes) return bytes;
  const lacking = [...new Set(text)].find((character) => !tryEncode(character, encoding)) ?? INVALID;
  const code = `U+${(lacking.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  throw new GreenroomError(
    'refused',
    /\p{Surrogate}/u.test(lacking)
      ? `the new text holds ${code}, which is half of a surrogate pair. Write the whole character.`
      : `its encoding, ${encoding}, has no "${lacking}" (${code}). Use another character or an escape. ` +
          'If that encoding is wrong, set the right one in .editorconfig or .greenroom/config.json.',
  );
}
