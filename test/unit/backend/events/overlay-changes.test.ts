import assert from 'node:assert/strict';
import fc from 'fast-check';
import { shiftSpan, type Hunk, type OverlayEntry } from '../../../../src/extension/modules/chat/backend/events/files';
import { entryChange, withEntryChanges } from '../../../../src/extension/modules/chat/backend/events/overlay-changes';
import { seedOfCommit } from '../../../support/size';

const file = (hash: string) => ({ kind: 'file', hash, size: 1 }) as const;
const entryWith = (acceptedHunks: Hunk[], pendingHunks: Hunk[]): OverlayEntry => ({
  ...{ path: 'a', base: file('1'), accepted: file('2'), staged: file('3') },
  acceptedHunks,
  pendingHunks,
});
const hunkAt = (id: number, moved = 0, lines = 1): Hunk => {
  const span = { start: 10 * id, end: 10 * id + 5, line: id, lines };
  return { id: String(id), before: shiftSpan(span, moved, moved), after: span };
};
const overlayOf = (entry: OverlayEntry) => new Map([[entry.path, entry]]);

describe('a stored change to an entry', () => {
  it('gives back the entry, whatever became of the earlier hunks', () => {
    const hunks = fc
      .uniqueArray(fc.tuple(fc.nat(12), fc.nat(1), fc.nat(1)), { selector: ([id]) => id })
      .map((list) => list.toSorted(([a], [b]) => a - b).map((each) => hunkAt(...each)));
    const entry = fc.tuple(hunks, hunks).map((lists) => entryWith(...lists));
    const property = fc.property(entry, entry, (earlier, later) => {
      assert.deepEqual(withEntryChanges(overlayOf(earlier), [entryChange(later, earlier)]), overlayOf(later));
    });
    fc.assert(property, { seed: seedOfCommit(), numRuns: 500 });
  });

  it('takes no hunks from another entry than it was made from', () => {
    const earlier = entryWith([], [hunkAt(1), hunkAt(2)]);
    const change = entryChange(entryWith([hunkAt(1)], [hunkAt(2)]), earlier);
    for (const found of [overlayOf(entryWith([], [hunkAt(1), hunkAt(2, 1)])), new Map<string, OverlayEntry>()]) {
      assert.deepEqual(withEntryChanges(found, [change]), overlayOf(entryWith([hunkAt(1)], [])));
    }
  });

  it('cannot multiply the earlier hunks', () => {
    const earlier = entryWith([], [hunkAt(1), hunkAt(2)]);
    const change = entryChange(earlier, earlier);
    const doubled = { ...change, pendingHunks: [...change.pendingHunks, ...change.pendingHunks] };
    assert.deepEqual(withEntryChanges(overlayOf(earlier), [doubled]).get('a')!.pendingHunks, []);
  });
});
