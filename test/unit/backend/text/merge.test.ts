import assert from 'node:assert/strict';
import fc from 'fast-check';
import { diffLines } from '../../../../src/extension/modules/chat/backend/text/diff';
import {
  hasConflictMarkers,
  mergeText,
  type MergeOptions,
} from '../../../../src/extension/modules/chat/backend/text/merge';
import { BINARY, encoded, raw, seeded, shown } from './samples';

function merged(base: Buffer, mine: Buffer, theirs: Buffer, options?: MergeOptions) {
  const result = mergeText(base, mine, theirs, options);
  return 'bytes' in result ? shown(result.bytes) : result.conflicts.map(({ from, to }) => [from, to]);
}

/** One line for each letter. */
const lines = (letters: string) => raw(letters.replace(/./g, '$&\n'));

const count = (text: unknown, letter: string) => String(text).split(letter).length - 1;

type Case<Side> = [name: string, base: Side, mine: Side, theirs: Side, expected: Side];

const CLEAN: Case<string>[] = [
  ['merges edits on adjacent lines', 'abcd', 'aBcd', 'abCd', 'aBCd'],
  ['merges an insertion next to an edit', 'abc', 'axbc', 'aBc', 'axBc'],
  ['merges a removal next to an edit', 'abc', 'ac', 'abC', 'aC'],
  ['makes a shared change once', 'abcde', 'Abxcde', 'abxcdE', 'AbxcdE'],
  ['makes a shared insertion once when it adjoins an edit', 'abc', 'aBxc', 'abxC', 'aBxC'],
  ['makes a shared edit once when it is part of two larger ones', 'abcd', 'ABcd', 'aBCd', 'ABCd'],
  ['makes a shared insertion once among repeated lines', 'abbbc', 'Abbbbc', 'abbbbC', 'AbbbbC'],
  ['makes a shared removal once among repeated lines', 'abbbbc', 'Abbbc', 'abbbC', 'AbbbC'],
  ['takes the side that holds all the changes of the other', 'abc', 'axbc', 'axyBc', 'axyBc'],
  ['keeps both closing lines of two different blocks', 'abc', 'aiB}c', 'abf}c', 'aiB}f}c'],
  ['merges separate edits among repeated lines', 'oooooo', 'Aooooo', 'ooooBo', 'AoooBo'],
  ['keeps equal lines that were inserted in different places', 'abc', 'axbc', 'abxc', 'axbxc'],
];

// prettier-ignore
const FORMATS: Case<string>[] = [
  ['does not glue a line to a last line without newline', 'a\r\nb', 'a\r\nB', 'a\r\nb\r\nc', 'a\r\nB\r\nc'],
  ['merges an added final newline', 'a\nb', 'a\nb\n', 'a\nB', 'a\nB\n'],
  ['follows a conversion to CRLF', 'a\nb\n', 'a\r\nb\r\n', 'A\nb\nc\n', 'A\r\nb\r\nc\r\n'],
  ['follows a conversion that came with an edit', 'a\r\nb\n', 'A\nb\n', 'a\r\nx\r\nb\n', 'A\nx\nb\n'],
  ['keeps mixed endings', 'a\r\nb\nc\r', 'A\r\nb\nc\r', 'a\r\nb\nx\r\nC\r', 'A\r\nb\nx\r\nC\r'],
  ['merges a change to one ending with a change to its line', 'a\nb\n', 'a\r\nb\n', 'A\nb\n', 'A\r\nb\n'],
  ['follows an added BOM', 'a\n', '\xef\xbb\xbfa\n', 'A\n', '\xef\xbb\xbfA\n'],
  ['follows a removed BOM', '\xef\xbb\xbfa\n', 'a\n', '\xef\xbb\xbfA\n', 'A\n'],
  ['follows a conversion to UTF-16', 'a\n', '\xff\xfea\0\n\0', '\xc3\xa9\n', '\xff\xfe\xe9\0\n\0'],
  ['follows a conversion to UTF-8', 'caf\xe9\nb\n', 'caf\xc3\xa9\nb\n', 'caf\xe9\nth\xe9\n', 'caf\xc3\xa9\nth\xc3\xa9\n'],
  ['follows a conversion from UTF-8', 'caf\xc3\xa9\n', 'caf\xe9\n', 'caf\xc3\xa9s\n', 'caf\xe9s\n'],
  ['keeps invalid bytes on both sides', 'a\xff\nb\nc\n', 'a\xfe\nb\nc\n', 'a\xff\nb\nc\x81\n', 'a\xfe\nb\nc\x81\n'],
  ['does not take a changed guess for a conversion', '\xd6\xd0\nb\n', '\xd6\xd0\nb\ncaf\xe9 th\xe9 \xe0 b\xe9b\xe9\n', '\xd6\xd0\xce\xc4\nb\n', '\xd6\xd0\xce\xc4\nb\ncaf\xe9 th\xe9 \xe0 b\xe9b\xe9\n'],
];

