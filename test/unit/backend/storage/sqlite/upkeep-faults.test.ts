import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { writeToSpool } from '../../../../../src/extension/modules/chat/backend/storage/spool';
import { SqliteConnection } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/connection';
import { startPageIo } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/page-io';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import {
  connect,
  migrate,
  migrations,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/store-file';
import {
  cutOffFreePages,
  deleteWithLittleRoom,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/writes';
import { makeFolder } from '../../../../support/folders';
import { withoutSyncs } from '../../../../support/without-syncs';
import { append, noise, said } from '../appends';
import { fullFrom, watchingDisk, type Operation } from './disk';
import { PowerCut, restore, type Image } from './power-cut';
import { step, wholeSteps, withStore } from './workload';

describe('upkeep of a store under faults', () => {
  let file: string;
  let spool: number;
  const counts = (at: string, ...ids: string[]) =>
    withStore(at, async (store) => (await Promise.all(ids.map((id) => wholeSteps(store, id)))).join());

  /** The distinct things that `look` finds after a power cut at each operation of `work`, and after its end. */
  async function afterPowerCuts(work: () => Promise<unknown>, look: (file: string) => Promise<string>) {
    const cut = new PowerCut(dirname(file), 1);
    const images: Image[] = [];
    await watchingDisk(
      dirname(file),
      (operation) => {
        if (operation.kind !== 'read') images.push(cut.image());
        cut.follow(operation);
      },
      work,
    );
    const [folder, found] = [makeFolder(), new Set<string>()];
    for (const image of [...images, cut.image()]) {
      restore(folder, image);
      found.add(await withoutSyncs(() => look(join(folder, 'greenroom.sqlite'))));
    }
    return [...found].sort();
  }

  beforeEach(async () => {
    file = join(makeFolder(), 'greenroom.sqlite');
    await withStore(file, async (store) => {
      for (const n of [1, 2]) for (const id of ['old', 'kept']) await store.append(step(id, n));
    });
    spool = fs.openSync(join(makeFolder(), 'spool'), 'w+');
    for (const append of [step('kept', 3), step('new', 1)]) writeToSpool(spool, append);
  });

  afterEach(() => fs.closeSync(spool));

  it('keeps what it should wherever the power fails in a deletion and a shrink', async () => {
    const clean = () => withStore(file, (store) => store.delete('old').then(() => store.shrink()));
    assert.deepEqual(await afterPowerCuts(clean, (at) => counts(at, 'kept', 'old')), ['2,0', '2,2']);
  });

  it('keeps what it should wherever the power fails in a deletion that has little room', async () => {
    const io = await startPageIo();
    const remove = async () => {
      const db = connect(io, file);
      deleteWithLittleRoom(db, 'old');
      cutOffFreePages(db);
      db.close();
    };
    const { size } = fs.statSync(file);
    const look = async (at: string) => `${await counts(at, 'kept', 'old')} ${(await examine(at)).problems.length}`;
    assert.deepEqual(await afterPowerCuts(remove, look), ['2,0 0', '2,2 0']);
    assert.ok(fs.statSync(file).size < size);
    assert.equal(fs.readFileSync(file).includes(Buffer.from(step('old', 2).blobs[0].bytes.subarray(-100))), false);
  });

  it('deletes more indexed text than the redo log has room for, finds it no more, and erases it at a cleanup', async () => {
    const megabyte = 1024 * 1024;
    const text = (n: number) => `marmalade ${noise(`${n}`, 1000).toString('hex').replace(/.{4}/g, '$& ')}`;
    const smallLog = (operation: Operation) => {
      if (operation.kind === 'write' && operation.name.endsWith('.redo') && operation.offset > megabyte)
        throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
    };
    await withStore(file, async (store) => {
      await store.append(append('talk', 0, { records: Array.from({ length: 1500 }, (_, n) => said(text(n))) }));
      await store.append(append('note', 0, { records: [said('toast')] }));
    });
    const { size } = fs.statSync(file);
    await withStore(file, async (store) => {
      await watchingDisk(dirname(file), smallLog, () => store.delete('talk'));
      assert.ok(fs.statSync(file).size < size - 2 * megabyte);
      assert.deepEqual(await store.search('marmalade'), []);
      assert.equal((await store.search('toast')).length, 1);
      await watchingDisk(dirname(file), smallLog, () => store.shrink());
    });
    assert.equal(fs.readFileSync(file).includes('marmalade'), false);
    assert.deepEqual(await examine(file), { problems: [] });
  });

  it('imports all or nothing wherever the power fails', async () => {
    const load = () => withStore(file, (store) => store.appendAll(spool));
    assert.deepEqual(await afterPowerCuts(load, (at) => counts(at, 'kept', 'new')), ['2,0', '3,1']);
  });

  it('imports nothing and loses nothing wherever the disk fills up', async () => {
    await withStore(file, async (store) => {
      await store.delete('old');
      for (const work of [() => store.shrink(), () => store.appendAll(spool)]) {
        let nth = 1;
        const failure = () => watchingDisk(dirname(file), fullFrom(nth), work).catch(String);
        for (let message; (message = await failure()); nth += 2) {
          assert.match(message, /disk is full/);
          assert.equal(await counts(file, 'kept', 'new'), '2,0');
        }
        assert.ok(nth > 3);
      }
    });
    assert.equal(await counts(file, 'kept', 'new'), '3,1');
  });

  it('leaves the old format, or the new one and a backup, wherever the power fails in a migration', async () => {
    const io = await startPageIo();
    const upgrade = async () => {
      const db = connect(io, file);
      migrate(db, [...migrations, 'CREATE TABLE later AS SELECT * FROM records', 'DELETE FROM records']);
      db.close();
    };
    const look = async (at: string) => {
      const db = new SqliteConnection(io, at);
      const isOld = db.number('PRAGMA user_version') === migrations.length;
      const moved = isOld ? 0 : db.number('SELECT count(*) FROM later');
      db.close();
      return `${moved} ${await counts(isOld ? at : `${at}.format-${migrations.length}`, 'kept')}`;
    };
    assert.deepEqual(await afterPowerCuts(upgrade, look), ['0 2', '8 2']);
  });
});
