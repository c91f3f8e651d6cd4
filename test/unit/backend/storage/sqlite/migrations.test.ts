import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { migrate, migrations } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/store-file';
import { makeFolder } from '../../../../support/folders';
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