describe('mergeText', () => {
  const inLetters = CLEAN.map(([name, ...sides]) => [name, ...sides.map((side) => shown(lines(side)))] as Case<string>);
  for (const [name, base, mine, theirs, expected] of [...inLetters, ...FORMATS]) {
    it(name, () => {
      assert.equal(merged(raw(base), raw(mine), raw(theirs)), expected);
      assert.equal(merged(raw(base), raw(theirs), raw(mine)), expected);
    });
  }

  const conflicts: [name: string, base: string, mine: string, theirs: string, from: number, to: number][] = [
    ['different edits to one line', 'abc', 'xaBc', 'aXc', 3, 3],
    ['different insertions at one place', 'ab', 'axyb', 'azb', 2, 3],
    ['an edit to a line that the user removed', 'abc', 'ac', 'aBc', 2, 2],
    ['the removal of a line that the user edited', 'abc', 'aBc', 'ac', 2, 2],
    ['a line that both sides added among repeated lines', 'a--}c', 'aX-}c', 'a-XY-}c', 2, 2],
    ['an insertion among removed lines', 'abcd', 'abxcd', 'ad', 2, 4],
    ['an edit to a file that the user emptied', 'a', '', 'A', 1, 1],
  ];
  for (const [name, base, mine, theirs, from, to] of conflicts) {
    it(`reports ${name}`, () => assert.deepEqual(merged(lines(base), lines(mine), lines(theirs)), [[from, to]]));
  }

  const miscounts: [name: string, line: string, base: string, mine: string, theirs: string][] = [
    ['a line that one side moved and the other removed', 'a', 'abcde', 'bcdea', 'bcdE'],
    ['a line that both sides moved, to different places', 'a', 'abcdefg', 'bcdaefg', 'bcdefga'],
    ['a removed line that only seems to have moved among repeated lines', 'e', '--}-ef-', '--}-f-', '--}e-f--'],
    ['an added line that would be doubled among repeated lines', 'F', '------g-', '----F-g-', 'A---F--g-'],
  ];
  for (const [name, line, ...letters] of miscounts) {
    it(`reports ${name}, and settles it for either side`, () => {
      const [base, mine, theirs] = letters.map(lines) as [Buffer, Buffer, Buffer];
      assert.ok('conflicts' in mergeText(base, mine, theirs));
      assert.ok('conflicts' in mergeText(base, theirs, mine));
      assert.equal(count(merged(base, mine, theirs, { prefer: 'mine' }), line), count(mine, line));
      assert.equal(count(merged(base, mine, theirs, { prefer: 'theirs' }), line), count(theirs, line));
    });
  }

  it('follows a conversion to UTF-8 that the configured encoding does not know of yet', () => {
    const sides = [raw('caf\xe9\nb\n'), encoded('café\nb\n'), raw('caf\xe9\nth\xe9\n')] as const;
    for (const encoding of ['windows1252', 'utf8'])
      assert.equal(merged(...sides, { encoding }), shown(encoded('café\nthé\n')));
  });

  it('tells the removal of a line that the other side changed from one that it removed too', () => {
    const [base, theirs] = [raw('open(file)\nlog(1)\n'), raw('open(file, mode)\n')];
    assert.equal(merged(base, raw('open(file)\n'), theirs), shown(theirs));
    assert.deepEqual(merged(base, raw('log(1)\n'), theirs), [[1, 1]]);
  });

  it('settles only the colliding lines for the preferred side', () => {
    const sides = [lines('abcde'), lines('AbMde'), lines('abTdE')] as const;
    assert.equal(merged(...sides, { prefer: 'mine' }), shown(lines('AbMdE')));
    assert.equal(merged(...sides, { prefer: 'theirs' }), shown(lines('AbTdE')));
  });

  it("writes markers in the file's encoding and line ending", () => {
    const wide = (text: string) => encoded(`\uFEFF${text}`, 'utf16le');
    const expected = "a\r\n<<<<<<< Mine\r\nM\r\n=======\r\nT\r\n>>>>>>> Agent's";
    assert.equal(merged(wide('a\r\nb'), wide('a\r\nM'), wide('a\r\nT'), { prefer: 'markers' }), shown(wide(expected)));
    assert.ok(hasConflictMarkers(expected));
    assert.ok(hasConflictMarkers("T\n>>>>>>> Agent's\n"));
    assert.ok(!hasConflictMarkers('Title\n=======\n<<<<<<< HEAD\nsay("<<<<<<< Mine")\n'));
  });

  it('merges binary files only as a whole', () => {
    const [mine, theirs] = [raw('\0mine'), raw('\0theirs')];
    assert.equal(merged(BINARY, BINARY, theirs), shown(theirs));
    assert.deepEqual(merged(BINARY, mine, theirs), []);
    assert.deepEqual(merged(BINARY, mine, theirs, { prefer: 'markers' }), []);
    assert.equal(merged(BINARY, mine, theirs, { prefer: 'mine' }), shown(mine));
  });

  it('does not merge a line into an encoding that cannot hold it', () => {
    assert.deepEqual(merged(encoded('café\n'), raw('caf\xe9\n'), encoded('café\n🙂\n')), []);
  });

  it('makes every edit once, whichever sides have it', () => {
    const line = fc.record({
      by: fc.constantFrom('', 'mine', 'theirs', 'mine theirs'),
      edit: fc.constantFrom('change', 'remove', 'insert'),
      junk: fc.constantFrom('', '\xff', '\xc3\xa9', '\xe9t\xe9', '\x95\\'),
      ending: fc.constantFrom('\n', '\r\n'),
    });
    fc.assert(
      fc.property(fc.array(line, { maxLength: 12 }), (plan) => {
        const version = (has: (by: string) => boolean) =>
          plan
            .map(({ by, edit, junk, ending }, n) => {
              const [old, fresh] = [`old ${n} ${junk}${ending}`, `new ${n} ${junk}${ending}`];
              return `keep ${n}\n${has(by) ? { change: fresh, remove: '', insert: old + fresh }[edit] : old}`;
            })
            .join('');
        const [base, mine, theirs] = ['base', 'mine', 'theirs'].map((side) => raw(version((by) => by.includes(side))));
        assert.equal(
          merged(base!, mine!, theirs!),
          version((by) => by !== ''),
        );
      }),
      seeded(1000),
    );
  });

  it('gives the full version when one side has only some of its hunks, even among repeated lines', () => {
    const file = fc.stringMatching(/^[abc]{0,14}$/).map(lines);
    fc.assert(
      fc.property(file, file, fc.nat(), (base, full, choice) => {
        let part = shown(base);
        for (const [index, { before, after }] of [...diffLines(base, full)!.entries()].reverse()) {
          const added = shown(full.subarray(after.start, after.end));
          if ((choice >> index) & 1) part = part.slice(0, before.start) + added + part.slice(before.end);
        }
        // Half of a move can't be told from the removal of a line that the other side moved.
        fc.pre(![...'abc'].some((line) => count(base, line) === 1 && count(full, line) === 1 && !part.includes(line)));
        assert.equal(merged(base, raw(part), full), shown(full));
        assert.equal(merged(base, full, raw(part)), shown(full));
      }),
      seeded(2000),
    );
  });

  it('never loses, doubles or brings back a distinct line without a conflict', () => {
    const repeated = fc.constantFrom('-', '-', '}');
    const line = fc.record({
      old: fc.option(repeated, { freq: 3 }),
      fresh: fc.option(repeated, { freq: 2 }),
      by: fc.constantFrom('', '', '', 'mine', 'theirs', 'mine theirs'),
      edit: fc.constantFrom('change', 'remove', 'insert'),
    });
    const move = fc.option(fc.tuple(fc.nat(), fc.nat()), { freq: 2 });
    const plans = fc.array(line, { minLength: 2, maxLength: 13, size: 'max' });
    let clean = 0;
    fc.assert(
      fc.property(plans, move, (plan, moved) => {
        const version = (side: string) =>
          plan.flatMap(({ by, edit, ...given }, n) => {
            const [old, fresh] = [given.old ?? 'abcdefghijklm'[n]!, given.fresh ?? 'ABCDEFGHIJKLM'[n]!];
            return by.includes(side) ? { change: [fresh], remove: [], insert: [old, fresh] }[edit] : [old];
          });
        const [base, mine, theirs] = [version('base'), version('mine'), version('theirs')];
        const from = mine.findIndex((letter, at) => moved && at >= moved[0] % mine.length && base.includes(letter));
        if (moved && from !== -1) mine.splice(moved[1] % mine.length, 0, ...mine.splice(from, 1));

        const result = merged(lines(base.join('')), lines(mine.join('')), lines(theirs.join('')));
        if (typeof result !== 'string') return;
        clean++;
        for (const letter of [...base, ...mine, ...theirs].filter((letter) => /\w/.test(letter))) {
          const [wasThere, iHave, theyHave] = [base, mine, theirs].map((side) => side.includes(letter));
          // A move may part the two sides' additions of a line, which makes them two.
          if (moved && !wasThere && iHave && theyHave) assert.ok(result.includes(letter));
          else assert.equal(count(result, letter), Number(wasThere ? iHave && theyHave : iHave || theyHave), letter);
        }
      }),
      seeded(4000),
    );
    assert.ok(clean > 3000, `Only ${clean} merges were clean.`);
  });

  it('never drops a line that only one side wrote', () => {
    const file = (own: string) => fc.stringMatching(new RegExp(`^[abcd${own}]{0,12}$`)).map(lines);
    fc.assert(
      fc.property(file(''), file('X'), file('Y'), (base, mine, theirs) => {
        const result = merged(base, mine, theirs, { prefer: 'markers' });
        assert.equal(count(result, 'X'), count(mine, 'X'));
        assert.equal(count(result, 'Y'), count(theirs, 'Y'));
      }),
      seeded(1000),
    );
  });
});
