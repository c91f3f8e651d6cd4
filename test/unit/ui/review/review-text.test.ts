import assert from 'node:assert/strict';
import { marginOf, reviewText } from '../../../../src/extension/modules/chat/ui/review/review-text';

describe("a review's text", () => {
  it('has one line of the same length for each line of the review, whatever the lines hold', () => {
    const texts = ['a\rb', '', 'c\u2028d\u2029', 'new\nline in a file name'];

    const text = reviewText({ path: 'a', hunks: [], lines: texts.map((text) => ({ kind: 'context', text })) });

    assert.deepEqual(
      text.split(/[\r\n\u2028\u2029]/).map((line) => line.length),
      [...texts.map((line) => line.length), 0],
    );
  });

  it('has margins of one width, with a sign that does not depend on colour', () => {
    const margins = [
      marginOf({ kind: 'context', text: '', oldNumber: 9, newNumber: 100 }, 3, false),
      marginOf({ kind: 'removed', text: '', oldNumber: 10 }, 3, false),
      marginOf({ kind: 'added', text: '', newNumber: 101 }, 3, false),
      marginOf({ kind: 'context', text: '', oldNumber: 11, newNumber: 102 }, 3, true),
    ];

    assert.deepEqual(
      margins.map((margin) => margin.replaceAll('\u00a0', '.')),
      ['..9.100..', '.10.....−', '....101.+', '.11.102.✓'],
    );
  });
});
