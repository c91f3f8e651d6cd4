import assert from 'node:assert/strict';
import { diffLines } from '../../../../src/extension/modules/chat/backend/text/diff';
import { editText } from '../../../../src/extension/modules/chat/backend/text/edit';
import { mergeText } from '../../../../src/extension/modules/chat/backend/text/merge';
import { rewriteText } from '../../../../src/extension/modules/chat/backend/text/rewrite';
import { decodeText } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { numbered, raw } from './samples';

const LINES = 20_000;
const awkward = (index: number) => `const v${index} = "\xff";${index % 3 ? '' : '\r'}`;
const repeated = (index: number) => `v${(index * index) % 47}`;
const minified = `${'a=f(b,12);'.repeat(500_000)}"\xff"\n`;

const CASES: [name: string, before: string, after: string][] = [
  ['a rewrite', numbered(LINES, (index) => `old ${index}`), numbered(LINES, (index) => `new ${index}`)],
  ['a reversal', numbered(LINES, awkward), numbered(LINES, (index) => awkward(LINES - 1 - index))],
  ['a reversal of repeated lines', numbered(LINES, repeated), numbered(LINES, (index) => repeated(LINES - 1 - index))],
  ['a change all along a 5 MB line', minified, minified.replaceAll('12', '345')],
];

describe('large files', () => {
  for (const [name, before, after] of CASES) {
    it(`diffs, rewrites, edits and merges ${name} exactly`, () => {
      const [old, now] = [raw(before), raw(after)];
      const [oldText, newText] = [decodeText(old)!, decodeText(now)!];
      const growth = diffLines(old, now)!.reduce((sum, change) => sum + change.after.lines - change.before.lines, 0);
      assert.equal(growth, 0);
      assert.ok(now.equals(rewriteText(old, newText)));
      assert.ok(now.equals(editText(old, { oldText, newText }).bytes));

      const merged = mergeText(raw(`a\nb\n${before}`), raw(`A\nb\n${before}`), raw(`a\nb\n${after}`));
      assert.ok('bytes' in merged && raw(`A\nb\n${after}`).equals(merged.bytes));
    });
  }
});
