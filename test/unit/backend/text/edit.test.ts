import assert from 'node:assert/strict';
import fc from 'fast-check';
import { editText } from '../../../../src/extension/modules/chat/backend/text/edit';
import { decodeLines, decodeText } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { anyFile, BINARY, encoded, numbered, raw, seeded, shown } from './samples';

type Case = [name: string, file: string, oldText: string, newText: string, expected: string, encoding?: string];

/** Enough for its encoding to be certain. */
const JAPANESE = '在庫の一覧を表示します。商品がない場合は、空の表を返します。';

// prettier-ignore
const BYTES: Case[] = [
  ['gives an inserted line the CRLF of its neighbours', 'p\r\nr\r\n', 'p\n', 'p\nq\n', 'p\r\nq\r\nr\r\n'],
  ['follows the nearest ending in a mixed file', 'a\nb\r\nc\n', 'b', 'b\nx', 'a\nb\r\nx\r\nc\n'],
  ['keeps each ending inside the match', 'a\r\nb\nc\rd\n', 'a\nb\nc\nd', 'A\nb\nC\nd', 'A\r\nb\nC\rd\n'],
  ['keeps the ending of the line before a removed one', 'a\r\nb\nc\n', 'a\nb', 'a', 'a\r\nc\n'],
  ['keeps the ending of a changed line next to a removed one', 'x=1;\r\ngone;\n', 'x=1;\ngone;', 'x=2;', 'x=2;\r\n'],
  ['takes CRLF from the model as a plain newline', 'a\nb\n', 'a\r\nb', 'a\r\nx\r\nb', 'a\nx\nb\n'],
  ['never lets a CR swallow the empty line after it', 'a\rb\n', 'b', '', 'a\r\r\n'],
  ['adds no final newline', 'x\na', 'a', 'b', 'x\nb'],
  ['takes dollar signs as plain text', 'k=OLD\n', 'OLD', '$&-$$', 'k=$&-$$\n'],
  ['keeps a BOM', '\xef\xbb\xbfa\n', 'a', 'b', '\xef\xbb\xbfb\n'],
  ['overlooks a quoted BOM', '\xef\xbb\xbfa\n', '\uFEFFa', '\uFEFFb', '\xef\xbb\xbfb\n'],
  ['never doubles a BOM', '\xef\xbb\xbfa\n', 'a', '\uFEFFb', '\xef\xbb\xbfb\n'],
  ['overlooks a BOM that the encoding lacks', 'caf\xe9\n', 'caf', '\uFEFFth', 'th\xe9\n'],
  ['removes a U+FEFF within the text', '\xef\xbb\xbfa\n\xef\xbb\xbfb\n', '\uFEFFb', 'b', '\xef\xbb\xbfa\nb\n'],
  ['edits UTF-16', '\xfe\xff\0a\0\r\0\n', 'a', 'é\nb', '\xfe\xff\0\xe9\0\r\0\n\0b\0\r\0\n'],
  ['keeps invalid bytes inside the match', 'a \xff b \xe2\x82 c', 'a \uFFFD b \uFFFD c', 'x \uFFFD y \uFFFD z', 'x \xff y \xe2\x82 z', 'utf8'],
  ['removes the invalid byte that was meant', 'a\xff b\xfe c\x80', 'a\uFFFD b\uFFFD c\uFFFD', 'A b\uFFFD C\uFFFD', 'A b\xfe C\x80', 'utf8'],
  ['keeps an undefined byte of a code page', 'a\x81b', 'a\uFFFDb', 'é\uFFFDc', '\xe9\x81c', 'windows1252'],
  ['keeps a duplicate mapping inside the match', 'a \x87\x9a b', 'a ∵ b', 'x ∵ y', 'x \x87\x9a y', 'shiftjis'],
  ['never matches inside a double-byte character', '\x95\\ \\\n', '\\', '/', '\x95\\ /\n', 'shiftjis'],
  ['never matches inside the only double-byte character', '// \x95\\\na\\b\n', '\\', '/', '// \x95\\\na/b\n'],
  ['writes in the configured encoding', 'caf\xe9\nn=1\n', 'n=1', 'thé', 'caf\xe9\nth\xe9\n', 'latin1'],
];

