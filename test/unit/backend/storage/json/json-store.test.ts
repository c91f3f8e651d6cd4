import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openJsonStore } from '../../../../../src/extension/modules/chat/backend/storage/json/json-store';
import { lineOf } from '../../../../../src/extension/modules/chat/backend/storage/json/lines';
import {
  blobPath,
  logPath,
  snapshotsPath,
} from '../../../../../src/extension/modules/chat/backend/storage/json/store-folder';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder, readTree } from '../../../../support/folders';
import { killProcesses, startProcess, until } from '../../system/lock/processes';
import { append, appendAll, assertHolds, noise, record, said, versions } from '../appends';
import { storeContract } from '../store-contract';
import { imageOf, watchingStore } from './crashes';

describe('openJsonStore', () => {
  storeContract((folder) => openJsonStore(join(folder, 'new', 'store')));
});

describe('a JSON store', () => {
  const blob = blobOf(noise('b', 20));
  let folder: string;
  let log: string;
  let store: StateStore;

  const values = async (id: string, range = {}) => (await store.read(id, range)).map(({ data }) => JSON.parse(data));
  const rewrite = (file: string, from: string | RegExp, to: string) =>
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
  async function reopen() {
    await store.close();
    store = await openJsonStore(folder);
  }

  beforeEach(async () => {
    folder = join(makeFolder(), 'new');
    log = join(folder, logPath('a'));
    store = await openJsonStore(folder);
    await store.append(append('a', 0, { records: [record('one')], blobs: [blob], snapshot: '1' }));
  });
  afterEach(() => Promise.all([store.close(), killProcesses()]));

  it('writes lines that any JSON reader understands, and each blob as it is', async () => {
    const records = [
      { ...record({ to: 'Zoë' }), text: 'Zoë' },
      { ...record(0), data: '[\n]' },
    ];
    await store.append(append('a', 1, { records }));
    const lines = fs.readFileSync(log, 'utf8').trimEnd().split('\n');
    assert.deepEqual(
      lines.map((line) => JSON.parse(line)).map(({ position, data }) => [position, data]),
      [
        [1, 'one'],
        [1, { title: 't' }],
        [2, { to: 'Zoë' }],
        [3, '[\n]'],
        [3, { title: 't' }],
      ],
    );
    assert.deepEqual(await values('a'), ['one', { to: 'Zoë' }, []]);
    assert.deepEqual(fs.readFileSync(join(folder, 'blobs', blob.hash)), blob.bytes);
  });

  it('gives every id a short name of its own that any system allows', async () => {
    const ids = ['A', 'con', 'nul.txt', '..', 'é', 'e\u0301', 'C:\\x', 'a ', '-rf', 'İ'.repeat(999), 'x'.repeat(999)];
    await appendAll(
      store,
      ids.map((id) => append(id, 0)),
    );
    const names = fs.readdirSync(join(folder, 'streams'));
    assert.equal(names.length, ids.length + 1);
    for (const name of names) assert.match(name, /^[a-z0-9][a-z0-9-]{60,100}\.jsonl$/);
  });

  (process.platform === 'win32' ? it.skip : it)('is private to its user, on a POSIX system', () => {
    for (const path of ['.', ...imageOf(folder).keys()]) assert.equal(fs.statSync(join(folder, path)).mode & 0o77, 0);
  });

  it('drops an append that is cut off at any byte, and takes the next in its place', async () => {
    const start = fs.statSync(log).size;
    await store.append(append('a', 1, { records: [said('zwö'), record(3)] }));
    const whole = fs.readFileSync(log);
    const test = async () => {
      for (let size = start; size < whole.length; size++) {
        fs.writeFileSync(log, whole.subarray(0, size));
        assert.deepEqual(await values('a'), ['one']);
        await store.append(append('a', 1, { records: [record(size)] }));
        assert.deepEqual(await values('a'), ['one', size]);
      }
    };
    await watchingStore(folder, () => undefined, test);
    assert.equal(fs.readFileSync(log).includes('zwö'), false);
  });

  it('never takes the snapshot of an append that was cut off for that of a later one', async () => {
    const start = fs.statSync(log).size;
    await store.append(append('a', 1, { snapshot: '"lost"' }));
    fs.truncateSync(log, start);
    await store.append(append('a', 1));
    assert.deepEqual(await store.snapshot('a'), { position: 1, data: '1' });
  });

  const damages: Record<string, [RegExp, string]> = {
    changed: [/"two"/, '"twp"'],
    garbled: [/"two"/, '\0\n\0\0\0'],
    removed: [/.*"two".*\n/, ''],
  };
  for (const [what, [from, to]] of Object.entries(damages)) {
    it(`fails only the reads that meet a record that was ${what}, until the file is restored`, async () => {
      await store.append(append('a', 1, { records: [record('two'), record('three')] }));
      await store.append(append('b', 0));
      const whole = fs.readFileSync(log);
      await store.read('a');
      rewrite(log, from, to);
      for (const range of [{}, { types: ['other'] }]) {
        await assert.rejects(store.read('a', range), { code: 'damaged', message: /jsonl is damaged.* record 2 / });
        await reopen();
      }
      assert.deepEqual([await values('a', { through: 1 }), await values('a', { after: 2 })], [['one'], ['three']]);
      assert.deepEqual([(await store.list('session')).length, await values('b')], [2, ['b 1']]);
      fs.writeFileSync(log, whole);
      assert.deepEqual(await values('a'), ['one', 'two', 'three']);
    });
  }

  it('keeps the blobs that a damaged commit line may have named', async () => {
    await store.append(append('a', 1));
    await store.append(append('b', 0, { blobs: [blob] }));
    rewrite(log, blob.hash, 'x');
    await store.delete('b');
    await store.shrink();
    assert.deepEqual([await values('a'), (await store.blob(blob.hash)).length], [['one', 'a 2'], 20]);
  });

  const edits: Record<string, [RegExp, string]> = { 'last line': [/"title"/, '"titel"'], 'line ends': [/\n/g, '\r\n'] };
  for (const [what, [from, to]] of Object.entries(edits)) {
    it(`does not take an edit of a log's ${what} for a tear`, async () => {
      rewrite(log, from, to);
      const edited = fs.readFileSync(log);
      await assert.rejects(store.read('a'), { code: 'damaged' });
      await assert.rejects(store.append(append('a', 0)), { code: 'damaged' });
      await store.shrink();
      assert.deepEqual([fs.readFileSync(log), (await store.blob(blob.hash)).length], [edited, 20]);
      assert.equal(fs.readdirSync(join(folder, snapshotsPath('a'))).length, 1);
    });
  }

  it('passes over a damaged snapshot, and keeps few', async () => {
    await appendAll(
      store,
      Array.from({ length: 60 }, (_, n) => append('a', n + 1, { snapshot: `${n + 2}` })),
    );
    const names = fs.readdirSync(join(folder, snapshotsPath('a')));
    assert.ok(names.length <= 12, `${names.length} snapshots`);
    rewrite(
      join(
        folder,
        snapshotsPath('a'),
        names.find((name) => name.startsWith('61-'))!,
      ),
      ':61',
      ':16',
    );
    assert.deepEqual(await store.snapshot('a'), { position: 60, data: '60' });
  });

  it('refuses a blob that is damaged or gone, until it is given those bytes again', async () => {
    const file = join(folder, blobPath(blob.hash));
    await store.read('a');
    for (const [index, harm] of [() => fs.appendFileSync(file, 'x'), () => fs.rmSync(file)].entries()) {
      harm();
      await assert.rejects(store.blob(blob.hash), { code: 'damaged' });
      await store.append(append('b', index, { blobs: [blob] }));
      assert.deepEqual(Buffer.from(await store.blob(blob.hash)), blob.bytes);
    }
    await assert.rejects(store.blob('../greenroom.json'), { code: 'not-found' });
  });

  it("names the file of a version's lost base, and reads that version again once the base is back", async () => {
    const all = versions('file', 2e4, 2);
    await store.append(append('a', 1, { blobs: all }));
    fs.rmSync(join(folder, blobPath(all[0].hash)));
    await assert.rejects(store.blob(all[2].hash), { code: 'damaged', message: new RegExp(all[0].hash) });
    await store.append(append('a', 2, { blobs: [{ ...all[0], similar: [all[2].hash] }] }));
    await assertHolds(store, all);
  });

  it('leaves nothing of a stream that it deleted, nor after a cleanup of one that was removed by hand', async () => {
    await store.append(append('b', 0, { blobs: [blobOf(noise('c', 9))], snapshot: '1' }));
    fs.writeFileSync(join(folder, 'blobs', 'notes.txt'), 'mine');
    await store.delete('a');
    fs.rmSync(join(folder, logPath('b')));
    await store.shrink();
    const files = [...imageOf(folder)].filter(([, bytes]) => bytes?.length).map(([path]) => path);
    assert.deepEqual(files.sort(), [join('blobs', 'notes.txt'), 'greenroom.json', 'last-change.json']);
  });

  it('follows no journal that names a file outside the store', async () => {
    fs.writeFileSync(join(folder, '..', 'mine'), '');
    fs.writeFileSync(join(folder, 'pending.json'), lineOf({ pending: 'delete' }, '{"cut":[],"remove":["../mine"]}'));
    await assert.rejects(store.head('a'), { code: 'damaged' });
    assert.ok(fs.existsSync(join(folder, '..', 'mine')));
  });

  it('refuses a newer format without touching it, also when that comes while it is open', async () => {
    const tree = { 'greenroom.json': '{"format":3}', 'pending.json': 'new' };
    const newer = makeFolder(tree);
    await assert.rejects(openJsonStore(newer), { code: 'too-new', message: /format 3/ });
    assert.deepEqual(readTree(newer), tree);
    fs.writeFileSync(join(folder, 'greenroom.json'), tree['greenroom.json']);
    await assert.rejects(store.append(append('a', 1)), { code: 'too-new' });
  });

  it('explains a folder that cannot be a store', async () => {
    await assert.rejects(openJsonStore(makeFolder({ 'greenroom.json': '{}' })), { code: 'damaged' });
    await assert.rejects(openJsonStore(makeFolder({ 'pending.json': 'mine' })), { code: 'damaged' });
    await assert.rejects(openJsonStore(log), { code: 'io', message: /Can't use/ });
  });

  it('reads a few kilobytes for a call, however long the log is, and writes nothing to read', async () => {
    const records = Array.from({ length: 3000 }, () => record('x'.repeat(400)));
    await store.append(append('a', 1, { records }));
    const cost = async (call: () => Promise<unknown>) => {
      const seen = { bytes: 0, changes: 0 };
      const count = (operation: string, path: string, bytes: number) => {
        if (operation !== 'readSync') seen.changes++;
        else if (path.endsWith('.jsonl')) seen.bytes += bytes;
      };
      await watchingStore(folder, count, call);
      assert.ok(seen.bytes < 20_000, `${seen.bytes} bytes for ${String(call)}`);
      return seen.changes;
    };
    assert.equal(await cost(() => reopen().then(() => Promise.all([store.head('a'), store.list('session')]))), 0);
    await cost(() => store.append(append('a', 3001, { blobs: [blob], snapshot: '2' })));
    assert.equal((await store.read('a')).length, 3002);
    await cost(() => store.append(append('a', 3002)));
    assert.equal(await cost(() => Promise.all([store.read('a', { after: 2995 }), store.snapshot('a')])), 0);
  });

  it('has all that two racing processes were told was stored, after both are killed', async () => {
    await store.delete('a');
    const writers = [0, 1].map(() => startProcess(join(__dirname, 'writer.ts'), folder));
    await until(() => writers.every(({ lines }) => lines.length >= 5));
    await killProcesses();
    const stored = await values('a');
    for (const { lines, child } of writers) for (const line of lines) assert.equal(stored[Number(line)], child.pid);
    for (let index = 0; index < stored.length; index += 2) await store.blob(blobOf(noise(`${index}`, 99)).hash);
  });
});
