import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  rewriteText,
  withFinalNewlineOf,
  type TextRules,
} from '../../../../src/extension/modules/chat/backend/text/rewrite';
import { decodeText } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { anyFile, BINARY, files, raw, seeded, shown } from './samples';

const UTF8 = { encoding: 'utf8' };

// prettier-ignore
const CASES: [name: string, original: string | undefined, text: string, expected: string, options?: TextRules][] = [
  ['keeps CRLF', 'a\r\nb\r\n', 'a\nc\n', 'a\r\nc\r\n'],
  ['keeps LF against the text and the settings', 'a\n', 'a\r\nb\r\n', 'a\nb\n', { lineEnding: '\r\n' }],
  ['keeps the ending of every changed line', 'a\r\nb\nc\r', 'x\ny\nz\n', 'x\r\ny\nz\r'],
  ['gives new lines the ending of their neighbours', 'a\r\nb\n', '0\na\n1\nb\n2\n', '0\r\na\r\n1\r\nb\n2\n'],
  ['takes the final newline as given', 'a\r\n', 'a', 'a'],
  ['ends the lines of a one-line file as configured', 'a', 'a\nb', 'a\r\nb', { lineEnding: '\r\n' }],
  ['keeps a BOM', '\xef\xbb\xbfold\n', 'new\n', '\xef\xbb\xbfnew\n'],
  ['never doubles a BOM', '\xef\xbb\xbfold\n', '\uFEFFnew\n', '\xef\xbb\xbfnew\n'],
  ['adds no BOM to a file that has none', 'old', 'new', 'new', { encoding: 'utf8bom' }],
  ['keeps UTF-16 without a BOM', 'a\0b\0\n\0', 'ab\nc\n', 'a\0b\0\n\0c\0\n\0'],
  ['keeps half a code unit at the end', '\xff\xfea\0b', 'x\uFFFD', '\xff\xfex\0b'],
  ['never writes after half a code unit', '\xff\xfea\0b', 'a\uFFFDc', '\xff\xfea\0\xfd\xffc\0'],
  ['keeps invalid bytes in a changed line', 'a \xff b\n', 'new\nx \uFFFD y\n', 'new\nx \xff y\n', UTF8],
  ['keeps the bytes of moved lines', 'a\xff\r\nb\nc\nd\xfe\n', 'd\uFFFD\nb\nc\na\uFFFD\n', 'd\xfe\nb\nc\na\xff\r\n', UTF8],
  ['keeps invalid bytes when lines are joined', 'f(\xff,\n  \xfe)\n', 'f(\uFFFD, \uFFFD)\n', 'f(\xff, \xfe)\n', UTF8],
  ['writes a new file as given', undefined, 'é\r\nb\n', '\xc3\xa9\r\nb\n'],
  ['writes a new file as configured', undefined, 'é\n', '\xe9\r\n', { encoding: 'latin1', lineEnding: '\r\n' }],
  ['gives a new file the BOM that its encoding implies', undefined, 'a', '\xfe\xff\0a', { encoding: 'utf-16be' }],
  ['treats an empty file as new', '', '\uFEFFa', '\xef\xbb\xbfa', { encoding: 'utf-8-bom' }],
  ['treats a binary file as new', shown(BINARY), 'a\n', 'a\n'],
];

describe('rewriteText', () => {
  for (const [name, original, text, expected, options] of CASES) {
    it(name, () => {
      assert.equal(shown(rewriteText(original === undefined ? undefined : raw(original), text, options)), expected);
    });
  }

  it('refuses a character that the encoding lacks', () => {
    assert.throws(() => rewriteText(raw('caf\xe9\n'), 'café →\n', { encoding: 'cp1252' }), {
      code: 'refused',
      message: /"→"/,
    });
    assert.throws(() => rewriteText(undefined, '\uFFFD', { encoding: 'cp1252' }), { code: 'refused' });
  });

  it('gives any file back from its own text, with any line endings', () => {
    fc.assert(
      fc.property(anyFile, fc.constantFrom('$&', '\n', '\r\n'), ({ bytes, encoding }, ending) => {
        const text = decodeText(bytes, encoding)?.replace(/\r\n?|\n/g, ending);
        fc.pre(text !== undefined);
        assert.equal(shown(rewriteText(bytes, text, { encoding })), shown(bytes));
      }),
      seeded(500),
    );
  });

  it('changes only the replaced words of any file', () => {
    fc.assert(
      fc.property(anyFile, ({ bytes, encoding }) => {
        const text = decodeText(bytes, encoding);
        fc.pre(text !== undefined);
        const rewritten = shown(rewriteText(bytes, text.replaceAll('ord', 'ORD'), { encoding }));
        assert.equal(rewritten.replace(/O(\0?)R(\0?)D/g, 'o$1r$2d'), shown(bytes));
      }),
      seeded(1000),
    );
  });

  it('writes bytes that read back as the text', () => {
    const readable = (bytes: Uint8Array, encoding?: string) => decodeText(bytes, encoding)?.replace(/\r\n?/g, '\n');
    fc.assert(
      fc.property(files(2), ({ versions: [original, other], encoding }) => {
        const text = readable(other!, encoding)?.replace(/\P{ASCII}/gu, '');
        fc.pre(text !== undefined && encoding !== undefined);
        assert.equal(readable(rewriteText(original, text, { encoding }), encoding), text);
      }),
      seeded(500),
    );
  });
});

describe('withFinalNewlineOf', () => {
  const cases = [
    ['adds the newline that the original has', 'a\r\n', 'b', 'b\n'],
    ['removes the newline that the original lacks', 'a', 'b\r\n', 'b'],
    ['keeps blank lines at the end', 'a', 'b\n\n', 'b\n\n'],
    ['leaves the text of an empty original alone', '', 'b\n', 'b\n'],
    ['leaves an empty text alone', 'a\n', '', ''],
  ] as const;
  for (const [name, original, text, expected] of cases) {
    it(name, () => assert.equal(withFinalNewlineOf(raw(original), text), expected));
  }
});
