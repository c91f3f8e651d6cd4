import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { writeToSpool } from '../../../../../src/extension/modules/chat/backend/storage/spool';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import {
  openSqliteStore,
  type SqliteStateStore,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { makeFolder } from '../../../../support/folders';
import { append, noise, record } from '../appends';
import { watchingDisk, type Operation } from './disk';
import { overwrite } from './outsider';
import { PowerCut, restore, type Image } from './power-cut';
import { step, wholeSteps, withStore } from './workload';

const name = 'greenroom.sqlite';
const logName = `${name}.redo`;
const megabyte = 1024 * 1024;

describe("a SQLite store's redo log", () => {
  let folder: string;
  let file: string;
  let log: string;
  let store: SqliteStateStore;

  const large = (id: string, megabytes: number) => append(id, 0, { blobs: [blobOf(noise(id, megabytes * megabyte))] });
  const failure = (code: string) => Object.assign(new Error(code), { code });
  const is = (operation: Operation, kind: Operation['kind'], on: string) =>
    operation.kind === kind && 'name' in operation && operation.name === on;

  /** A copy of the store's files as they are now, which is what a killed writer leaves. */
  function leftBehind(): Image {
    return new Map([name, logName].map((each) => [each, fs.readFileSync(join(folder, each))]));
  }

  /** The steps of the stream `a` in an image, which has to be sound. */
  async function stepsIn(image: Image) {
    const copy = makeFolder();
    restore(copy, image);
    const steps = await withStore(join(copy, name), (opened) => wholeSteps(opened, 'a'));
    assert.deepEqual(await examine(join(copy, name)), { problems: [] });
    return steps;
  }

  beforeEach(async () => {
    folder = makeFolder();
    [file, log] = [join(folder, name), join(folder, logName)];
    store = await openSqliteStore(file);
    for (const n of [1, 2]) await store.append(step('a', n));
  });
  afterEach(() => store.close());

  it('makes an append durable with one sync', async () => {
    const syncs: Operation[] = [];
    await watchingDisk(
      folder,
      (operation) => operation.kind.startsWith('sync') && syncs.push(operation),
      () => store.append(step('a', 3)),
    );
    assert.deepEqual(syncs, [{ kind: 'sync', name: logName }]);
  });

  it('seldom grows, so that few syncs wait for the file system to record a length', async () => {
    const sizes = new Set<number>();
    for (let n = 3; n < 30; n++) {
      await store.append(step('a', n));
      sizes.add(fs.statSync(log).size);
    }
    assert.ok(sizes.size <= 5, [...sizes].join());
  });

  it('is not needed to read what was acknowledged, and is empty once the writer has closed', async () => {
    assert.equal(await stepsIn(new Map([[name, fs.readFileSync(file)]])), 2);
    await store.close();
    assert.equal(fs.statSync(log).size, 0);
  });

  it('lets a store that is open finish the commit of a writer that stopped while copying it', async () => {
    let copies = -Infinity;
    const stopCopying = (operation: Operation) => {
      if (is(operation, 'sync', logName)) copies = 0;
      if (is(operation, 'write', name) && ++copies > 2) throw failure('EIO');
    };
    await withStore(file, async (other) => {
      await watchingDisk(folder, stopCopying, () => other.append(step('a', 3)));
      assert.ok(copies > 2);
      assert.equal(await wholeSteps(store, 'a'), 3);
    });
  });

  it('forgets a large transaction that fails, and gives its room back', async () => {
    const sizes = () => [file, log].map((each) => fs.statSync(each).size);
    const before = sizes();
    const spool = fs.openSync(join(makeFolder(), 'spool'), 'w+');
    for (const each of [step('a', 3), large('b', 4), step('a', 1)]) writeToSpool(spool, each);
    await assert.rejects(store.appendAll(spool), { code: 'stale' });
    fs.closeSync(spool);
    assert.ok(sizes().every((size, index) => size <= before[index]));
    assert.equal(await store.head('b'), undefined);
    await store.append(step('a', 3));
    assert.equal(await stepsIn(leftBehind()), 3);
  });

  it('drops what a killed writer left of a large transaction', async () => {
    const [size, copy] = [fs.statSync(log).size, makeFolder()];
    let writes = 0;
    const copyMidway = (operation: Operation) =>
      is(operation, 'write', logName) && ++writes === 2 && restore(copy, leftBehind());
    await watchingDisk(folder, copyMidway, () => store.append(large('b', 3)));
    assert.ok(fs.statSync(join(copy, logName)).size > megabyte);
    assert.equal(await withStore(join(copy, name), (opened) => opened.head('b')), undefined);
    assert.ok(fs.statSync(join(copy, logName)).size <= size);
  });

  it('leaves no rows in the database for a repair to find, if the writer is killed just before it commits', async () => {
    let image: Image = new Map();
    const copyFirst = (operation: Operation) => is(operation, 'write', logName) && (image = leftBehind());
    const records = Array.from({ length: 100 }, () => record('never acknowledged'));
    const { size } = fs.statSync(file);
    await watchingDisk(folder, copyFirst, () => store.append(append('b', 0, { records })));
    const copy = join(makeFolder(), name);
    restore(dirname(copy), image);
    assert.ok(fs.statSync(copy).size > size);
    await withStore(copy, (opened) => opened.append(append('c', 0)));
    overwrite(copy, 0, Buffer.alloc(4096));
    assert.ok((await examine(copy)).keptAside);
    assert.equal(await withStore(copy, (opened) => opened.head('b')), undefined);
  });

  it('is emptied by a store that is closed while its first write is under way', async () => {
    const other = await openSqliteStore(file);
    await Promise.all([other.append(step('a', 3)), other.close()]);
    assert.equal(fs.statSync(log).size, 0);
  });

  it('is not taken for missing when it cannot be reached', async () => {
    fs.rmSync(log);
    fs.symlinkSync(log, log, 'junction');
    await assert.rejects(store.head('a'), { code: 'io' });
  });

  it('is emptied at once after a very large commit', async () => {
    const { blobs } = large('b', 9);
    await store.append(append('b', 0, { blobs }));
    assert.equal(fs.statSync(log).size, 0);
    assert.ok(Buffer.from(await store.blob(blobs[0].hash)).equals(blobs[0].bytes));
  });

  it('is made again if someone deletes it', async () => {
    fs.rmSync(log);
    await store.append(step('a', 3));
    assert.equal(await stepsIn(leftBehind()), 3);
  });

  it('is not copied over a database that is ahead of what remains of it', async () => {
    await store.append(step('a', 3));
    overwrite(log, fs.readFileSync(log).findLastIndex(Boolean) >> 1, noise('damage', 4096));
    assert.equal(await stepsIn(leftBehind()), 3);
  });

  it("is not copied over an older backup, another store or a note that takes the database's place", async () => {
    const [backup, other] = [join(makeFolder(), 'backup'), join(makeFolder(), 'other')];
    await store.backup(backup);
    await store.close();
    store = await openSqliteStore(file);
    await store.append(step('a', 3));
    await store.close();
    store = await openSqliteStore(file);
    await store.append(step('a', 4));
    await withStore(other, async (opened) => {
      for (const n of [1, 2, 3]) await opened.append(step('a', n));
    });
    assert.equal(await stepsIn(leftBehind().set(name, fs.readFileSync(backup))), 2);
    assert.equal(await stepsIn(leftBehind().set(name, fs.readFileSync(other))), 3);

    const copy = makeFolder();
    restore(copy, leftBehind().set(name, Buffer.from('notes\n')));
    await assert.rejects(openSqliteStore(join(copy, name)), { code: 'damaged' });
    assert.equal(fs.readFileSync(join(copy, name), 'utf8'), 'notes\n');
  });

  for (const changes of [1, 2]) {
    it(`is not copied over a backup that went another way for ${changes} of the same two changes`, async () => {
      const [older, newer] = [join(makeFolder(), 'older'), join(makeFolder(), 'newer')];
      await store.backup(older);
      for (let position = 0; position < changes; position++) await store.append(append('b', position));
      await store.backup(newer);
      await store.close();

      fs.copyFileSync(older, file);
      store = await openSqliteStore(file);
      for (const position of [0, 1]) await store.append(append('c', position));
      fs.writeFileSync(file, fs.readFileSync(newer));

      const ids = async (opened: SqliteStateStore) => (await opened.list('session')).map(({ id }) => id).sort();
      assert.deepEqual(await withStore(file, ids), ['a', 'b']);
      assert.deepEqual(await ids(store), ['a', 'b']);
      await store.append(append('b', changes));
      assert.equal(await stepsIn(leftBehind()), 2);
    });
  }

  describe('when it is long enough to start again', () => {
    /** Fills the log with one commit of several records. */
    const fill = () => store.append(large('b', 4));

    it('keeps its pages until a sync of the database has succeeded on a fresh copy of them', async () => {
      await fill();
      let writes = 0;
      const failSync = (operation: Operation) => {
        if (is(operation, 'sync', name)) throw failure('EIO');
        if (is(operation, 'write', name)) writes++;
      };
      const before = fs.readFileSync(log);
      await assert.rejects(
        watchingDisk(folder, failSync, () => store.append(step('a', 3))),
        { code: 'io' },
      );
      assert.ok(writes > (4 * megabyte) / 4096);
      assert.ok(fs.readFileSync(log).equals(before));
      await store.append(step('a', 3));
      assert.equal(await stepsIn(leftBehind()), 3);
    });

    it('is followed by another store that has the file open', async () => {
      await withStore(file, async (other) => {
        await fill();
        assert.equal(await wholeSteps(other, 'a'), 2);
        const { size } = fs.statSync(log);
        for (const n of [3, 4, 5, 6]) await (n % 2 === 0 ? other : store).append(step('a', n));
        assert.equal(fs.statSync(log).size, size);
        assert.equal(await stepsIn(leftBehind()), 6);
      });
    });

    it('loses nothing to a power cut that tears the records written over the old ones', async () => {
      await fill();
      const power = new PowerCut(folder, Number(process.env.GREENROOM_POWER_SEED ?? 1));
      const cuts: { image: Image; acknowledged: number }[] = [];
      let acknowledged = 2;
      const follow = (operation: Operation) => {
        if (is(operation, 'sync', logName)) cuts.push(...[1, 2, 3].map(() => ({ image: power.image(), acknowledged })));
        power.follow(operation);
      };
      for (const n of [3, 4]) {
        await watchingDisk(folder, follow, () => store.append(step('a', n)));
        cuts.push({ image: power.image(), acknowledged: (acknowledged = n) });
      }
      assert.equal(cuts.length, 8);
      for (const cut of cuts) assert.ok([0, 1].includes((await stepsIn(cut.image)) - cut.acknowledged));
    });
  });
});
