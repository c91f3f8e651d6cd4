import assert from 'node:assert/strict';
import {
  quotable,
  visibleCode,
  visibleCommand,
  visibleLine,
  visiblePieces,
  visibleText,
} from '../../../src/shared/visible';

const invisible = '0009 000D 001B 0085 00A0 200B 2028 202E 2066 2800 3164 D800 E000 E0041'.split(' ');
const around = (code: string) => `a${String.fromCodePoint(parseInt(code, 16))}b`;
const marked = (text: string) =>
  visiblePieces(text)
    .map((piece) => (piece.isMark ? `<${piece.text}>` : piece.text))
    .join('');

describe('invisible characters', () => {
  it('are not found in ordinary text of any script', () => {
    const text = 'grep  "größe 大小 😀" U+202E';
    for (const show of [visibleText, visibleLine, visibleCommand, marked]) assert.equal(show(text), text);
  });

  it('are escaped in prose only if a terminal would obey them', () => {
    assert.equal(visibleText('a\r\n\tb\x1b\u202e\u200d'), 'a\n\tb\\u001b\\u202e\u200d');
    assert.equal(visibleLine('a\n\tb'), 'a\\n\\u0009b');
  });

  it('are all shown in a command, as escapes that JSON reads back or as marks', () => {
    for (const code of invisible) {
      assert.match(visibleCommand(around(code)), /^a(\\u[\da-f]{4})+b$/);
      assert.equal(JSON.parse(`"${visibleCommand(around(code))}"`), around(code));
      assert.equal(marked(around(code)), `a<U+${code}>b`);
    }
  });

  it('include a line break, which is marked and still breaks the line', () => {
    assert.equal(marked('ls\n\npwd'), 'ls<↵>\n<↵>\npwd');
  });

  it('become question marks in a quoted name, as does half of a character that was cut', () => {
    assert.equal(quotable('a\u202eb😀', 4), 'a?b?');
  });
});

describe('hidden characters in a file', () => {
  it('are spelled out', () => {
    const hidden = {
      'a\u202eb\u2066': 'a\\u202eb\\u2066',
      'is\u200bAdmin\u200d': 'is\\u200bAdmin\\u200d',
      'const \u3164 = 1\x1b': 'const \\u3164 = 1\\u001b',
      'a\u200fb\ufeff': 'a\\u200fb\\ufeff',
      '😀\ufe0f\ufe01': '😀\\ufe0f\\ufe01',
      'hi\u{e0068}\u{e0069}': 'hi\\udb40\\udc68\\udb40\\udc69',
      'سلام\u202e': 'سلام\\u202e',
    };
    assert.deepEqual(Object.keys(hidden).map(visibleCode), Object.values(hidden));
  });

  it('do not include what emoji and ordinary writing need', () => {
    const emoji = [
      '👨‍👩‍👧',
      '❤️',
      '🏳️‍🌈',
      '👩🏽‍💻',
      '1️⃣',
      'ℹ️',
      '⛓️‍💥',
      '🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
    ];
    const writing = [
      'می\u200cخواهم',
      'کتاب\u200c{n}',
      '%s\u200cها',
      'क्\u200dष',
      'ශ්\u200dරී',
      'അവന്\u200d ',
      'שלום!\u200f',
      'ไทย\u200bไทย',
    ];
    for (const line of [...emoji, ...writing, '葛\u{e0100}', 'a\u00a0:\tb\f']) assert.equal(visibleCode(line), line);
  });
});
