import assert from 'node:assert/strict';
import type { ReviewDocument, ReviewLine } from '../../../../src/extension/modules/chat/backend';
import { farChange, reachesFar, withChangesDrawn } from '../../../../src/extension/modules/chat/ui/review/long-lines';

function reviewOf(...lines: ReviewLine[]): ReviewDocument {
  const hunk = { id: 'h', state: 'pending', line: 1, added: 1, removed: 1, start: 0, end: lines.length } as const;
  return { path: 'a', lines, hunks: [hunk], marks: [] };
}

const changedAt = (...columns: number[]): ReviewLine => ({
  kind: 'added',
  text: columns.reduce((text, column) => `${text.padEnd(column, '.')}new`, ''),
  words: columns.map((column) => [column, column + 3]),
});

describe('a change far along a line', () => {
  it('is where the review scrolls to, unless it is near the start', () => {
    const [far, near] = [reviewOf({ kind: 'removed', text: '' }, changedAt(300)), reviewOf(changedAt(4, 300))];
    assert.deepEqual(farChange(far, far.hunks[0]), { row: 1, range: [300, 303] });
    assert.equal(farChange(near, near.hunks[0]), undefined);
  });

  it('is named even behind a nearer change, or behind blanks in a new line', () => {
    const reviews = [
      changedAt(4, 300),
      { kind: 'added', text: `ok();${' '.repeat(300)}bad();` } as const,
      changedAt(4),
    ];
    const named = reviews.map((line) => reviewOf(line)).map((review) => reachesFar(review, review.hunks[0]));
    assert.deepEqual(named, [true, true, false]);
  });

  it('is brought within what the editor draws, by leaving out unchanged text', () => {
    const [{ text, words }] = withChangesDrawn(reviewOf(changedAt(5, 20_000, 50_000))).lines;
    assert.ok(text.length < 1000);
    assert.deepEqual(
      words!.map((range) => text.slice(...range)),
      ['new', 'new', 'new'],
    );
    assert.match(text, /⋯ 29,797 unchanged characters ⋯/);
  });
});
