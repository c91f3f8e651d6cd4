import assert from 'node:assert/strict';
import fc from 'fast-check';
import { decodeLines, decodeText } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { anyFile, BINARY, encoded, raw, seeded } from './samples';

describe('decodeText', () => {
  it('recognises an encoding from a comment at the end of a long file', () => {
    const text = `${'const n = 1;\n'.repeat(20_000)}// 在庫の一覧を表示します。商品がない場合は、空の表を返します。\n`;
    assert.equal(decodeText(encoded(text, 'shift_jis')), text);
  });

  it('reads UTF-16 without a BOM', () => {
    for (const name of ['utf16le', 'utf16be'])
      assert.equal(decodeText(encoded('// Привет\nn = 1;\n', name)), '// Привет\nn = 1;\n');
  });

  it('keeps to UTF-8 despite a stray byte', () => {
    const text = 'déjà vu\n'.repeat(10);
    assert.equal(decodeText(Buffer.concat([encoded(text), raw('na\xefve')])), `${text}na\uFFFDve`);
  });

  it('prefers a configured encoding to a guess, in any spelling', () => {
    for (const name of ['windows1251', 'Windows-1251', 'cp1251'])
      assert.equal(decodeText(raw('caf\xe9'), name), 'cafй');
    for (const name of ['utf8', 'utf8bom', 'utf-8-bom']) assert.equal(decodeText(raw('caf\xe9'), name), 'caf\uFFFD');
  });

  it('prefers a BOM to a configured encoding, and leaves it out', () => {
    for (const name of ['utf8', 'utf16le', 'utf16be'])
      assert.equal(decodeText(encoded('\uFEFFé', name), 'latin1'), 'é');
  });

  it('refuses a name that is no text encoding', () => {
    for (const name of ['klingon', 'hex', 'base64', 'utf7', 'utf32', 'constructor', '']) {
      assert.throws(() => decodeText(raw('a'), name), { code: 'invalid' });
    }
  });

  it('gives nothing for binary files', () => {
    const binaries = [
      '\0',
      '\0\x01\x02\x03',
      'a\0b\n',
      'text\n\0more!!',
      '\xff\xfe\0\0a\0\0\0',
      'PK\x03\x04\x14\0\x08\0',
    ];
    for (const bytes of [BINARY, ...binaries.map(raw)]) assert.equal(decodeText(bytes), undefined);
  });
});

describe('decodeLines', () => {
  it('gives the offset of each line, after the BOM and with any ending', () => {
    assert.deepEqual(decodeLines(encoded('\uFEFF上\r\n\rc\n', 'utf16le')), [
      { start: 2, text: '上' },
      { start: 8, text: '' },
      { start: 10, text: 'c' },
    ]);
    assert.deepEqual(decodeLines(raw('')), []);
  });

  it('agrees with decodeText on any file', () => {
    fc.assert(
      fc.property(anyFile, ({ bytes, encoding }) => {
        const expected = decodeText(bytes, encoding)?.split(/\r\n?|\n/);
        if (expected?.at(-1) === '') expected.pop();
        assert.deepEqual(
          decodeLines(bytes, encoding)?.map((line) => line.text),
          expected,
        );
      }),
      seeded(500),
    );
  });
});
