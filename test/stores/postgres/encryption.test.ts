import assert from 'node:assert/strict';
import { parseAddress } from '../../../src/extension/modules/chat/backend/storage/postgres/connection';
import { openPostgresStore } from '../../../src/extension/modules/chat/backend/storage/postgres/postgres-store';
import { useDatabase } from './database';

describe('the encryption of a connection to PostgreSQL', () => {
  const database = useDatabase();
  const modeOf = (text: string, env = {}) => new URL(parseAddress(text, env).url).searchParams.get('sslmode');

  it('is required, with a valid certificate, of a server on another machine', () => {
    for (const rest of ['db.example/h', 'db.example/h?', 'db.example/h?schema=s', 'localhost/h?host=db.example'])
      assert.equal(modeOf(`postgres://${rest}`), 'verify-full', rest);
    assert.equal(modeOf('postgres:///h', { PGHOST: 'db.example' }), 'verify-full');
  });

  it('is left as it is on this machine, and where the user has chosen', () => {
    for (const rest of ['localhost/h', 'me@127.0.0.1:5432/h', '[::1]/h', '/h', '/h?host=/run/db', '%2Frun%2Fdb/h'])
      assert.equal(modeOf(`postgres://${rest}`), null, rest);
    assert.equal(modeOf('postgres://db.example/h?sslmode=disable'), 'disable');
    assert.equal(modeOf('postgres://db.example/h', { PGSSLMODE: 'disable' }), null);
  });

  it('says what to do when the server has none', async () => {
    await assert.rejects(openPostgresStore(database.url({ sslmode: 'verify-full' })), {
      code: 'io',
      message: /does not support SSL.*sslmode=disable/,
    });
  });
});
