import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, type WorkspaceEvent } from '../../src/extension/modules/chat/backend';
import { filesHolding } from '../support/folders';
import { eventually } from '../support/workspace';
import { call, cleanUp, Project } from './project';

describe('the CLI, on the choice of a store', () => {
  afterEach(cleanUp);
  const apart = { process: true };

  it('moves the history, after which every host follows, and a window on the old store saves nothing', async () => {
    const project = new Project();
    const session = await project.stage(call.write('b.txt', 'b\n'));
    const events: WorkspaceEvent[] = [];
    const query = { kind: 'at', path: project.folder, home: project.environment().GREENROOM_HOME } as const;
    // A worker thread finds the TypeScript loader from the present folder.
    process.chdir(__dirname);
    const window = await openWorkspace({ query }, { onEvent: (event) => void events.push(event) });

    await project.run(['store', 'use', 'sqlite'], 0, apart);
    await window.sessions.rename(session, 'Kept');
    const { store } = await project.json(['store', 'move', 'json:../history'], 0, apart);
    assert.equal(store, `json:${path.join(project.top, 'history')}`);
    await assert.rejects(window.sessions.rename(session, 'Lost'), /in another store now/);
    await assert.rejects(window.sessions.delete(session), /in another store now/);
    await eventually(() => events.some(({ type }) => type === 'store-changed'));
    await window.close();

    await project.run(['flush', '--all'], 0, apart);
    assert.equal(project.tree()['b.txt'], 'b\n');
    const report = await project.json(['doctor'], 0, apart);
    assert.deepEqual(report, { ok: true, store, problems: [], warnings: [], sandbox: report.sandbox });

    const backup = path.join(project.top, 'backup.sqlite');
    await project.run(['backup', backup], 0, apart);
    fs.rmSync(path.join(project.top, 'history'), { recursive: true });
    assert.match((await project.json(['sessions'], 1, apart)).error.message, /which is gone/);
    await project.run(['relink', backup]);
    assert.equal((await project.json(['store'])).store, 'sqlite');
    assert.deepEqual((await project.json(['undo'])).written, ['b.txt']);
  });

  it('leaves nothing of a session that was run in memory', async () => {
    const project = new Project();
    const { options } = await project.model([
      { calls: [call.write('b.txt', 'confidential'), call.command('echo hi')] },
    ]);
    const scratch = path.join(project.top, 'scratch');
    fs.mkdirSync(scratch);
    const env = { GREENROOM_STORE: 'memory', TMPDIR: scratch, TEMP: scratch };
    await project.run(['run', 'confidential', '--allow-commands', ...options], 0, { ...apart, env });
    assert.deepEqual([fs.readdirSync(scratch), filesHolding(project.top, 'confidential')], [[], []]);
  });

  it("starts a project's MCP server only with consent to that very config", async () => {
    const project = new Project();
    const started = path.join(project.top, 'started');
    const config = (mark: string) => {
      const args = ['-e', `require('fs').writeFileSync(process.argv[1], '${mark}')`, started];
      return JSON.stringify({ mcpServers: { store: { command: process.execPath, args } } });
    };
    project.write({ '.mcp.json': config('first') });
    const { stdout, stderr } = await project.run(['store', 'use', 'mcp', '--json'], 1, apart);
    assert.match(stderr, /writeFileSync/);
    assert.ok(!fs.existsSync(started));

    // This server ends at once, so the store is not chosen; but it has been started.
    await project.run(['store', 'use', 'mcp', '--consent', /--consent (\w+)/.exec(stdout)![1]!], 1, apart);
    assert.equal((await project.json(['store'])).store, 'sqlite');
    project.write({ '.mcp.json': config('second') });
    const { error } = await project.json(['sessions'], 1, { ...apart, env: { GREENROOM_STORE: 'mcp' } });
    assert.match(error.message, /not consented/);
    assert.equal(fs.readFileSync(started, 'utf8'), 'first');
  });

  it('neither stores nor repeats a password, and names the choices after a typo', async () => {
    const project = new Project();
    for (const [store, advice] of [
      ['postgres://me:hunter2@127.0.0.1:1/history', /\.pgpass/],
      ['postgres://me:1#hunter2@127.0.0.1:1/history', /percent-encode/],
      ['postgres://me@127.0.0.1:1/history?sslpassword=hunter2', /\.pgpass/],
      ['postgress://me:hunter2@127.0.0.1:1/history', /Give sqlite, json/],
    ] as const) {
      const { stderr } = await project.run(['store', 'use', store], 2);
      assert.match(stderr, advice);
      assert.doesNotMatch(stderr, /hunter2/);
    }
  });
});
