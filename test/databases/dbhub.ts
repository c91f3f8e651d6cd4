import assert from 'node:assert/strict';
import path from 'node:path';
import { blobOf } from '../../src/extension/modules/chat/backend/events/blob';
import { namespaceOf } from '../stores/mcp/servers';
import { makeFolder } from '../support/folders';
import { append, assertHolds, noise } from '../unit/backend/storage/appends';
import { databases, refusal, type Program } from './servers';

export function dbhubTests() {
  let folder: string;
  beforeEach(() => void (folder = makeFolder()));
  const open = (server: Program) => databases.open(folder, server);
  const table = () => `${namespaceOf(folder)}_chunks`;
  const source = (id: string) => `[[sources]]\nid = "${id}"\ndsn = "${databases.postgres.url}"\n`;
  const withToml = (text: string) =>
    databases.dbhub({}, '--config', path.join(makeFolder({ 'a.toml': text }), 'a.toml'));
  const withToolSetting = (line: string) =>
    withToml(`${source('a')}[[tools]]\nname = "execute_sql"\nsource = "a"\n${line}`);
  const asUser = (login: string) => databases.dbhub({ DSN: databases.postgres.url.replace(/\/\/.*@/, `//${login}@`) });

  it('gives the room of a deleted stream back to the disk, whatever the limit on rows', async () => {
    const blobs = [blobOf(noise('large', 2_000_000))];
    const store = await open(withToolSetting('max_rows = 1'));
    await store.append(append('a', 0, { blobs }));
    await assertHolds(store, blobs);
    await store.delete('a');
    await store.shrink();
    const [{ bytes }] = await databases.sql(`SELECT pg_total_relation_size('${table()}')::int AS bytes`);
    assert.ok(bytes < 100_000, `${bytes} bytes`);
  });

  it('makes its table once when several open a new namespace together', async () => {
    await Promise.all([1, 2, 3, 4].map(() => databases.open(folder, databases.dbhub(), databases.shared)));
  });

  it('needs the right to create only until its table exists, and says when the database is read-only', async () => {
    await databases.sql("CREATE ROLE guest LOGIN PASSWORD 'guest'; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    await assert.rejects(open(asUser('guest:guest')), refusal(/Grant CREATE on a schema/));
    await databases.open(folder, databases.dbhub(), databases.shared);
    await databases.sql(`GRANT SELECT, INSERT, UPDATE, DELETE ON ${table()} TO guest`);
    await (await open(asUser('guest:guest'))).append(append('a', 0));

    await databases.sql('ALTER ROLE guest SET default_transaction_read_only = on');
    const reader = await open(asUser('guest:guest'));
    await assert.rejects(reader.append(append('a', 1)), refusal(/its database is read-only/));
  });

  it('says that a password is wrong, and does not repeat it', () =>
    assert.rejects(open(asUser('greenroom:hunter2')), { message: /^(?!.*hunter2).*password authentication failed/ }));

  it('says what to change when the server is read-only', () =>
    assert.rejects(open(withToolSetting('readonly = true')), refusal(/Remove "readonly"/)));

  it('refuses another kind of database', () =>
    assert.rejects(open(databases.dbhub({ DSN: `sqlite:///${folder}/a.db` })), refusal(/is not PostgreSQL/)));

  it('refuses a server with several databases', () =>
    assert.rejects(open(withToml(source('a') + source('b'))), {
      code: 'misconfigured',
      message: /DBHub on one PostgreSQL database/,
    }));

  it('refuses the server over HTTP at once, since that takes no large value', async () => {
    const server = await databases.overHttp((port) =>
      databases.dbhub(undefined, '--transport=http', '--host=127.0.0.1', `--port=${port}`),
    );
    await assert.rejects(databases.open(folder, server), refusal(/"command" instead of "url"/));
  });
}
