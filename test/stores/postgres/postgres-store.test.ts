import assert from 'node:assert/strict';
import path from 'node:path';
import { inspect } from 'node:util';
import { blobOf } from '../../../src/extension/modules/chat/backend/events/blob';
import { openPostgresStore } from '../../../src/extension/modules/chat/backend/storage/postgres/postgres-store';
import { openSqliteStore } from '../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { makeFolder } from '../../support/folders';
import { frozenText, frozenVersions } from '../../support/frozen';
import { append, noise, record, said } from '../../unit/backend/storage/appends';
import { checkSample } from '../../unit/backend/storage/sample';
import { storeContract } from '../../unit/backend/storage/store-contract';
import { useDatabase } from './database';

describe('the PostgreSQL store', () => {
  const database = useDatabase();

  describe('keeps the contract:', () => storeContract(() => openPostgresStore(database.url())));

  it('is set up once by first users who race, under any name, and apart from other schemas', async () => {
    const neighbour = await database.open();
    database.schema = '"; DROP SCHEMA public; -- Ünï';
    const stores = await Promise.all([1, 2, 3, 4].map(() => database.open()));
    await stores[0].append(append('a', 0));
    assert.ok(await stores[0].lease('run'));
    assert.deepEqual(await database.sql('SELECT * FROM greenroom'), [{ version: 2, change: '1' }]);
    assert.deepEqual([await neighbour.head('a'), await neighbour.isLeased('run')], [undefined, false]);
  });

  for (const version of frozenVersions()) {
    it(`holds what ${version} stored`, async () => {
      database.schema = version;
      await database.sql(frozenText(version, 'postgres.sql'));
      await checkSample(await database.open(), version);
      assert.deepEqual(await database.sql('SELECT version FROM greenroom'), [{ version: 2 }]);
    });
  }

  it('refuses the tables of a newer release, also once it is open, and leaves them as they are', async () => {
    const store = await database.open();
    await database.sql('UPDATE greenroom SET version = 3');
    await assert.rejects(database.open(), { code: 'too-new' });
    await assert.rejects(store.append(append('a', 0)), { code: 'too-new' });
    assert.deepEqual(await database.sql('SELECT *, (SELECT count(*) FROM records) FROM greenroom'), [
      { version: 3, change: '0', count: '0' },
    ]);
  });

  it('returns nothing that is damaged or has a gap, and heals a blob that it is given again', async () => {
    const store = await database.open();
    const blob = blobOf(noise('b', 9));
    await store.append(append('a', 0, { blobs: [blob], snapshot: '1' }));
    await store.append(append('a', 1, { records: [record(2), record(3)], snapshot: '3' }));
    await database.sql(`UPDATE records SET data = '7' WHERE position = 2; DELETE FROM records WHERE position = 3;
      UPDATE blobs SET bytes = 'x'; UPDATE snapshots SET data = '7' WHERE position = 3`);
    await assert.rejects(store.read('a', { through: 2 }), { code: 'damaged', message: /record 2 of a fails/ });
    await assert.rejects(store.read('a', { after: 2 }), { code: 'damaged', message: /record 3 of a is missing/ });
    await assert.rejects(store.blob(blob.hash), { code: 'damaged' });
    assert.deepEqual(await store.snapshot('a'), { position: 1, data: '1' });
    await store.append(append('b', 0, { blobs: [blob] }));
    assert.deepEqual(await store.blob(blob.hash), blob.bytes);
  });

  it('takes an id too long for an index, and NUL wherever a caller can put one', async () => {
    const store = await database.open();
    const id = `${noise('id', 6000).toString('hex')}\0`;
    const odd = { type: 'a\0', version: 1, at: 0.1, data: 'raw\0' };
    await store.append(append(id, 0, { records: [{ ...odd, text: 'nul\0lone\uD800half' }], summary: '\0' }));
    assert.deepEqual(await store.read(id, { types: ['a\0'] }), [{ ...odd, position: 1 }]);
    assert.equal((await store.search('lone half\0'))[0].stream, id);
  });

  it("gives SQLite's hits, order and snippets", async () => {
    const stores = [await database.open(), database.keep(await openSqliteStore(path.join(makeFolder(), 'store.db')))];
    const texts = [
      'getUserName is called',
      'get_user_name, get user name',
      'user user user',
      'C++ and C#',
      'plain C',
      'Café Ünïcode straße',
      '日本語のテキスト',
      'a => b; 100%',
      "it's \\ $1 😀",
      'username',
      'users '.repeat(200),
    ];
    for (const store of stores) await store.append(append('a', 0, { records: texts.map((text) => said(text)) }));
    const queries = [
      'user',
      'getusername',
      '"user name"',
      'use call',
      'c++',
      'C',
      'cafe STRASSE',
      '本語',
      '=>',
      '%',
      "'",
      '\\',
      '😀',
      '$1',
    ];
    for (const query of queries) {
      for (const match of ['all', 'any'] as const) {
        const [found, expected] = await Promise.all(stores.map((store) => store.search(query, { match })));
        assert.notEqual(expected.length, 0, query);
        assert.deepEqual(found, expected, query);
      }
    }
  });

  it('lets a user who may only read browse, and says what is missing for more', async () => {
    await (await database.open()).append(append('a', 0));
    await database.sql(`CREATE ROLE reader LOGIN PASSWORD 'r'; GRANT USAGE ON SCHEMA "${database.schema}" TO reader;
      GRANT SELECT ON ALL TABLES IN SCHEMA "${database.schema}" TO reader`);
    const store = await database.open(database.url({ user: 'reader', password: 'r' }));
    const denied = { code: 'io', message: /permission denied.*Ask the database's owner/ };
    await assert.rejects(store.append(append('a', 1)), denied);
    await assert.rejects(store.lease('run'), denied);
    assert.deepEqual([(await store.read('a')).length, await store.isLeased('run')], [1, false]);
  });

  it('takes its password from PGPASSWORD, and says so if there is none', async () => {
    const [url, environment] = [new URL(database.url()), process.env];
    const { password } = url;
    url.password = '';
    try {
      process.env = { PGPASSFILE: path.join(makeFolder(), 'none') };
      await assert.rejects(database.open(url.href), { message: /asks for a password.*PGPASSWORD/ });
      process.env.PGPASSWORD = password;
      assert.deepEqual(await (await database.open(url.href)).list('session'), []);
    } finally {
      process.env = environment;
    }
  });

  it('names the server and the next step when it cannot open, and never the password', async () => {
    const proxy = await database.proxy();
    proxy.goDown();
    const secret = new RegExp(`${new URL(database.url()).password}|hunter`);
    const failures: [string, RegExp][] = [
      [database.url({ password: 'hunter2' }), /127\.0\.0\.1:\d+\/postgres.*PGPASSWORD/],
      [database.url().replace('/postgres?', '/none?'), /127\.0\.0\.1:\d+\/none.*Create the database/],
      [proxy.route(database.url()), /Can't reach the store postgres:\/\/127\.0\.0\.1:\d+.*server runs/],
      [database.url({ schema: 'x'.repeat(64) }), /1 to 63 bytes/],
      [database.url({ timeout: 'soon' }), /1 to 3600 seconds/],
      [`postgres://127.0.0.1:${database.server.port}/hunter@host/db`, /percent-encode/],
    ];
    for (const [url, message] of failures) {
      await assert.rejects(openPostgresStore(url), (error: Error) => {
        assert.match(error.message, message);
        assert.doesNotMatch(inspect(error), secret);
        return true;
      });
    }
  });
});