// prettier-ignore
const SLIPS: Case[] = [
  ['prefers an exact match to a lenient one', 'a  b\na b\n', 'a b', 'c', 'a  b\nc\n'],
  ['keeps trailing blanks that the model left out', 'a  \nb\t\nc\n', 'a\nb\nc', 'a\nB\nc', 'a  \nB\t\nc\n'],
  ['overlooks trailing blanks that the model added', 'a\nb\n', 'a \nb ', 'a \nc ', 'a\nc\n'],
  ['keeps the blanks of an empty line', 'a\n  \nb\n', 'a\n\nb', 'a\n\nc', 'a\n  \nc\n'],
  ['keeps a tab that the model quoted as spaces', 'f() {\n\tgo()\n}\n', '    go()', '    stop()', 'f() {\n\tstop()\n}\n'],
  ['indents new levels with tabs', 'f() {\n\tgo()\n}\n', '    go()', '    if (a) {\n        go()\n    }', 'f() {\n\tif (a) {\n\t\tgo()\n\t}\n}\n'],
  ['indents new levels with spaces', 'f:\n  go\n', '\tgo', '\tif:\n\t\tgo', 'f:\n  if:\n    go\n'],
  ['converts the width of a level', 'a:\n  b:\n    c\n', '    b:\n        c', '    b:\n        c:\n            d\ne', 'a:\n  b:\n    c:\n      d\ne\n'],
  ['shifts a block that was quoted from the margin', 'a:\n    b:\n        c\n', 'b:\n    c', 'b:\n    c\nd', 'a:\n    b:\n        c\n    d\n'],
  ['indents lines that were all quoted flat', 'a {\n\tb\n\tc\n}\n', 'a {\nb\nc\n}', 'a {\nb\nx\nc\n}', 'a {\n\tb\n\tx\n\tc\n}\n'],
  ['keeps the space that aligns a comment', 'f {\n\tgo\n}\n', '    go', '    /*\n     * x\n     */\n    go', 'f {\n\t/*\n\t * x\n\t */\n\tgo\n}\n'],
  ['matches from the middle of a line', 'x = f(a,\n\tb);\n', 'f(a,\n  b)', 'g(a,\n  c)', 'x = g(a,\n\tc);\n'],
  ['keeps inner alignment', 'a   = 1;\t// one\n', 'a = 1; // one', 'a = 2; // one', 'a   = 2;\t// one\n'],
  ['overlooks a last blank line that the file lacks', 'a\nb\nc\n', 'b\n\n', 'B\n\n', 'a\nB\nc\n'],
  ['indents a line that is added to one quoted with too little indentation', 'f:\n    if:\n        go\n', '    go\n', '    go\n    stop\n', 'f:\n    if:\n        go\n        stop\n'],
  ['indents a block that replaces such a line', 'f {\n    go\n}\n', '  go', '  if {\n    go\n  }', 'f {\n    if {\n        go\n    }\n}\n'],
  ['leaves indentation to a model that quoted none', 'f:\n    go\n', 'go', 'go\nstop', 'f:\n    go\nstop\n'],
  ['keeps no-break spaces that the model quoted as plain ones', '\xa0\xa0prix \xa0: 1\xa0\n', '  prix : 1\n', '  prix : 2\n', '\xa0\xa0prix \xa0: 2\xa0\n', 'windows1252'],
  ['removes whole lines', 'a\n\tb\nc\n', '  b\n', '', 'a\nc\n'],
  ['overlooks a final newline that the file lacks', 'a\nb', 'b\n', 'c\nd\n', 'a\nc\nd'],
];

