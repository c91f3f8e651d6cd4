import assert from 'node:assert/strict';
import {
  age,
  durationInWords,
  firstFew,
  shortened,
  sizeInWords,
  tokensInWords,
  usageFigures,
} from '../../../src/shared/wording';

describe('wording', () => {
  it('gives a size in its largest unit', () => {
    assert.deepEqual([0, 1023, 1536, 5 * 1024 ** 4].map(sizeInWords), ['0 B', '1023 B', '1.5 KB', '5120 GB']);
  });

  it('gives only those figures of a usage that are known, and rounds none of them to nothing', () => {
    assert.deepEqual(usageFigures({ inputTokens: 0, outputTokens: 0, cachedTokens: 0 }), []);
    assert.deepEqual(
      usageFigures(
        { inputTokens: 900, outputTokens: 50, cachedTokens: 899, cost: 0.002 },
        { tokens: 950, window: 1e6 },
      ),
      ['<1% of context', '950 tokens', '99% cached', '<$0.01'],
    );
  });

  it('adds up the tokens sent and received', () => {
    assert.equal(tokensInWords({ inputTokens: 12_000, outputTokens: 345 }), '12.3K tokens');
  });

  it('rounds a duration down to its two largest units', () => {
    assert.deepEqual(
      [-1, 0.9, 59.9, 60, 185, 3601, 50_580, 187_260].map((seconds) => durationInWords(seconds * 1000)),
      ['<1 s', '<1 s', '59 s', '1 min', '3 min 5 s', '1 h', '14 h 3 min', '2 d 4 h'],
    );
  });

  it('gives an age in its largest whole unit, and takes a time in the future as now', () => {
    const now = Date.parse('2026-03-10T12:00:00Z');
    assert.deepEqual(
      [-5, 0.9, 59, 60, 1439, 1440, 4000].map((minutes) => age(new Date(now - minutes * 60_000).toISOString(), now)),
      ['just now', 'just now', '59 min ago', '1 hour ago', '23 hours ago', '1 day ago', '2 days ago'],
    );
  });

  it('names the first few items and counts the rest', () => {
    assert.deepEqual([firstFew(['a', 'b'], 2), firstFew(['a', 'b', 'c'], 2)], ['a, b', 'a, b and 1 more']);
  });

  it('shortens a text by whole characters, and only if it is too long', () => {
    assert.deepEqual(
      ['😀😀😀', '😀😀😀😀', 'a bcd'].map((text) => shortened(text, 3)),
      ['😀😀😀', '😀😀…', 'a…'],
    );
  });
});
