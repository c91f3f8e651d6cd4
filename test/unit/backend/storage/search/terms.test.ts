import assert from 'node:assert/strict';
import fc from 'fast-check';
import { tokenizedTerms, wordsOf } from '../../../../../src/extension/modules/chat/backend/storage/search/terms';

describe('the indexed terms of a text', () => {
  it('start with the terms that a query of the same text has, whichever of its runs are plain', () => {
    const unit = fc.constantFrom(...'aB1_+#.- \n\t\0\u00a0\u3000é字'.split(''), 'x'.repeat(32));
    const property = fc.property(fc.string({ unit, maxLength: 20 }), (text) => {
      const parts = wordsOf(text).flatMap((word) => word.parts.map(({ term }) => term));
      const [first] = tokenizedTerms(text).split('\ue000');
      assert.deepEqual(first.split(' ').filter(Boolean), parts);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('have its words a second time only if it has an identifier', () => {
    assert.equal(tokenizedTerms('Get the name'), ' get the name ');
    assert.equal(tokenizedTerms('the userName'), ' the user name \ue000 the username ');
  });
});
