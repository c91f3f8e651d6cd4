import assert from 'node:assert/strict';
import fc from 'fast-check';
import { nearScreen } from '../../../../src/extension/modules/chat/ui/review/review-text';

describe("a review's painted lines", () => {
  it('cover the screen and at most 300 more on each side, however far down it is', () => {
    fc.assert(
      fc.property(fc.nat(1_000_000), fc.nat(200), (top, height) => {
        const { from, to } = nearScreen(top, top + height);
        assert.ok(from >= 0 && from <= top && top - from <= 300);
        assert.ok(to > top + height && to - top - height <= 300);
      }),
    );
  });
});
