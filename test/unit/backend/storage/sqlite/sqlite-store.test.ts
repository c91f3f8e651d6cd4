import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import {
  openSqliteStore,
  type SqliteStateStore,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { makeFolder } from '../../../../support/folders';
import { withoutSyncs } from '../../../../support/without-syncs';
import { until } from '../../system/lock/processes';
import { append, noise, record } from '../appends';
import { storeContract } from '../store-contract';
import { watchingDisk, type Operation } from './disk';
import { byHand } from './outsider';
import { step, wholeSteps, withStore } from './workload';

describe('openSqliteStore', () => {
  storeContract((folder) => openSqliteStore(join(folder, 'new', 'greenroom.sqlite')));
});

describe('a SQLite store', () => {
  let folder: string;
  let file: string;
  let store: SqliteStateStore;

  async function operationsOf(work: () => Promise<unknown>) {
    const operations: Operation['kind'][] = [];
    await watchingDisk(folder, ({ kind }) => operations.push(kind), work);
    return operations;
  }

  beforeEach(async () => {
    folder = join(makeFolder(), 'new');
    file = join(folder, 'greenroom.sqlite');
    store = await openSqliteStore(file);
    await store.append(step('a', 1));
  });
  afterEach(() => store.close());

  (process.platform === 'win32' ? describe.skip : describe)('on a POSIX system', () => {
    it('is private to its user', async () => {
      await store.backup(join(folder, 'copy'));
      for (const name of ['.', ...fs.readdirSync(folder)]) assert.equal(fs.statSync(join(folder, name)).mode & 0o77, 0);
    });

    it('follows its name to a file that replaces it, and tells its watchers', async () => {
      const heard: string[] = [];
      store.watch((ids) => heard.push(...ids));
      await withStore(join(folder, 'other'), (other) => other.append(step('b', 1)));
      fs.renameSync(join(folder, 'other'), file);
      await until(() => heard.includes('b'));
      await store.append(step('b', 2));
      assert.equal(await withStore(file, (again) => wholeSteps(again, 'b')), 2);
    });

    it('says that it was removed, starts no empty store in its place, and carries on once it is back', async () => {
      fs.renameSync(folder, `${folder}-away`);
      const removed = { code: 'io', message: /was removed while it was in use.*relink/ };
      await assert.rejects(store.list('session'), removed);
      await assert.rejects(store.append(step('b', 1)), removed);
      assert.equal(fs.existsSync(folder), false);
      fs.renameSync(`${folder}-away`, folder);
      await store.append(step('a', 2));
      assert.equal(await withStore(file, (again) => wholeSteps(again, 'a')), 2);
    });

    it('has one set of leases under any of its names', async () => {
      fs.symlinkSync(file, join(folder, 'link'));
      await store.lease('run');
      assert.ok(await withStore(join(folder, 'link'), (linked) => linked.isLeased('run')));
    });
  });

  it('neither writes nor syncs to open and read', async () => {
    const operations = await operationsOf(() => withStore(file, (again) => wholeSteps(again, 'a')));
    assert.deepEqual([...new Set(operations)], ['read']);
  });

  it('touches about as many pages for each call when its history is a hundred times longer', async () => {
    const blob = blobOf(noise('wanted', 50));
    const grow = async (count: number) => {
      const records = Array.from({ length: count }, (_, index) => record('x'.repeat(200), 'xy'[index % 2]));
      const blobs = records.slice(0, count / 4).map((_, index) => blobOf(noise(`${count} ${index}`, 50)));
      await store.append(append('a', (await store.head('a'))!.position, { records, blobs: [...blobs, blob] }));
    };
    const calls: ((cold: SqliteStateStore) => Promise<unknown>)[] = [
      (cold) => cold.list('session'),
      (cold) => cold.read('a', { newestFirst: true, limit: 10 }),
      (cold) => cold.read('a', { types: ['count', 'none'] }),
      (cold) => cold.read('a', { types: ['x', 'y'], newestFirst: true, limit: 5 }),
      (cold) => cold.snapshot('a'),
      (cold) => cold.blob(blob.hash),
      async (cold) => cold.append(append('a', (await cold.head('a'))!.position, { snapshot: '1', blobs: [blob] })),
      (cold) => cold.append(step('b', 1)),
      (cold) => cold.delete('b'),
    ];
    const costs = async () => {
      // While a writer has the store open, opening it also checks that writer's redo log, which is of bounded size.
      await store.close();
      store = await openSqliteStore(file);
      const counts = [];
      for (const call of calls) counts.push((await operationsOf(() => withStore(file, call))).length);
      return counts;
    };
    await grow(200);
    const short = await costs();
    await grow(20_000);
    const long = await costs();
    assert.ok(
      long.every((cost, index) => cost <= 2 * short[index]),
      `${short.join()} became ${long.join()}`,
    );
  });

  it('keeps its cache of pages from one of its own commits to the next', async () => {
    const blob = blobOf(noise('cached', 400_000));
    await store.append(append('b', 0, { blobs: [blob] }));
    await store.append(append('b', 1));
    assert.ok((await operationsOf(() => store.blob(blob.hash))).length < 20);
  });

  it('gives up a connection whose write failed, in place of a ROLLBACK, and keeps one that only read', async () => {
    const fail = () => assert.fail('It went wrong.');
    await byHand(file, (db) => {
      db.script('PRAGMA journal_mode = OFF');
      assert.throws(() => db.transaction(() => [db.run('SELECT * FROM records'), fail()]), /went wrong/);
      assert.equal(
        db.transaction(() => db.number('SELECT count(*) FROM records')),
        2,
      );
      assert.throws(() => db.transaction(() => [db.run('DELETE FROM records'), fail()]), /went wrong/);
      assert.equal(db.isOpen, false);
    });
    assert.equal(await wholeSteps(store, 'a'), 1);
  });

  it('keeps few snapshots, yet one near enough to any position', async () => {
    await withoutSyncs(async () => {
      for (let position = 0; position < 400; position++) await store.append(append('b', position, { snapshot: '0' }));
    });
    const used = new Set<number>();
    for (let through = 1; through <= 400; through++) {
      const from = (await store.snapshot('b', through))?.position ?? 0;
      assert.ok(through - from <= 400 - through, `${from} is too far before ${through}`);
      used.add(from);
    }
    assert.ok(used.size <= 2 * Math.log2(400), `${used.size} snapshots`);
  });

  it('stores a blob once, and compressed', async () => {
    const before = fs.statSync(file).size;
    const blobs = [blobOf(Buffer.alloc(5e6, 'a line of text\n')), blobOf(noise('n', 1e5))];
    for (const id of ['b', 'c', 'd']) await store.append(append(id, 0, { blobs }));
    assert.ok(fs.statSync(file).size - before < 2e5);
  });

  it('erases what it deletes from the database', async () => {
    await store.append(append('b', 0, { records: [record('secret'), record('secret'.repeat(5000))] }));
    await store.delete('b');
    assert.equal(fs.readFileSync(file).includes('secret'), false);
  });

  it('can shrink in steps after its first cleanup, if it was made without that', async () => {
    await store.close();
    await byHand(file, (db) => db.script('PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = NONE; VACUUM'));
    const mode = () => byHand(file, (db) => db.number('PRAGMA auto_vacuum'));
    assert.equal(await mode(), 0);
    await withStore(file, (again) => again.shrink());
    assert.equal(await mode(), 2);
    assert.equal(await withStore(file, (again) => wholeSteps(again, 'a')), 1);
  });

  it('refuses a value over its limit', async () => {
    const blobs = [{ hash: '', bytes: new Uint8Array(257 * 1024 * 1024) }];
    await assert.rejects(store.append(append('b', 0, { blobs })), { code: 'refused', message: /256 MB/ });
  });

  it('backs up to a new file only', async () => {
    const copy = join(folder, 'backups', 'copy');
    await store.backup(copy);
    await store.append(step('a', 2));
    for (const target of [copy, file]) await assert.rejects(store.backup(target), { code: 'refused' });
    assert.equal(await withStore(copy, (backup) => wholeSteps(backup, 'a')), 1);
  });

  const doctor = { code: 'damaged', message: /greenroom doctor/ };

  for (const edit of [`UPDATE records SET data = '0'`, `UPDATE records SET at = 0`, 'DELETE FROM records']) {
    it(`fails only the stream that "${edit}" hit, and still lists it`, async () => {
      await store.append(step('b', 1));
      await byHand(file, (db) => db.script(`${edit} WHERE stream = 'a' AND position = 1`));
      await assert.rejects(store.read('a'), doctor);
      assert.equal((await store.list('session')).length, 2);
      assert.equal(await wholeSteps(store, 'b'), 1);
    });
  }

  it('does not append to a stream whose head is gone', async () => {
    await byHand(file, (db) => db.script('DELETE FROM streams'));
    await assert.rejects(store.append(step('a', 1)), doctor);
  });

  it('passes over a damaged snapshot', async () => {
    await store.append(step('a', 2));
    await byHand(file, (db) => db.script(`UPDATE snapshots SET data = x'39' WHERE position = 4`));
    assert.deepEqual(await store.snapshot('a'), { position: 2, data: '1' });
  });

  it('refuses a damaged blob, until it is given those bytes again', async () => {
    const { blobs } = step('a', 1);
    await byHand(file, (db) => db.script(`UPDATE blobs SET bytes = x'00'`));
    await assert.rejects(store.blob(blobs[0].hash), doctor);
    await store.append(append('b', 0, { blobs }));
    assert.equal(await wholeSteps(store, 'a'), 1);
  });

  const wrecks: Record<string, () => unknown> = {
    'a text file': () => fs.writeFileSync(file, 'notes\n'),
    'one byte': () => fs.writeFileSync(file, 'x'),
    'an emptied store': () => fs.truncateSync(file, 0),
    'half a store': () => fs.truncateSync(file, 20_000),
    "another program's database": () => byHand(file, (db) => db.script('PRAGMA application_id = 7')),
  };
  for (const [what, wreck] of Object.entries(wrecks)) {
    it(`neither opens nor changes ${what}`, async () => {
      await store.close();
      await wreck();
      const before = fs.readFileSync(file);
      for (let attempt = 0; attempt < 2; attempt++) await assert.rejects(openSqliteStore(file), doctor);
      assert.deepEqual(fs.readFileSync(file), before);
    });
  }

  it('explains a path that cannot be a store', async () => {
    await assert.rejects(openSqliteStore(folder), { code: 'io', message: /Can't use/ });
    await assert.rejects(openSqliteStore(join(file, 'inside')), { code: 'io', message: /Can't use/ });
  });
});
