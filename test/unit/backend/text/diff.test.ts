import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { LineChange } from '../../../../src/extension/modules/chat/backend/events/files';
import { diffLines } from '../../../../src/extension/modules/chat/backend/text/diff';
import { decodeLines } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { BINARY, encoded, files, numbered, raw, seeded, shown } from './samples';

function apply(before: Buffer, after: Buffer, changes: LineChange[]) {
  const pieces = changes.flatMap((change, index) => [
    before.subarray(changes[index - 1]?.before.end ?? 0, change.before.start),
    after.subarray(change.after.start, change.after.end),
  ]);
  return Buffer.concat([...pieces, before.subarray(changes.at(-1)?.before.end ?? 0)]);
}

function checkedDiff(before: string, after: string) {
  const changes = diffLines(raw(before), raw(after))!;
  assert.ok(apply(raw(before), raw(after), changes).equals(raw(after)));
  return changes;
}

describe('diffLines', () => {
  it('gives byte and line spans that leave a shared BOM out', () => {
    assert.deepEqual(diffLines(encoded('\uFEFFa\r\nb\r\n', 'utf16le'), encoded('\uFEFFx\ny\nb\r\n', 'utf16le')), [
      { before: { start: 2, end: 8, line: 0, lines: 1 }, after: { start: 2, end: 10, line: 0, lines: 2 } },
    ]);
  });

  it('sees changes that decoding would hide', () => {
    assert.equal(checkedDiff('a\n', 'a\r\n').length, 1);
    assert.equal(checkedDiff('a\n', 'a').length, 1);
    assert.equal(checkedDiff('\xff\n', '\xfe\n').length, 1);
  });

  it('shows an inserted function as one change', () => {
    const changes = checkedDiff('a {\n}\n\nb {\n}\n\nc {\n}\n', 'a {\n}\n\nb {\nif {\n}\n\nx\n}\n\nc {\n}\n');
    assert.deepEqual(
      changes.map(({ after }) => [after.line, after.lines]),
      [[4, 4]],
    );
  });

  it('does not compare binary files, or files that differ in BOM or code unit', () => {
    for (const other of [BINARY, encoded('\uFEFFab\n'), encoded('ab\n', 'utf16le')]) {
      assert.equal(diffLines(raw('ab\n'), other), undefined);
    }
    assert.equal(diffLines(encoded('ab\n', 'utf16be'), encoded('ab\n', 'utf16le')), undefined);
  });

  it('compares an empty file with any text', () => {
    assert.deepEqual(diffLines(raw(''), encoded('\uFEFFa\n', 'utf16le')), [
      { before: { start: 0, end: 0, line: 0, lines: 0 }, after: { start: 0, end: 6, line: 0, lines: 1 } },
    ]);
  });

  it('keeps 2,000 scattered edits in 20,000 lines apart', () => {
    const edited = (line: (index: number) => string, edit: string) =>
      checkedDiff(
        numbered(20_000, line),
        numbered(20_000, (index) => (index % 10 === 5 ? edit : line(index))),
      );
    assert.equal(edited((index) => `line ${index}`, 'new').length, 2_000);
    assert.equal(edited((index) => (index % 5 ? `line ${index}` : index % 2 ? '}' : ''), '').length, 2_000);
    assert.equal(edited((index) => `value ${index % 50}`, 'value 0').length, 2_000);
  });

  it('gives changes of whole lines, of which any choice can be applied', () => {
    fc.assert(
      fc.property(files(2), fc.nat(), ({ versions: [before, after], encoding }, choice) => {
        const changes = diffLines(before!, after!, encoding);
        fc.pre(changes !== undefined && before!.length > 0 && after!.length > 0);
        assert.equal(shown(apply(before!, after!, changes)), shown(after!));

        const lines = decodeLines(before!, encoding)!;
        for (const [index, { before: span }] of changes.entries()) {
          assert.equal(span.start, lines[span.line]?.start ?? before!.length);
          assert.ok(span.start > (changes[index - 1]?.before.end ?? -1));
        }
        const chosen = changes.filter((_, index) => (choice >> index) & 1);
        const growth = chosen.reduce((sum, change) => sum + change.after.lines - change.before.lines, 0);
        assert.equal(decodeLines(apply(before!, after!, chosen), encoding)?.length, lines.length + growth);
      }),
      seeded(1000),
    );
  });
});
