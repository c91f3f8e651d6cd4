import assert from 'node:assert/strict';
import { blobOf } from '../../../src/extension/modules/chat/backend/events/blob';
import type { StateStore } from '../../../src/extension/modules/chat/backend/storage/state-store';
import { eventually } from '../../support/workspace';
import { append, appendAll, noise } from '../../unit/backend/storage/appends';
import { useDatabase } from './database';
import type { Fault, Proxy } from './proxy';

describe('a PostgreSQL store that loses its connection', () => {
  const database = useDatabase();
  let proxy: Proxy;
  let store: StateStore;
  let other: StateStore;
  const takenOver = { code: 'busy', message: /another process took over/ };

  beforeEach(async () => {
    proxy = await database.proxy();
    store = await database.open(proxy.route(database.url()));
    other = await database.open();
  });

  it('stores an append once, wherever it is cut', async () => {
    const faults: Fault[] = ['before', 'after', 'stranded'];
    const cuts = ['BEGIN', '.records VALUES', 'COMMIT\0'].flatMap((text) => faults.map((fault) => ({ text, fault })));
    for (const [index, { text, fault }] of cuts.entries()) {
      const blob = blobOf(noise(text + fault, 9));
      await Promise.all([proxy.failAt(text, fault), store.append(append('a', index, { blobs: [blob] }))]);
      assert.equal((await other.read('a')).length, index + 1);
      assert.deepEqual(await other.blob(blob.hash), blob.bytes);
    }
    const both = [append('b', 0), append('c', 0)];
    await Promise.all([proxy.failAt('COMMIT\0', 'after'), appendAll(store, both)]);
    await Promise.all([proxy.failAt('COMMIT\0', 'after'), store.delete('b', 1)]);
    assert.deepEqual([await other.head('b'), (await other.head('c'))?.position], [undefined, 1]);
  });

  it('calls a commit in doubt stale only if it was lost, though another has written the very same since', async () => {
    const outcomes = [];
    for (const [id, fault] of Object.entries({ kept: 'after', lost: 'before' } as const)) {
      const cut = proxy.failAt('COMMIT\0', fault, { stayDown: true });
      const appending = store.append(append(id, 0)).catch((error) => error.code);
      await cut;
      await other.append(
        append(id, fault === 'after' ? await eventually(async () => (await other.head(id))?.position) : 0),
      );
      proxy.isDown = false;
      outcomes.push(await appending);
    }
    assert.deepEqual(outcomes, [undefined, 'stale']);
  });

  it('gives up on a server that stays away, says what is in doubt, and works again once it is back', async () => {
    const hasty = await database.open(proxy.route(database.url({ timeout: '4' })));
    void proxy.failAt('COMMIT\0', 'after', { stayDown: true });
    await Promise.all([
      assert.rejects(hasty.append(append('a', 0)), { code: 'io', message: /Can't reach.*may have been saved/ }),
      assert.rejects(hasty.append(append('b', 0)), { code: 'io', message: /Can't reach.*try again\.$/ }),
    ]);
    proxy.isDown = false;
    await hasty.append(append('a', 1));
    assert.equal(await hasty.head('b'), undefined);
  });

  it('leaves a connection that has gone silent, and keeps its lease', async () => {
    const hasty = await database.open(proxy.route(database.url({ timeout: '4' })));
    await hasty.lease('run');
    await Promise.all([proxy.failAt('.streams WHERE', 'silent'), hasty.head('a')]);
    await hasty.append(append('a', 0));
    assert.equal(await other.lease('run'), undefined);
  });

  it('takes its lease again, unasked, if nobody has had it meanwhile', async () => {
    const lease = await store.lease('run');
    proxy.goDown();
    await eventually(async () => !(await other.isLeased('run')));
    proxy.isDown = false;
    await eventually(() => other.isLeased('run'));
    await store.append(append('a', 0));
    await lease?.release();
    assert.ok(await other.lease('run'));
  });

  for (const ending of ['holds', 'has released', 'has died with'] as const) {
    it(`writes nothing under a lease that another ${ending}, until it has let go of it`, async () => {
      const lease = await store.lease('run');
      proxy.goDown();
      const theirs = await other.lease('run', 50_000);
      if (ending === 'has released') await theirs?.release();
      if (ending === 'has died with') await other.close();
      proxy.isDown = false;
      await assert.rejects(store.append(append('a', 0)), takenOver);
      await assert.rejects(store.delete('a'), takenOver);
      await lease?.release();
      assert.equal(await store.isLeased('run'), ending === 'holds');
      await store.append(append('a', 0));
    });
  }

  it('reports, once it is back, what changed while it was away', async () => {
    await store.append(append('gone', 0));
    const heard: string[] = [];
    store.watch((ids) => heard.push(...ids));
    proxy.goDown();
    await other.append(append('new', 0));
    await other.delete('gone');
    proxy.isDown = false;
    await eventually(() => heard.length === 2);
    await other.append(append('later', 0));
    await eventually(() => heard.length === 3);
    assert.deepEqual(heard, ['new', 'gone', 'later']);
  });

  it('has all that it acknowledged, and its lease, after the server crashes', async () => {
    await store.lease('run');
    for (let position = 0; position < 5; position++) await store.append(append('a', position));
    await database.server.crash();
    await database.server.restart();
    await store.append(append('a', 5));
    assert.deepEqual([(await other.read('a')).length, await other.isLeased('run')], [6, true]);
  });
});
