import fc from 'fast-check';
import iconv from 'iconv-lite';

/** Bytes from a string whose every character is one byte. */
export const raw = (text: string) => Buffer.from(text, 'latin1');

/** The bytes of `text` in an encoding, UTF-8 by default. */
export const encoded = (text: string, encoding = 'utf8') => iconv.encode(text, encoding);

/** Bytes as a string with one character each, for readable assertion failures. */
export const shown = (bytes: Uint8Array) => Buffer.from(bytes).toString('latin1');

/** The same inputs on every run. */
export const seeded = (numRuns: number) => ({ seed: 20_000, numRuns });

/** The start of a PNG file. */
export const BINARY = Buffer.from('89504e470d0a1a0a00ff', 'hex');

/** `count` lines of text, each with an LF. */
export const numbered = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

const ENCODINGS = ['utf8', 'utf16le', 'utf16be', 'shiftjis', 'gb18030', 'big5hkscs', 'eucjp', 'euckr', 'windows1252'];

/** Lone lead bytes, cut sequences, duplicate mappings, surrogates and characters that decode to two. */
const AWKWARD = ['ff', '81', 'c3', 'e282', 'efbfbd', 'f09f9982', '879a', 'fa5b', '955c', '8862', '8431a437', '3dd8'];

const plain = fc.constantFrom('a', 'b', 'word', ' ', '\t', ';', '\n', '\n', '\r\n', '\r');
const awkward = fc.oneof(
  fc.constantFrom(...AWKWARD).map((hex) => Buffer.from(hex, 'hex')),
  fc.uint8Array({ min: 1, maxLength: 3 }).map((bytes) => Buffer.from(bytes)),
);

/** Any file in this encoding: text with every line ending, mixed with arbitrary bytes. */
export function bodyIn(encoding: string) {
  const unit = encoding.startsWith('utf16') ? 2 : 1;
  const piece = fc.oneof(
    { weight: 4, arbitrary: plain.map((text) => encoded(text, encoding)) },
    { weight: 1, arbitrary: awkward.map((bytes) => bytes.subarray(bytes.length % unit)) },
  );
  return fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => Buffer.concat(pieces));
}

/** `count` files in one format, with the encoding that is configured for them, if any. */
export function files(count: number) {
  return fc.tuple(fc.constantFrom(...ENCODINGS), fc.boolean()).chain(([name, configured]) => {
    const marked = name.startsWith('utf16') ? !configured : name === 'utf8' && configured;
    const file = bodyIn(name).map((body) => Buffer.concat([encoded(marked ? '\uFEFF' : '', name), body]));
    return fc.record({
      encoding: fc.constant(configured ? name : undefined),
      versions: fc.array(file, { minLength: count, maxLength: count }),
    });
  });
}

/** Any one file, with the encoding that is configured for it, if any. */
export const anyFile = files(1).map(({ encoding, versions }) => ({ encoding, bytes: versions[0]! }));
