import assert from 'node:assert/strict';
import fc from 'fast-check';
import { copyOfMap, MapIndex } from '../../../src/shared/maps';
import { seedOfCommit } from '../../support/size';

describe('a copy of a large map', () => {
  it('acts as a Map does, and leaves every earlier copy as it was', () => {
    const change = fc.tuple(fc.nat(20), fc.option(fc.constantFrom('a', 'b', 'ab', 'c')));
    const byLetter = new MapIndex<string>((value) => [...value]);
    const property = fc.property(fc.array(fc.array(change, { maxLength: 6 }), { minLength: 10 }), (steps) => {
      const first = new Map(Array.from({ length: 280 }, (_, key) => [String(key), key % 2 ? 'a' : 'c']));
      const versions = [{ actual: copyOfMap(first), expected: first }];
      for (const changes of steps) {
        const last = versions.at(-1)!;
        const next = { actual: copyOfMap(last.actual), expected: new Map(last.expected) };
        for (const [key, value] of changes) {
          for (const map of [next.actual, next.expected]) {
            if (value === null) map.delete(String(270 + key));
            else map.set(String(270 + key), value);
          }
        }
        versions.push(next);
      }
      for (const { actual, expected } of versions) {
        assert.deepEqual([actual.size, [...actual]], [expected.size, [...expected]]);
        for (let key = 270; key <= 290; key++) assert.equal(actual.get(String(key)), expected.get(String(key)));
        const withA = [...expected].flatMap(([key, value]) => (value.includes('a') ? key : []));
        assert.deepEqual(byLetter.find(actual, new Set('a')).sort(), withA.sort());
      }
    });
    fc.assert(property, { seed: seedOfCommit(), numRuns: 50 });
  });
});
