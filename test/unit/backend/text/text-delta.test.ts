import assert from 'node:assert/strict';
import fc from 'fast-check';
import { hashOf } from '../../../../src/extension/modules/chat/backend/events/blob';
import { applyDelta, deltaBetween, skipBase } from '../../../../src/extension/modules/chat/backend/text/text-delta';

describe('a delta', () => {
  it('gives back the new text after a trip through JSON, whatever was moved, repeated or cut in half', () => {
    const pieces = fc.array(fc.constantFrom('a'.repeat(40), hashOf('b'), '😀'.repeat(20), '\uD83D', '\0', '"x'));
    const text = pieces.map((parts) => parts.join(''));
    const property = fc.property(text, text, (base, next) => {
      assert.equal(applyDelta(base, JSON.parse(JSON.stringify(deltaBetween(base, next)))), next);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('holds only what is new in a text that changed in several places', () => {
    const [a, b, c] = ['a', 'b', 'c'].map((seed) => hashOf(seed).repeat(3) + hashOf(seed + seed));
    const delta = deltaBetween(`${a}${b}${c}`, `<${c}|${a}|new|${b}>`);
    assert.deepEqual(
      delta.filter((piece) => typeof piece === 'string'),
      ['<', '|', '|new|', '>'],
    );
  });

  it('is refused on a text that it does not fit, and if it would grow beyond any state', () => {
    assert.throws(() => applyDelta('short', [[2, 4]]), { code: 'damaged' });
    assert.throws(() => applyDelta('x'.repeat(1e6), new Array(1000).fill([0, 1e6])), { code: 'damaged' });
  });

  it('is at most 93 links from the first of 32,768 versions', () => {
    const links = [0];
    for (let version = 1; version < 32_768; version++) links.push(links[skipBase(version)]! + 1);
    assert.equal(Math.max(...links), 93);
  });
});
