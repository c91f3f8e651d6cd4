import assert from 'node:assert/strict';
import { blobOf } from '../../src/extension/modules/chat/backend/events/blob';
import { namespaceOf } from '../stores/mcp/servers';
import { makeFolder } from '../support/folders';
import { startMongodb } from '../support/services';
import { append, assertHolds, noise } from '../unit/backend/storage/appends';
import { databases, refusal } from './servers';

export function mongodbTests() {
  let folder: string;
  beforeEach(() => void (folder = makeFolder()));
  const open = (env?: Record<string, string>) => databases.open(folder, databases.mongodbServer(env));

  /** Calls a tool on this test's collection, as another client would. */
  async function ask(tool: string, args: Record<string, unknown> = {}) {
    const connection = await databases.shared(databases.config(folder, databases.mongodbServer()).logs);
    const place = { connectionId: 'preconfigured', database: 'greenroom', collection: `${namespaceOf(folder)}_chunks` };
    return (await connection.call(tool, { ...place, ...args }, 50_000)).structuredContent;
  }

  it('removes the documents of a deleted stream, though the server would have a person confirm that', async () => {
    const store = await open({ MDB_MCP_CONFIRMATION_REQUIRED_TOOLS: 'delete-many,update-many' });
    await store.append(append('a', 0, { blobs: [blobOf(noise('b', 9))] }));
    await store.delete('a');
    await store.shrink();
    // The claim, two pointers and an index.
    assert.equal(((await ask('count')) as { count: number }).count, 4);
  });

  it('takes an altered document for damage', async () => {
    const blob = blobOf(noise('b', 9));
    const store = await databases.open(folder, databases.mongodbServer(), databases.shared);
    await store.append(append('a', 0, { blobs: [blob] }));
    await ask('update-many', { filter: { _id: { $regex: '^[0-9a-f]{24}' } }, update: { $set: { value: 1 } } });
    await assert.rejects(store.blob(blob.hash), { code: 'damaged' });
  });

  it('does not take a value that a limit on results holds back for a lost one', async () => {
    const blobs = [blobOf(noise('large', 800_000))];
    const store = await open({ MDB_MCP_MAX_BYTES_PER_QUERY: '100000' });
    await store.append(append('a', 0, { blobs }));
    await assert.rejects(store.blob(blobs[0].hash), refusal(/Set MDB_MCP_MAX_BYTES_PER_QUERY to 1048576/));
    await assertHolds(
      await open({ MDB_MCP_MAX_BYTES_PER_QUERY: '1048576', MDB_MCP_MAX_DOCUMENTS_PER_QUERY: '1' }),
      blobs,
    );
  });

  for (const [what, env, message] of [
    ['is read-only', { MDB_MCP_READ_ONLY: 'true' }, /Unset --readOnly, MDB_MCP_READ_ONLY/],
    ['may not delete', { MDB_MCP_DISABLED_TOOLS: 'delete' }, /MDB_MCP_DISABLED_TOOLS/],
    ['has no connection string', { MDB_MCP_CONNECTION_STRING: '' }, /Set MDB_MCP_CONNECTION_STRING/],
    ['checks for indexes', { MDB_MCP_INDEX_CHECK: 'true' }, /Unset MDB_MCP_INDEX_CHECK/],
  ] as const) {
    it(`says what to change when the server ${what}`, () => assert.rejects(open(env), refusal(message)));
  }

  it('says what to grant a user without access, and does not repeat a wrong password', async () => {
    const guarded = await startMongodb(['--auth']);
    try {
      await assert.rejects(open({ MDB_MCP_CONNECTION_STRING: guarded.url }), refusal(/Grant readWrite/));
      await assert.rejects(open({ MDB_MCP_CONNECTION_STRING: guarded.url.replace('//', '//me:hunter2@') }), {
        message: /^(?!.*(hunter2|LLM)).*Authentication failed/,
      });
    } finally {
      await guarded.stop();
    }
  });

  it('works over HTTP once the server takes large requests, and says so before', async () => {
    const overHttp = (env: Record<string, string>) =>
      databases.overHttp((port) =>
        databases.mongodbServer({ MDB_MCP_TRANSPORT: 'http', MDB_MCP_HTTP_PORT: `${port}`, ...env }),
      );
    await assert.rejects(databases.open(folder, await overHttp({})), refusal(/MDB_MCP_HTTP_BODY_LIMIT to 2000000/));
    const blobs = [blobOf(noise('large', 800_000))];
    const store = await databases.open(folder, await overHttp({ MDB_MCP_HTTP_BODY_LIMIT: '2000000' }));
    await store.append(append('a', 0, { blobs }));
    await assertHolds(store, blobs);
  });
}
