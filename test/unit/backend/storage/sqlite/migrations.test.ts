import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { migrate, migrations } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/store-file';
import { makeFolder } from '../../../../support/folders';
import { frozen } from '../../../../support/frozen';
import { append, assertHolds, versions } from '../appends';
import { byHand } from './outsider';
import { step, withStore } from './workload';

describe('migrations', () => {
  const next = [...migrations, 'CREATE TABLE later (n)', 'INSERT INTO later SELECT count(*) FROM records'];
  let file: string;

  beforeEach(async () => {
    file = join(makeFolder(), 'greenroom.sqlite');
    await withStore(file, (store) => store.append(step('a', 1)));
  });

  it('applies the missing steps once each, in order', async () => {
    await byHand(file, (db) => {
      migrate(db, next);
      migrate(db, next);
      assert.deepEqual([db.run('SELECT n FROM later'), db.number('PRAGMA user_version')], [[[2]], next.length]);
    });
  });

  it('reads and cleans a format-1 store as it is, and migrates it after a backup at its first append', async () => {
    const format = (at: string) => byHand(at, (db) => db.number('PRAGMA user_version'));
    const contents = (at: string) =>
      byHand(at, (db) => ['records', 'blobs'].map((table) => db.run(`SELECT * FROM ${table}`)));
    const [old, edited] = [join(makeFolder(), 'old.sqlite'), versions('file', 2e4, 2)];
    fs.copyFileSync(join(frozen, 'v1/store.sqlite'), old);
    const before = await contents(old);
    await withStore(old, async (store) => {
      await store.shrink();
      assert.deepEqual([await format(old), fs.existsSync(`${old}.format-1`)], [1, false]);
      await store.append(append('new', 0, { blobs: edited }));
      await assertHolds(store, edited);
      await store.delete('new');
    });
    assert.deepEqual([await format(old), await format(`${old}.format-1`)], [2, 1]);
    assert.deepEqual([await contents(old), await contents(`${old}.format-1`)], [before, before]);
  });

  it('removes the backup, and one that a crash cut short, when the store shrinks', async () => {
    const folder = makeFolder();
    const old = join(folder, 'old.sqlite');
    const backups = () => fs.readdirSync(folder).filter((name) => name.includes('.format-'));
    fs.copyFileSync(join(frozen, 'v1/store.sqlite'), old);
    await withStore(old, async (store) => {
      await store.append(append('new', 0));
      fs.copyFileSync(old, `${old}.format-1.partial`);
      assert.equal(backups().length, 2);
      await store.shrink();
    });
    assert.deepEqual(backups(), []);
  });

  it('applies none if one fails', async () => {
    const before = fs.readFileSync(file);
    await assert.rejects(byHand(file, (db) => migrate(db, [...next, 'DROP TABLE absent'])));
    assert.deepEqual(fs.readFileSync(file), before);
  });

  it('refuses a newer store untouched, also one that became newer while it was open', async () => {
    const tooNew = { code: 'too-new', message: /Update Greenroom/ };
    await withStore(file, async (store) => {
      await byHand(file, (db) => migrate(db, next));
      const before = fs.readFileSync(file);
      await assert.rejects(store.append(step('a', 2)), tooNew);
      await assert.rejects(openSqliteStore(file), tooNew);
      assert.deepEqual(fs.readFileSync(file), before);
    });
  });
});
