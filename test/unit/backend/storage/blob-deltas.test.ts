import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blobOf, type Blob } from '../../../../src/extension/modules/chat/backend/events/blob';
import { chainOf, loadBlob, storeBlobs } from '../../../../src/extension/modules/chat/backend/storage/blob-deltas';
import { noise, versions } from './appends';

describe('blobs that are stored as deltas', () => {
  let stored: Map<string, Uint8Array>;
  const lookUp = (hash: string) => stored.get(hash);
  const store = (...blobs: Blob[]) => storeBlobs(blobs, lookUp, (hash, bytes) => stored.set(hash, bytes));
  const isIntact = ({ hash, bytes }: Blob) => Buffer.from(bytes).equals(loadBlob(hash, lookUp) ?? Buffer.from('lost'));

  /** Stores both, and gives the bytes that `after` takes. */
  function costOf(before: Uint8Array, after: Uint8Array) {
    const [old, edited] = [blobOf(before), blobOf(after)];
    store(old, { ...edited, similar: [old.hash] });
    assert.ok(isIntact(edited));
    return stored.get(edited.hash)!.length;
  }

  beforeEach(() => (stored = new Map()));

  it('cost about what was inserted, whatever is cut, inserted or moved', () => {
    const edit = fc.record({ at: fc.nat(), cut: fc.nat(900), insert: fc.uint8Array(), moves: fc.boolean() });
    const property = fc.property(fc.nat(), fc.array(edit, { maxLength: 8 }), (seed, edits) => {
      stored.clear();
      const before = noise(`${seed}`, 2e4);
      const after = edits.reduce((bytes, { at, cut, insert, moves }) => {
        const [start, end] = [at % bytes.length, (at % bytes.length) + cut];
        const moved = moves ? [bytes.subarray(start, end)] : [];
        return Buffer.concat([...moved, bytes.subarray(0, start), insert, bytes.subarray(end)]);
      }, before);
      const most = edits.reduce((sum, { insert }) => sum + insert.length + 300, 100);
      return after.equals(before) || costOf(before, after) <= most;
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('stay small for edits that are far apart in a file of equal or nearly equal lines', () => {
    const kinds = [
      () => 'same\n',
      (n: number) => `    { "id": ${n}, "kind": "row", "tags": [], "note": null },\n`,
      (n: number) => `${`${n}`.padEnd(127, ',0')}\n`,
    ];
    for (const line of kinds) {
      const lines = Array.from({ length: 50_000 }, (_, n) => line(n));
      const edited = lines.with(10, 'first\n').with(25_000, '').with(49_990, 'last\n');
      const cost = costOf(Buffer.from(lines.join('')), Buffer.from(edited.join('')));
      assert.ok(cost < 400, `${cost} bytes for ${line(1)}`);
    }
  });

  it('have at most 16 in a chain, and never store the file whole again for small edits', () => {
    const all = versions('file', 1e5, 100);
    for (const blob of all) assert.deepEqual(store(blob), [...chainOf(blob.hash, lookUp).keys()]);
    assert.equal(Math.max(...all.map(({ hash }) => chainOf(hash, lookUp).size)), 17);
    assert.ok(all.slice(1).every(({ hash }) => stored.get(hash)!.length < 4000));
    assert.ok(all.every(isIntact));
  });

  it('are not made of a small file, nor of one that is mostly new', () => {
    assert.equal(costOf(noise('small', 8000), noise('small', 8001)), 8001);
    assert.equal(costOf(noise('old', 2e4), Buffer.concat([noise('old', 9000), noise('new', 11_000)])), 2e4);
  });

  it('are never returned wrong, whichever byte is damaged', () => {
    const [original, edited] = versions('file', 1e4, 1);
    store(original, edited);
    const delta = stored.get(edited.hash)!;
    for (let at = 0; at < delta.length; at++) {
      for (const damaged of [delta.with(at, delta[at] ^ 1), delta.subarray(0, at)]) {
        assert.equal(
          loadBlob(edited.hash, (hash) => (hash === edited.hash ? damaged : lookUp(hash))),
          undefined,
        );
      }
    }
  });

  it('are mended by storing their damaged base again, or themselves', () => {
    const [original, second, third] = versions('file', 1e4, 2);
    store(original, second, third);
    stored.set(original.hash, noise('damage', 1e4));
    assert.deepEqual(store(second), [second.hash]);
    assert.deepEqual([original, second, third].map(isIntact), [false, true, true]);
    store({ ...original, similar: [third.hash] });
    assert.deepEqual([isIntact(original), chainOf(original.hash, lookUp).size], [true, 1]);
  });

  it("are told from a user's file that holds a delta", () => {
    const [original, edited] = versions('file', 1e4, 1);
    store(original, edited);
    const copy = blobOf(stored.get(edited.hash)!);
    assert.deepEqual([store(copy), isIntact(copy)], [[copy.hash], true]);
  });
});
