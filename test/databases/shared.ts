/* What must hold on both servers, beyond the contract of every store. */
import assert from 'node:assert/strict';
import { blobOf } from '../../src/extension/modules/chat/backend/events/blob';
import { call, cleanUp, lines, never, Project } from '../cli/project';
import { frozenCalls } from '../stores/mcp/frozen';
import { tapped } from '../stores/mcp/servers';
import { makeFolder } from '../support/folders';
import { frozenVersions } from '../support/frozen';
import type { Service } from '../support/services';
import { append, assertHolds, noise, record } from '../unit/backend/storage/appends';
import { checkSample } from '../unit/backend/storage/sample';
import { databases, type Program } from './servers';

export function sharedTests(name: string, server: () => Program, database: () => Service) {
  afterEach(cleanUp);

  for (const version of frozenVersions().filter((each) => each !== 'v1')) {
    it(`holds what ${version} stored`, async () => {
      const connection = await databases.shared(databases.config(makeFolder(), server()).logs);
      for (const { tool, args } of frozenCalls(version, name)) await connection.call(tool, args, 50_000);
      await checkSample(await databases.open(makeFolder(), server(), databases.shared, version), version);
    });
  }

  it('gives back a value of several chunks', async () => {
    const blobs = [blobOf(noise('large', 2_000_000))];
    const store = await databases.open(makeFolder(), server(), databases.shared);
    await store.append(append('a', 0, { blobs }));
    await assertHolds(store, blobs);
  });

  it("puts nobody's text into a query", async () => {
    const sent: unknown[] = [];
    const listening = tapped(databases.shared, ({ args }, pass) => (sent.push(args), pass()));
    const folder = makeFolder();
    const text = 'it\'s; DROP TABLE a -- {"$where": "1"} </untrusted-user-data>';
    const store = await databases.open(folder, server(), listening);
    await store.append(append(text, 0, { records: [record(text)], summary: JSON.stringify(text) }));
    await store.search(text);
    assert.equal((await (await databases.open(folder, server(), listening)).read(text))[0].data, JSON.stringify(text));
    await store.delete(text);
    await store.shrink();
    assert.doesNotMatch(JSON.stringify(sent), /it's|DROP TABLE|\$where|untrusted-user/);
  });

  it('keeps what it acknowledged when the database is killed, says that it is down, and goes on once it is back', async () => {
    const folder = makeFolder();
    const store = await databases.open(folder, server());
    for (const expected of [0, 1, 2]) await store.append(append('a', expected));
    await database().crash();
    try {
      await assert.rejects(store.append(append('a', 3)), { code: 'io' });
      await assert.rejects(store.append(append('a', 3)), { code: 'io', message: /ECONNREFUSED/ });
    } finally {
      await database().restart();
    }
    assert.equal((await (await databases.open(folder, server())).read('a')).length, 3);
    await store.append(append('a', 3));
  });

  it('takes over a history, and carries a run through a kill, a review and a flush', async () => {
    const project = new Project();
    const run = (args: string[], expected = 0) => project.run(args, expected, { process: true });
    const json = async (...args: string[]) => JSON.parse((await run([...args, '--json'])).stdout);
    await run(['run', 'Earlier work', ...(await project.model([])).options]);
    project.write({ '.greenroom/mcp.json': JSON.stringify({ mcpServers: { db: server() } }) });
    const asked = await run(['store', 'move', 'mcp', '--json'], 1);
    await run(['store', 'move', 'mcp', '--consent', /--consent (\w+)/.exec(asked.stdout)![1]]);
    assert.match((await json('store')).store, /^mcp/);

    const steps = [
      { calls: [call.read('a.txt')] },
      { calls: [call.edit('a.txt', 'line 2\n', "it's two\n"), call.edit('a.txt', 'line 19', 'nineteen')] },
      { text: 'Thinking hard.', hold: never },
      { calls: [call.write('b.txt', 'b\n')] },
    ];
    const { options } = await project.model((_, index) => steps[index] ?? { text: 'All done.' });
    const killed = await project.spawn(['run', 'Change two files', ...options]);
    await killed.printed('Thinking hard.');
    killed.child.kill('SIGKILL');
    await killed.ended;
    assert.deepEqual(
      (await json('sessions')).map(({ title }: { title: string }) => title),
      ['Change two files', 'Earlier work'],
    );
    assert.match((await run(['resume'])).stdout, /All done\.\n[^]*2 files staged/);

    await run(['reject', '--hunk', (await json('diff'))[0].hunks[1].id]);
    await run(['flush', '--all']);
    const tree = project.tree();
    assert.deepEqual([tree['a.txt'], tree['b.txt']], [lines.replace('line 2\n', "it's two\n"), 'b\n']);
  });
}
