import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openJsonStore } from '../../../../../src/extension/modules/chat/backend/storage/json/json-store';
import { openMemoryStore } from '../../../../../src/extension/modules/chat/backend/storage/memory-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../../support/folders';
import { append, appendAll, noise, record } from '../appends';
import { imageOf, PowerCut, restore, watchingStore, type Image } from './crashes';

const [own, shared, late] = ['own', 'shared', 'late'].map((seed) => blobOf(noise(seed, 150)));
const seed = Number(process.env.GREENROOM_POWER_SEED ?? 1);

/** Every way in which a store changes. */
const steps: ((store: StateStore) => Promise<void>)[] = [
  (store) => store.append(append('a', 0, { blobs: [own, shared], snapshot: '1' })),
  (store) => store.append(append('a', 1, { records: [record('x'.repeat(100)), record(3)] })),
  (store) => appendAll(store, [append('b', 0, { blobs: [shared] }), append('a', 3), append('b', 1, { blobs: [late] })]),
  (store) => store.append(append('a', 4, { snapshot: '5' })),
  (store) => store.delete('a'),
  (store) => store.append(append('b', 2)),
];

async function contentsOf(store: StateStore) {
  const heads = await store.list('session');
  const streams = heads.map(async (head) => [head, await store.read(head.id), await store.snapshot(head.id)]);
  const blobs = [own, shared, late].map(({ hash }) => store.blob(hash).catch(({ code }) => code));
  return Promise.all([...streams, ...blobs]);
}

describe('a JSON store that is interrupted', () => {
  /** What the store holds after each number of steps. */
  const expected: unknown[] = [];
  let folder: string;
  let store: StateStore;

  before(async () => {
    const model = openMemoryStore();
    for (const step of [async () => undefined, ...steps]) {
      await step(model);
      expected.push(await contentsOf(model));
    }
  });
  beforeEach(async () => (store = await openJsonStore((folder = makeFolder()))));
  afterEach(() => store.close());

  const withoutSyncs = (work: () => Promise<void>) => watchingStore(folder, () => undefined, work);

  async function checkHolds(...counts: number[]) {
    const found = await contentsOf(store);
    const count = counts.find((each) => isDeepStrictEqual(found, expected[each])) ?? counts[0];
    assert.deepEqual(found, expected[count]);
    return count;
  }

  /** Runs the steps, and then recovers from what `crash` says was left before each operation and after each step. */
  async function crashEverywhere(crash: () => Image, synced: (path: string) => void = () => undefined) {
    const crashes: { image: Image; counts: number[] }[] = [];
    for (const [done, step] of steps.entries()) {
      const before = (operation: string, path: string) => {
        if (operation !== 'readSync') crashes.push({ image: crash(), counts: [done, done + 1] });
        if (operation === 'sync') synced(path);
      };
      await watchingStore(folder, before, () => step(store));
      crashes.push({ image: crash(), counts: [done + 1] });
    }
    assert.ok(crashes.length > 60, `only ${crashes.length} crashes`);
    for (const { image, counts } of crashes) {
      restore(folder, image);
      await withoutSyncs(async () => {
        const count = await checkHolds(...counts);
        await steps[count]?.(store);
        await checkHolds(Math.min(count + 1, steps.length));
      });
    }
  }

  it('has each change wholly or not at all, and goes on, after a kill at any operation', async () => {
    await crashEverywhere(() => imageOf(folder));
  });

  it('loses nothing that it acknowledged in a power cut at any operation', async () => {
    const disk = new PowerCut(folder, seed);
    await crashEverywhere(
      () => disk.image(),
      (path) => disk.synced(path),
    );
  });

  for (const ignored of ['pending.json', 'streams', '.jsonl', 'blobs']) {
    it(`would fail that test if it did not sync ${ignored}`, async () => {
      const disk = new PowerCut(folder, 0);
      const test = crashEverywhere(
        () => disk.image(),
        (path) => path.endsWith(ignored) || disk.synced(path),
      );
      await assert.rejects(test, { code: /^(ERR_ASSERTION|damaged)$/ });
    });
  }

  it('says that the disk is full at any operation, keeps earlier work, and goes on once there is room', async () => {
    for (const [done, step] of steps.entries()) {
      const start = imageOf(folder);
      for (let nth = 1; ; nth++) {
        restore(folder, start);
        let count = 0;
        const fill = (operation: string) => {
          if (!['writeSync', 'sync'].includes(operation) || ++count < nth) return;
          throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
        };
        const error = await watchingStore(folder, fill, () => step(store)).catch((thrown) => thrown);
        if (count < nth) break;
        assert.match(error?.message, /the disk is full/);
        await withoutSyncs(async () => {
          if ((await checkHolds(done, done + 1)) === done) await step(store);
        });
      }
      await checkHolds(done + 1);
    }
  });
});
