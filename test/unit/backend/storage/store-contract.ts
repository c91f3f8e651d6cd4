import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blobOf } from '../../../../src/extension/modules/chat/backend/model/blob';
import type { StateStore } from '../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../support/folders';
import { append, noise, record } from './appends';
import { until } from './lock/processes';

/** What every `StateStore` must do. `openIn` opens the store that belongs to a folder. */
export function storeContract(openIn: (folder: string) => Promise<StateStore>) {
  let folder: string;
  let store: StateStore;
  const opened: StateStore[] = [];
  const open = async () => opened[opened.push(await openIn(folder)) - 1];
  const listed = async () => (await store.list('session')).map(({ id }) => id);

  beforeEach(async () => {
    folder = makeFolder();
    store = await open();
  });
  afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));

  it('knows nothing of a stream or a blob that it was never given', async () => {
    assert.deepEqual(await store.read('a'), []);
    assert.equal(await store.head('a'), undefined);
    assert.equal(await store.snapshot('a'), undefined);
    await assert.rejects(store.blob('0'.repeat(64)), { code: 'not-found' });
    await store.delete('a');
  });

  it('finishes calls in order before it closes, refuses later ones, and keeps everything', async () => {
    const blob = blobOf(noise('b', 100));
    const last = append('a', 1, { records: [record(2), record(3)], blobs: [blob], snapshot: '[3]', updatedAt: 7 });
    await Promise.all([store.append(append('a', 0, { records: [record(1)] })), store.append(last), store.close()]);
    await assert.rejects(store.read('a'), { code: 'invalid' });

    store = await open();
    const expected = [1, 2, 3].map((position) => ({ ...record(position), position }));
    assert.deepEqual(await store.read('a'), expected);
    const head = { id: 'a', kind: 'session', position: 3, updatedAt: 7, summary: last.summary };
    assert.deepEqual(await store.head('a'), head);
    assert.deepEqual(await store.snapshot('a'), { position: 3, data: '[3]' });
    assert.deepEqual(Buffer.from(await store.blob(blob.hash)), blob.bytes);
  });

  it('lets one of two writers at the same position win, and stores nothing of the other', async () => {
    const other = await open();
    const blobs = [blobOf(noise('0', 10)), blobOf(noise('1', 10))];
    const writes = [store, other].map((each, index) => each.append(append('a', 0, { blobs: [blobs[index]] })));
    const loser = (await Promise.allSettled(writes)).findIndex(({ status }) => status === 'rejected');
    await assert.rejects(writes[loser], { code: 'stale' });
    await assert.rejects(store.blob(blobs[loser].hash), { code: 'not-found' });
    await assert.rejects(store.append(append('a', 2)), { code: 'stale' });
    assert.equal((await other.read('a')).length, 1);
  });

  it('reads any range as a filter of all the records would', async () => {
    const all = Array.from({ length: 30 }, (_, index) => ({
      ...record(index, 'xyzx'[index % 4]),
      position: index + 1,
    }));
    await store.append(append('a', 0, { records: all }));
    await store.append(append('b', 0, { records: all }));
    const types = fc.array(fc.constantFrom('x', 'y', 'z', 'none'), { maxLength: 3 });
    const [after, through, limit] = [fc.nat(35), fc.nat(35), fc.nat(35)];
    const ranges = fc.record({ after, through, limit, types, newestFirst: fc.boolean() }, { requiredKeys: [] });
    const property = fc.asyncProperty(ranges, async (range) => {
      const matches = all
        .filter(({ position }) => position > (range.after ?? 0) && position <= (range.through ?? 30))
        .filter(({ type }) => range.types?.includes(type) ?? true);
      assert.deepEqual(
        await store.read('a', range),
        (range.newestFirst ? matches.reverse() : matches).slice(0, range.limit),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('gives back any id, text and bytes unchanged', async () => {
    const values = ['\uFEFFbom', 'nul\0', '\uD800', '日本語 😀', 'x'.repeat(3e6)];
    const contents = [
      Buffer.alloc(0),
      Buffer.from('pooled'),
      Buffer.alloc(1e6, 'ab'),
      noise('n', 1e5).subarray(5, 9e4),
    ];
    for (const id of ['', "'; DROP TABLE streams; --", '__proto__', '../😀', 'a\0b', 'a', '1', '01']) {
      await store.append(append(id, 0));
      assert.equal((await store.head(id))?.id, id);
      assert.equal((await store.read(id))[0].data, record(`${id} 1`).data);
    }
    await store.append(append('b', 0, { records: values.map((value) => record(value)), blobs: contents.map(blobOf) }));
    assert.deepEqual(
      (await store.read('b')).map(({ data }) => JSON.parse(data)),
      values,
    );
    for (const bytes of contents) assert.ok(bytes.equals(await store.blob(blobOf(bytes).hash)));
  });

  it('refuses an append that it could not give back', async () => {
    await store.append(append('a', 0));
    const wrong = [
      { records: [{ ...record(1), data: '"\uD800"' }] },
      { records: [{ ...record(1), at: NaN }] },
      { blobs: [{ hash: '0'.repeat(64), bytes: noise('b', 9) }] },
      { kind: 'saved-state' as const },
    ];
    for (const rest of wrong) await assert.rejects(store.append(append('a', 1, rest)), { code: 'invalid' });
    assert.equal((await store.head('a'))?.position, 1);
  });

  it('finds the newest snapshot at or before a position', async () => {
    for (let position = 0; position < 2; position++)
      await store.append(append('a', position, { snapshot: `${position + 1}` }));
    await store.append(append('a', 2));
    assert.deepEqual(await store.snapshot('a'), { position: 2, data: '2' });
    assert.deepEqual(await store.snapshot('a', 1), { position: 1, data: '1' });
    assert.equal(await store.snapshot('a', 0), undefined);
  });

  it('lists one kind, by time and then by last append', async () => {
    await store.append(append('a', 0, { updatedAt: 5 }));
    await store.append(append('new', 0, { updatedAt: 9 }));
    await store.append(append('b', 0, { updatedAt: 5 }));
    await store.append(append('state', 0, { kind: 'saved-state' }));
    assert.deepEqual(await listed(), ['new', 'b', 'a']);
    await store.append(append('a', 1, { updatedAt: 5 }));
    assert.deepEqual(await listed(), ['new', 'a', 'b']);
  });

  it('deletes a stream with the blobs that only it holds, and lets its id start afresh', async () => {
    const [own, shared] = [blobOf(noise('own', 9)), blobOf(noise('shared', 9))];
    await store.append(append('a', 0, { blobs: [own, shared], snapshot: '1' }));
    await store.append(append('b', 0, { blobs: [shared] }));
    await store.delete('a');
    assert.deepEqual([await listed(), await store.read('a'), await store.snapshot('a')], [['b'], [], undefined]);
    await assert.rejects(store.blob(own.hash), { code: 'not-found' });
    assert.equal((await store.blob(shared.hash)).length, 9);
    await store.delete('b');
    await assert.rejects(store.blob(shared.hash), { code: 'not-found' });
    await store.append(append('a', 0));
  });

  it("reports its own and others' appends and deletions, from when it is asked until it is told to stop", async () => {
    const other = await open();
    await store.append(append('before', 0));
    const [heard, heardByStopped]: string[][] = [[], []];
    store.watch((ids) => heard.push(...ids));
    store.watch((ids) => heardByStopped.push(...ids))();
    const changes = [
      () => other.append(append('theirs', 0)),
      () => store.append(append('mine', 0)),
      () => other.delete('mine'),
      () => other.append(append('mine', 0)),
      () => store.delete('theirs'),
    ];
    for (const [index, change] of changes.entries()) {
      await change();
      await until(() => heard.length > index);
    }
    assert.deepEqual([heard, heardByStopped], [['theirs', 'mine', 'mine', 'mine', 'theirs'], []]);
  });

  it('gives a lease to one holder, and to a waiter once that one releases it or closes', async () => {
    const other = await open();
    const name = 'run/../a:?';
    assert.equal(await other.isLeased(name), false);
    const lease = await store.lease(name);
    assert.deepEqual([await store.lease(name), await other.lease(name, 20)], [undefined, undefined]);
    assert.deepEqual([await store.isLeased(name), await other.isLeased(name)], [true, true]);
    assert.ok(await other.lease('another'));

    const waiting = other.lease(name, 50_000);
    await lease?.release();
    const second = await waiting;
    await lease?.release();
    assert.equal(await store.isLeased(name), true);
    await other.close();
    await second?.release();
    assert.ok(await store.lease(name));
  });

  it('ends a wait for a lease when it closes', async () => {
    await store.lease('run');
    await Promise.all([assert.rejects(store.lease('run', 600_000), { code: 'invalid' }), store.close()]);
  });

  it('never fails a lease because someone asks about it', async () => {
    const other = await open();
    let isDone = false;
    const asking = (async () => {
      while (!isDone) await Promise.all([other.isLeased('run'), other.head('a')]);
    })();
    try {
      for (let round = 0; round < 100; round++) {
        const lease = await store.lease('run');
        assert.ok(lease);
        await lease.release();
      }
    } finally {
      isDone = true;
      await asking;
    }
  });
}
