import assert from 'node:assert/strict';
import { diffLines } from '../../../../src/extension/modules/chat/backend/text/diff';
import { differingParts } from '../../../../src/extension/modules/chat/backend/text/differing-parts';
import { applyChanges } from '../../../../src/extension/modules/chat/backend/vfs/hunks';

const COUNT = 30_000;
const numbered = (ending: string) => Array.from({ length: COUNT }, (_, at) => `${String(at).padEnd(99, '.')}${ending}`);
const bytesOf = (lines: readonly string[]) => Buffer.from(lines.join(''));

/** Each change as its first line and its count of lines, on both sides, once it is known to give the new bytes. */
function changesOf(old: readonly string[], now: readonly string[]) {
  const [before, after] = [bytesOf(old), bytesOf(now)];
  const changes = diffLines(before, after)!;
  assert.ok(after.equals(applyChanges(before, changes, after)));
  return changes.map(({ before, after }) => [before.line, before.lines, after.line, after.lines]);
}

describe('the diff of a file of megabytes', () => {
  it('looks only at the lines around edits that lie far apart', () => {
    const lines = numbered('\n');
    const parts = differingParts(bytesOf(lines), bytesOf(lines.with(5, 'a\n').with(COUNT - 5, 'b\n')));
    assert.deepEqual(
      parts.map(({ before, after }) => [before.end - before.start, after.end - after.start]),
      [
        [100, 2],
        [100, 2],
      ],
    );
  });

  for (const [name, ending, start] of [
    ['LF', '\n', ''],
    ['CRLF and a BOM', '\r\n', '\uFEFF'],
    ['CR', '\r', ''],
  ] as const) {
    it(`numbers the lines of each change, with ${name}`, () => {
      const lines = numbered(ending);
      const edited = lines
        .with(COUNT - 1, 'no ending')
        .toSpliced(20_000, 3)
        .toSpliced(9000, 0, `new${ending}`)
        .with(0, `x${lines[0]}`);
      assert.deepEqual(changesOf([start, ...lines], [start, ...edited]), [
        [0, 1, 0, 1],
        [9000, 0, 9000, 1],
        [20_000, 3, 20_001, 0],
        [COUNT - 1, 1, COUNT - 3, 1],
      ]);
    });
  }

  it('counts a lone CR among the lines that it passes over', () => {
    const lines = numbered('\n').with(3, 'a\r').with(4, 'b\r\n');
    assert.deepEqual(changesOf(lines, lines.with(COUNT - 9, 'c\n')), [[COUNT - 9, 1, COUNT - 9, 1]]);
  });

  it('finds one change for one edit among equal lines, and none in equal files', () => {
    const lines = Array<string>(COUNT).fill(`${'.'.repeat(99)}\n`);
    assert.deepEqual(changesOf(lines, lines), []);
    assert.deepEqual(changesOf(lines, lines.slice(1)), [[COUNT - 1, 1, COUNT - 1, 0]]);
    assert.deepEqual(changesOf(lines, lines.toSpliced(77, 0, '.\n')), [[77, 0, 77, 1]]);
    assert.deepEqual(changesOf(lines, lines.with(77, `.${lines[77]}`)), [[77, 1, 77, 1]]);
  });
});
