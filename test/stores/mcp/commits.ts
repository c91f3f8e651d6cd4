import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { blobOf, hashOf } from '../../../src/extension/modules/chat/backend/events/blob';
import type { StateStore } from '../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../support/folders';
import { append, appendAll, noise, record, said } from '../../unit/backend/storage/appends';
import { servers, tapped } from './servers';

const files = { logs: 'filesystem' } as const;
const redis = { logs: 'redis' } as const;

const positions = async (store: StateStore) => (await store.read('a')).map(({ position }) => position);
const fileIn = (names: string[], ending: string) => names.find((name) => name.endsWith(ending))!;
const copyOfPointer = (folder: string) => path.join(folder, fileIn(fs.readdirSync(folder), '.pointer'));
const contentOf = (file: string) => Buffer.from(fs.readFileSync(file, 'utf8'), 'base64');

export function commitTests() {
  let folder: string;
  beforeEach(() => void (folder = makeFolder()));

  for (const logs of ['memory', 'redis'] as const) {
    it(`has an append and a shrink whole or not at all when the ${logs} server goes after any write`, async () => {
      let writesLeft = Infinity;
      const failing = tapped(servers.shared, async ({ tool }, pass) => {
        const answer = await pass();
        if (!['get', 'open_nodes'].includes(tool) && --writesLeft === 0) throw new Error('it stopped');
        return answer;
      });
      const outcomes = new Set<number>();
      for (let writes = 1, isDone = false; !isDone; writes++) {
        const own = makeFolder();
        const store = await servers.open(own, { logs }, failing);
        await store.append(append('a', 0));
        const blob = blobOf(noise('b', 9));
        writesLeft = writes;
        await store
          .append(append('a', 1, { records: [record(2), record(3)], blobs: [blob], snapshot: '3' }))
          .then(() => store.shrink())
          .then(
            () => (isDone = true),
            (error) => assert.equal(error.code, 'io'),
          );
        writesLeft = Infinity;

        const reopened = await servers.open(own, { logs });
        const { length } = await positions(reopened);
        const [bytes] = await Promise.allSettled([reopened.blob(blob.hash)]);
        const found = [length, bytes.status, (await reopened.snapshot('a'))?.data];
        assert.deepEqual(found, length === 1 ? [1, 'rejected', undefined] : [3, 'fulfilled', '3']);
        outcomes.add(length);
        await store.append(append('a', length));
        await Promise.all([store.close(), reopened.close()]);
        fs.rmSync(servers.memoryFile, { force: true });
      }
      assert.deepEqual([...outcomes], [1, 3]);
    });
  }

  it('goes on from the commit before when the write of a pointer is torn', async () => {
    let isTearing = false;
    const tearing = tapped(servers.shared, async ({ tool, args }, pass) => {
      if (!isTearing || tool !== 'write_file' || !String(args.path).includes('pointer')) return pass();
      await pass({ ...args, content: String(args.content).slice(0, 150) });
      throw new Error('it stopped');
    });
    const store = await servers.open(folder, files, tearing);
    for (const expected of [0, 1]) await store.append(append('a', expected));
    isTearing = true;
    await assert.rejects(store.append(append('a', 2)), { code: 'io' });

    fs.rmSync(copyOfPointer(folder));
    const reopened = await servers.open(folder, files);
    assert.deepEqual(await positions(reopened), [1, 2]);
    await reopened.append(append('a', 2));
    assert.deepEqual(await positions(store), [1, 2, 3]);
  });

  it('keeps later commits when a server writes a pointer long after it was given up on', async () => {
    let isSlow = false;
    let late: (() => Promise<unknown>) | undefined;
    const slow = tapped(servers.shared, async ({ tool, args }, pass) => {
      if (!isSlow || tool !== 'set' || !String(args.key).includes('pointer')) return pass();
      [isSlow, late] = [false, pass];
      throw new Error('it did not answer');
    });
    const store = await servers.open(folder, redis, slow);
    await store.append(append('a', 0));
    isSlow = true;
    await assert.rejects(store.append(append('a', 1, { records: [record('given up')] })), { code: 'io' });
    await store.append(append('a', 1, { records: [record('saved')] }));
    await late!();
    assert.equal((await (await servers.open(folder, redis)).read('a'))[1].data, '"saved"');
  });

  it('says when a server has lost commits, and how to go on from what it has', async () => {
    const store = await servers.open(folder, files);
    await store.append(append('a', 0));
    const backup = servers.filesOf(folder).map((file) => [file, fs.readFileSync(file)] as const);
    await store.append(append('a', 1));
    for (const file of servers.filesOf(folder)) fs.rmSync(file);
    for (const [file, bytes] of backup) fs.writeFileSync(file, bytes);

    const message = /"filesystem" .* has lost commits: it has 1 of 2\. Restore its data, or remove .*\.pointer/;
    await assert.rejects(store.append(append('a', 2)), { code: 'damaged', message });
    fs.rmSync(copyOfPointer(folder));
    assert.deepEqual(await positions(store), [1]);
  });

  it('lets one local folder use a namespace, and another only once that is moved, lost or given up', async () => {
    const [first, moved, second] = [1, 2, 3].map(() => path.join(makeFolder(), path.basename(folder)));
    const inUse = (local: string) => ({
      code: 'busy',
      message: new RegExp(`own greenroom.namespace.*remove ${local}`),
    });
    const store = await servers.open(first, redis);
    await store.append(append('a', 0));
    await store.close();
    await assert.rejects(servers.open(second, redis), inUse(first));

    fs.renameSync(first, moved);
    const displaced = await servers.open(moved, redis);
    await assert.rejects(servers.open(second, redis), inUse(moved));

    fs.rmSync(path.join(moved, fileIn(fs.readdirSync(moved), '.claim')));
    const successor = await servers.open(second, redis);
    await assert.rejects(displaced.append(append('a', 1)), inUse(second));

    // The successor's folder is now as far out of sight as another machine's.
    await successor.close();
    fs.renameSync(second, first);
    await displaced.append(append('a', 1));
    await displaced.close();
    fs.rmSync(moved, { recursive: true });
    await assert.rejects(servers.open(first, redis), inUse(first));
    assert.deepEqual(await positions(await servers.open(moved, redis)), [1, 2]);
  });

  it('cuts a large blob into chunks of 1 MB, and returns no value with an altered chunk', async () => {
    const blob = blobOf(noise('large', 800_000));
    const store = await servers.open(folder, files);
    await store.append(append('a', 0, { blobs: [blob] }));
    const [largest] = servers.filesOf(folder).sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
    assert.equal(fs.statSync(largest).size, 1_000_000);
    assert.ok(Buffer.from(await store.blob(blob.hash)).equals(blob.bytes));
    fs.writeFileSync(largest, contentOf(largest).reverse().toString('base64'));
    await assert.rejects(store.blob(blob.hash), { code: 'damaged' });
  });

  it('refuses the data of a newer release, and leaves it as it is', async () => {
    await (await servers.open(folder, files)).append(append('a', 0));
    const json = '{"format":3}';
    fs.writeFileSync(fileIn(servers.filesOf(folder), 'pointer-1'), btoa(`${hashOf(json)}\n${json}`));
    const stored = () => servers.filesOf(folder).map((file) => [file, fs.readFileSync(file, 'utf8')]);
    const before = stored();
    await assert.rejects(servers.open(folder, files), { code: 'too-new' });
    assert.deepEqual(stored(), before);
  });

  it('opens and appends without reading or writing the history, and finds all of it from a new local folder', async () => {
    let [calls, characters] = [0, 0];
    const counting = tapped(servers.shared, async ({ args }, pass) => {
      const answer = await pass();
      [calls, characters] = [calls + 1, characters + JSON.stringify([answer.content, args]).length];
      return answer;
    });
    const store = await servers.open(folder, redis, counting);
    const next = (at: number) => append('a', at, { records: [said(`word ${noise(`${at}`, 500).toString('hex')}`)] });
    await appendAll(
      store,
      Array.from({ length: 200 }, (_, at) => next(at)),
    );
    for (let at = 200; at < 255; at++) await store.append(next(at));
    await store.close();
    fs.rmSync(folder, { recursive: true });

    [calls, characters] = [0, 0];
    const reopened = await servers.open(folder, redis, counting);
    await reopened.append(next(255));
    assert.ok(calls < 15 && characters < 12_000, `${calls} calls with ${characters} characters`);
    const all = Array.from({ length: 256 }, (_, at) => at + 1);
    assert.deepEqual(await positions(reopened), all);
    const across = await reopened.read('a', { after: 198, through: 253, limit: 54, newestFirst: true });
    assert.deepEqual(
      across.map(({ position }) => position),
      all.slice(199, 253).reverse(),
    );
    assert.equal((await reopened.search('word', { limit: 300 })).length, 256);
  });

  it('leaves nothing of a deleted stream or a failed commit once it has shrunk', async () => {
    const store = await servers.open(folder, files);
    const secret = (id: string) =>
      append(id, 0, { records: [said('secret')], blobs: [blobOf(Buffer.from(`secret ${id}`))], snapshot: '"secret"' });
    for (const each of [secret('first'), append('a', 0), secret('second')]) await store.append(each);
    await assert.rejects(appendAll(store, [secret('third'), append('a', 0)]), { code: 'stale' });
    const traces = () =>
      servers
        .filesOf(folder)
        .filter((file) => !/pointer|claim/.test(path.basename(file)) && fs.statSync(file).size > 0)
        .filter((file) => inflateRawSync(contentOf(file)).includes('secret'));
    for (const id of ['first', 'second']) await store.delete(id);
    assert.equal(traces().length, 8);
    await store.shrink();
    assert.deepEqual([traces(), await positions(store)], [[], [1]]);
  });

  it("puts nobody's text into the SQLite server's statements", async () => {
    const statements: unknown[] = [];
    const listening = tapped(servers.shared, ({ args }, pass) => (statements.push(args.sql), pass()));
    const store = await servers.open(folder, { logs: 'sqlite' }, listening);
    const text = "it's PRAGMA journal_mode; ATTACH DATABASE";
    await store.append(append(text, 0, { records: [record(text)], summary: JSON.stringify(text) }));
    assert.doesNotMatch(statements.join(), /it's|pragma|attach/i);
    assert.equal((await (await servers.open(folder, { logs: 'sqlite' })).read(text))[0].data, JSON.stringify(text));
  });
}