describe('editText', () => {
  for (const [name, file, oldText, newText, expected, encoding] of [...BYTES, ...SLIPS]) {
    it(name, () => assert.equal(shown(editText(raw(file), { oldText, newText }, encoding).bytes), expected));
  }

  it('replaces every match on request, each in its own style', () => {
    const result = editText(raw('x\n\tgo\r\n\t\tgo\n'), { oldText: '  go', newText: '  a\n  b', replaceAll: true });
    assert.deepEqual(
      { bytes: shown(result.bytes), replacements: result.replacements, line: result.line },
      { bytes: 'x\n\ta\r\n\tb\r\n\t\ta\n\t\tb\n', replacements: 2, line: 2 },
    );
  });

  // prettier-ignore
  const refusals: [name: string, file: Buffer, oldText: string, newText: string, code: string, message: RegExp][] = [
    ['an empty quote', raw('a'), '', 'b', 'invalid', /empty/],
    ['a binary file', BINARY, 'PNG', 'b', 'refused', /binary/],
    ['two matches', raw('go()\nx\ngo()\n'), 'go()', 'b', 'invalid', /2 places, at lines 1, 3\./],
    ['overlapping matches', raw('a\na\na\n'), 'a\na', 'b', 'invalid', /lines 1, 2\./],
    ['two lenient matches', raw('\tgo\nx\n\t\tgo\n'), '  go', 'b', 'invalid', /lines 1, 3\./],
    ['a lenient match inside a word', raw('ago()\n'), '  go()', 'b', 'invalid', /not found/],
    ['a character that the encoding lacks', encoded(`${JAPANESE} a`, 'sjis'), 'a', 'é🙂', 'refused', /shift_jis.*"é" \(U\+00E9\)/],
    ['a character that would come back as another', encoded(`${JAPANESE} a`, 'sjis'), 'a', '¥', 'refused', /"¥"/],
    ['a lone surrogate', raw('a'), 'a', '\ud83d', 'refused', /U\+D83D/],
    ['a lone surrogate in UTF-16', encoded('\uFEFFa', 'utf16le'), 'a', '\ude42', 'refused', /U\+DE42/],
    ['cutting a character in half', encoded('🙂'), '\ud83d', 'a', 'refused', /U\+DE42/],
  ];
  for (const [name, file, oldText, newText, code, message] of refusals) {
    it(`refuses ${name}`, () => assert.throws(() => editText(file, { oldText, newText }), { code, message }));
  }

  it('shows the nearest lines on a miss', () => {
    const file = raw(numbered(100, (index) => (index === 60 ? 'return total * rate;' : `step(${index});`)));
    assert.throws(() => editText(file, { oldText: 'return totals * rate', newText: '' }), {
      message: /nearest lines are:\n59: step\(58\);\n60: step\(59\);\n61: return total \* rate;\n62: .*\n63: .*$/,
    });
  });

  it('shows only the nearest part of a very long line', () => {
    const file = raw(`${'a();'.repeat(50_000)}checkout(cart);${'b();'.repeat(50_000)}`);
    assert.throws(() => editText(file, { oldText: 'checkout(basket)', newText: '' }), {
      message: /\n1: ….{50}checkout\(cart\);.{135}…$/,
    });
  });

  it('changes no byte but those meant, even when the whole file is quoted', () => {
    fc.assert(
      fc.property(anyFile, fc.nat(), ({ bytes, encoding }, pick) => {
        const lines = decodeLines(bytes, encoding);
        fc.pre(!!lines?.length);
        const oldText = decodeText(bytes, encoding)!;
        const index = pick % lines.length;
        const newText = oldText
          .split(/\r\n?|\n/)
          .map((line, at) => (at === index ? `NEW${line}` : line))
          .join('\n');
        const edited = shown(editText(bytes, { oldText, newText }, encoding).bytes);
        const { start } = lines[index]!;
        const inserted = edited.slice(start, start + edited.length - bytes.length);
        assert.equal(inserted.replaceAll('\0', ''), 'NEW');
        assert.equal(edited, shown(bytes.subarray(0, start)) + inserted + shown(bytes.subarray(start)));
      }),
      seeded(1000),
    );
  });

  it('gives the same file whatever blanks the model slips on', () => {
    const line = fc.record({
      depth: fc.nat(3),
      trail: fc.constantFrom('', ' '),
      gap: fc.constantFrom(' ', '\t', '  '),
    });
    fc.assert(
      fc.property(fc.array(line, { minLength: 1 }), fc.constantFrom('', '  ', '    '), (lines, step) => {
        const file = lines.map((at, n) => `${'\t'.repeat(at.depth)}v${n}${at.gap}= old;${at.trail}\r\n`).join('');
        const oldText = lines.map((at, n) => `${step.repeat(at.depth)}v${n} = old;`).join('\n');
        const { bytes } = editText(raw(file), { oldText, newText: oldText.replaceAll('old', 'new') });
        assert.equal(shown(bytes), file.replaceAll('old', 'new'));
      }),
      seeded(300),
    );
  });
});
