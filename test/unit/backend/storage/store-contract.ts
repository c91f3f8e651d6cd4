import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blobOf } from '../../../../src/extension/modules/chat/backend/events/blob';
import type { StateStore, SummaryFilter } from '../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../support/folders';
import { until } from '../system/lock/processes';
import { append, appendAll, assertHolds, noise, record, said, versions } from './appends';

/**
 * What a back end may lack. No test is left out for it.
 * - `keeping`: it has its streams when it is opened again. Without that, it must open empty.
 * - `sharing`: it can be open twice at once. Without that, one opening plays both parts.
 */
type Capability = 'keeping' | 'sharing';

/** What every `StateStore` must do. `openIn` opens the store that belongs to a folder, which is new for each test. */
export function storeContract(
  openIn: (folder: string) => Promise<StateStore>,
  { lacks = [] }: { lacks?: Capability[] } = {},
) {
  const [keeps, shares] = [!lacks.includes('keeping'), !lacks.includes('sharing')];
  let folder: string;
  let store: StateStore;
  const opened: StateStore[] = [];
  const open = async () => opened[opened.push(await openIn(folder)) - 1];
  const openOther = async () => (shares ? open() : store);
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

  it(`finishes calls in order before it closes, refuses later ones, and keeps ${keeps ? 'all' : 'nothing'}`, async () => {
    const blob = blobOf(noise('b', 100));
    const last = append('a', 1, { records: [record(2), record(3)], blobs: [blob], snapshot: '[3]', updatedAt: 7 });
    await Promise.all([store.append(append('a', 0, { records: [record(1)] })), store.append(last), store.close()]);
    await assert.rejects(store.read('a'), { code: 'invalid' });
    await assert.rejects(store.lease('run'), { code: 'invalid' });

    store = await open();
    if (!keeps) return assert.deepEqual(await listed(), []);
    const expected = [1, 2, 3].map((position) => ({ ...record(position), position }));
    assert.deepEqual(await store.read('a'), expected);
    const head = { id: 'a', kind: 'session', position: 3, updatedAt: 7, summary: last.summary };
    assert.deepEqual(await store.head('a'), head);
    assert.deepEqual(await store.snapshot('a'), { position: 3, data: '[3]' });
    assert.deepEqual(Buffer.from(await store.blob(blob.hash)), blob.bytes);
  });

  it('lets one of two writers at the same position win, and stores nothing of the other', async () => {
    const other = await openOther();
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
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('gives back any id, text and bytes unchanged', async () => {
    const values = ['\uFEFFbom', 'nul\0', '\uD800', '日本語 😀', 'x'.repeat(1e6)];
    const contents = [
      Buffer.alloc(0),
      Buffer.from('pooled'),
      Buffer.alloc(1e6, 'ab'),
      noise('n', 1e5).subarray(5, 9e4),
    ];
    for (const id of ['', "'; DROP TABLE streams; --", '__proto__', '../😀', 'a\0b', 'a', 'A', '1', '01']) {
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

  it('gives back JSON text as it was spelled', async () => {
    const texts = ['{ "b": 1.0,\n"2": 1e3, "b": -0 }', '"\\u0041\u2028"', '12345678901234567890', '{"__proto__":1}'];
    for (const [index, data] of texts.entries()) {
      await store.append(append('a', index, { records: [{ ...record(0), data }], summary: data, snapshot: data }));
      const [last] = await store.read('a', { after: index });
      const given = [last.data, (await store.head('a'))?.summary, (await store.snapshot('a'))?.data];
      assert.deepEqual(given, [data, data, data]);
    }
  });

  it('takes an append without records as a new summary and snapshot', async () => {
    await store.append(append('a', 0, { snapshot: '1' }));
    await store.append(append('a', 1, { records: [], summary: '2', snapshot: '2' }));
    assert.deepEqual(await store.head('a'), { id: 'a', kind: 'session', position: 1, updatedAt: 1, summary: '2' });
    assert.deepEqual(await store.snapshot('a'), { position: 1, data: '2' });
  });

  it('stores all the appends of a spool, or none', async () => {
    await store.append(append('a', 0));
    const blob = blobOf(noise('b', 9));
    const good = [append('b', 0, { blobs: [blob], records: [said('zebra')] }), append('a', 1), append('b', 1)];
    await assert.rejects(appendAll(store, [...good, append('a', 1)]), { code: 'stale' });
    await assert.rejects(appendAll(store, [...good, append('c', 0, { updatedAt: NaN })]), { code: 'invalid' });
    assert.deepEqual([await listed(), (await store.read('a')).length, await store.search('zebra')], [['a'], 1, []]);
    await assert.rejects(store.blob(blob.hash), { code: 'not-found' });

    await appendAll(store, []);
    await appendAll(store, good);
    assert.deepEqual(await listed(), ['b', 'a']);
    assert.deepEqual([(await store.read('a')).length, (await store.read('b')).length], [2, 2]);
    assert.equal((await store.blob(blob.hash)).length, 9);
  });

  it('finds records by their words, best first and then newest, until they are deleted', async () => {
    const other = await openOther();
    const found = async (...query: Parameters<StateStore['search']>) =>
      (await other.search(...query)).map(({ stream, position }) => `${stream}${position}`);
    await store.append(append('a', 0, { records: [record('cart'), said('The cart'), said('The cartography')] }));
    assert.deepEqual(await found('cart'), ['a2', 'a3']);
    await store.append(append('b', 0, { records: [said('The cart'), said('Café\0 getUserName 数据库')] }));
    assert.deepEqual(await found('cart'), ['b1', 'a2', 'a3']);
    assert.deepEqual([await found('cart', { limit: 1 }), await found('cart user'), await found(' ')], [['b1'], [], []]);
    assert.deepEqual(await found('"cart" 数据', { match: 'any' }), ['b2', 'b1', 'a2']);
    const hit = { stream: 'b', position: 2, type: 'note', at: record(0).at, snippet: 'Café getUserName 数据库' };
    assert.deepEqual(await other.search('user_name'), [{ ...hit, highlights: [[8, 16]] }]);
    assert.deepEqual(await store.read('b', { limit: 1 }), [{ ...record(0), position: 1 }]);
    await store.delete('b');
    assert.deepEqual(await found('cart'), ['a2', 'a3']);
  });

  it('says who holds its room, and gives back that of a deleted stream', async () => {
    const [own, shared] = [blobOf(noise('own', 2e5)), blobOf(noise('shared', 5e4))];
    await store.append(append('a', 0, { blobs: [own, shared] }));
    await store.append(append('b', 0, { blobs: [shared] }));
    const before = await store.usage();
    const heldBy = (holders: string) =>
      before.shares.filter((share) => [...share.holders].sort().join() === holders).reduce((n, s) => n + s.bytes, 0);
    assert.ok(heldBy('a') > heldBy('a,b') && heldBy('a,b') > heldBy('b'), JSON.stringify(before));

    await store.delete('a');
    await store.shrink();
    const after = await store.usage();
    assert.ok(after.bytes < before.bytes - 1e5, `${before.bytes} became ${after.bytes}`);
    assert.deepEqual([...new Set(after.shares.flatMap(({ holders }) => holders))], ['b']);
    assert.deepEqual(Buffer.from(await store.blob(shared.hash)), shared.bytes);
    await store.append(append('b', 1));
  });

  it('stores an edit of a large file in under 2% of its size, on average over many edits too', async () => {
    const [original, ...edited] = versions('file', 2e5, 20);
    await store.append(append('a', 0, { blobs: [original] }));
    const before = (await store.usage()).bytes;
    for (const [index, blob] of edited.entries())
      await store.append(append('a', index + 1, { blobs: [original, blob] }));
    const perEdit = ((await store.usage()).bytes - before) / edited.length;
    assert.ok(perEdit < 0.02 * original.bytes.length, `${perEdit} bytes`);
    await assertHolds(await openOther(), [original, ...edited]);
  });

  it('finds the versions of a file in a spool that does not say which they are', async () => {
    const [one, other] = [versions('one', 1e5, 5), versions('other', 1e5, 5)];
    const mixed = one.flatMap((blob, index) => [blob, other[index]]).map(({ bytes }) => blobOf(bytes));
    const before = (await store.usage()).bytes;
    await appendAll(
      store,
      mixed.map((blob, index) => append('a', index, { blobs: [blob] })),
    );
    assert.ok((await store.usage()).bytes - before < 2.5e5);
    await assertHolds(store, mixed);
  });

  it("keeps the bases of a stream's blobs when their own stream goes, and frees them with the last that needs them", async () => {
    const [first, second, third, fourth] = versions('file', 1e5, 3);
    await store.append(append('parent', 0, { blobs: [first, second, third] }));
    await store.append(append('edits', 0, { blobs: [fourth] }));
    await store.append(append('copies', 0, { blobs: [blobOf(second.bytes)] }));
    await store.delete('parent');
    await store.shrink();
    await assertHolds(store, [second, fourth]);
    await store.delete('edits');
    await store.shrink();
    await assertHolds(store, [second]);
    await assert.rejects(store.blob(third.hash), { code: 'not-found' });
    await store.delete('copies');
    for (const { hash } of [first, second]) await assert.rejects(store.blob(hash), { code: 'not-found' });
  });

  it('stores a blob whose similar ones are absent, unlike it or itself', async () => {
    const [unlike, blob] = [blobOf(noise('unlike', 2e4)), blobOf(noise('blob', 2e4))];
    const similar = [blob.hash, '0'.repeat(64), '../\0', unlike.hash];
    await store.append(append('a', 0, { blobs: [unlike] }));
    await store.append(append('b', 0, { blobs: [{ ...blob, similar }] }));
    await store.delete('a');
    await assertHolds(store, [blob]);
    await assert.rejects(store.blob(unlike.hash), { code: 'not-found' });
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

  it('narrows a list to the summaries that have one text and lack another', async () => {
    for (const [id, summary] of Object.entries({ a: '"é%"', b: '"é% x"', c: '"É_"' }))
      await store.append(append(id, 0, { summary }));
    const narrowed = async (filter: SummaryFilter) => (await store.list('session', filter)).map(({ id }) => id);
    const filters = [{}, { has: 'é%' }, { lacks: 'x' }, { has: 'é', lacks: 'x' }];
    assert.deepEqual(await Promise.all(filters.map(narrowed)), [['c', 'b', 'a'], ['b', 'a'], ['c', 'a'], ['a']]);
  });

  it('deletes a stream with the blobs that only it holds, and lets its id start afresh', async () => {
    const [own, shared] = [blobOf(noise('own', 9)), blobOf(noise('shared', 9))];
    await store.append(append('a', 0, { blobs: [own, shared], snapshot: '1' }));
    await store.append(append('b', 0, { blobs: [shared] }));
    await assert.rejects(store.delete('a', 2), { code: 'stale' });
    await store.delete('a', 1);
    assert.deepEqual([await listed(), await store.read('a'), await store.snapshot('a')], [['b'], [], undefined]);
    await assert.rejects(store.blob(own.hash), { code: 'not-found' });
    assert.equal((await store.blob(shared.hash)).length, 9);
    await store.delete('b');
    await assert.rejects(store.blob(shared.hash), { code: 'not-found' });
    await store.append(append('a', 0));
  });

  it("reports its own and others' appends and deletions, from when it is asked until it is told to stop", async () => {
    const other = await openOther();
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
    const other = await openOther();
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
    if (!shares) store = await open();
    assert.ok(await store.lease(name));
  });

  it('ends a wait for a lease when it closes', async () => {
    await store.lease('run');
    await Promise.all([assert.rejects(store.lease('run', 600_000), { code: 'invalid' }), store.close()]);
  });

  it('never fails a lease because someone asks about it', async () => {
    const other = await openOther();
    let isDone = false;
    const asking = (async () => {
      while (!isDone) await Promise.all([other.isLeased('run'), other.head('a')]);
    })();
    try {
      for (let round = 0; round < 30; round++) {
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
