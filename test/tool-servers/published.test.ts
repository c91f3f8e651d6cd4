import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { openWorkspace } from '../../src/extension/modules/chat/backend';
import { installServers } from '../servers/install.mjs';
import { makeFolder } from '../support/folders';
import { mcp } from '../support/tool-servers';
import { closeProjects, edit, read } from '../support/workspace';
import { restoreEnvironment, setEnvironment } from '../unit/backend/agents/commands/setting';
import { errorsIn, withServers } from '../unit/backend/agents/mcp/with-servers';

/** The server would listen on every address. This has it take a free port on loopback, and send that to the test. */
const ON_LOOPBACK = `data:text/javascript,
  import net from 'node:net';
  const { listen } = net.Server.prototype;
  net.Server.prototype.listen = function () {
    return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port));
  };`;

describe('the published MCP servers, as tools of the agent', () => {
  let modules: string;
  const script = (name: string) => path.join(modules, '@modelcontextprotocol', name, 'dist/index.js');
  const program = (name: string, ...args: string[]) => ({ command: process.execPath, args: [script(name), ...args] });

  before(async function () {
    this.timeout(600_000);
    modules = await installServers();
  });
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  it('server-filesystem reads staged files, and all that it changes is staged', async () => {
    const tree = { 'a.txt': 'one\n', 'old.txt': 'moved\n' };
    const { project, call } = await withServers({ fs: program('server-filesystem', '${workspaceFolder}') }, tree);

    const results = await call(
      read('a.txt'),
      edit('a.txt', 'one', 'two'),
      mcp('fs', 'read_text_file', { path: 'a.txt' }),
      mcp('fs', 'edit_file', { path: 'a.txt', edits: [{ oldText: 'two', newText: 'three' }] }),
      mcp('fs', 'write_file', { path: project.file('b.txt'), content: 'new\n' }),
      mcp('fs', 'move_file', { source: 'old.txt', destination: 'new.txt' }),
      edit('a.txt', 'three', 'four'),
      mcp('fs', 'read_text_file', { path: 'a.txt' }),
    );

    assert.deepEqual([results[2], results[7]], ['two\n', 'four\n']);
    assert.deepEqual(project.tree(), tree);
    await project.flushAll();
    assert.deepEqual(project.tree(), { 'a.txt': 'four\n', 'b.txt': 'new\n', 'new.txt': 'moved\n' });
  });

  it("server-filesystem is given the tree's own path where no mount can show that at the real one", async () => {
    setEnvironment({ GREENROOM_SANDBOX: 'off' });
    const { project, call } = await withServers({ fs: program('server-filesystem', '${workspaceFolder}') });

    const [staged, real] = await call(
      mcp('fs', 'write_file', { path: 'a.txt', content: 'two\n' }),
      mcp('fs', 'write_file', { path: project.file('b.txt'), content: 'new\n' }),
    );

    assert.match(staged!, /Commands see the workspace at .* and so staged: a\.txt/);
    assert.match(real!, /Access denied/);
    assert.deepEqual(project.tree(), { 'a.txt': 'one\n' });
  });

  it('a server that keeps the history is not offered to the agent', async () => {
    const history = program('server-filesystem', makeFolder());
    const config = { mcpServers: { history, other: { command: 'other' } }, greenroom: { logs: 'history' } };
    const file = path.join(makeFolder({ 'mcp.json': JSON.stringify(config) }), 'mcp.json');
    const query = { kind: 'at', path: makeFolder(), home: path.dirname(file) } as const;
    const workspace = await openWorkspace({ query, store: `mcp:${file}` });

    const { servers } = await workspace.mcpServers.list().finally(() => workspace.close());

    assert.deepEqual(
      servers.map(({ name }) => name),
      ['other'],
    );
  });

  for (const provider of ['openai-compatible', 'openai', 'anthropic'] as const) {
    it(`both are declared together, and an image of server-everything arrives, over the protocol ${provider}`, async () => {
      const { project, scripted } = await withServers({
        everything: program('server-everything'),
        fs: program('server-filesystem', '.'),
      });
      const { model, options } = await scripted([{ calls: [mcp('everything', 'get-tiny-image')] }], {
        allowedTools: ['mcp__everything__*'],
      });

      await project.workspace.runs.send(
        project.session,
        { text: 'Go.' },
        { ...options, model: model.access(provider) },
      );

      const { tools, body } = model.requests.at(-1)!;
      assert.ok(tools.includes('mcp__everything__echo') && tools.includes('mcp__fs__write_file'));
      assert.ok(!tools.includes('find_mcp_tools'));
      assert.match(JSON.stringify(body), /iVBORw0KGgo/);
    });
  }

  async function assertEverythingWorks(entry: object) {
    const { project, call } = await withServers({ everything: entry });
    const results = await call(
      mcp('everything', 'echo', { message: 'Hello' }),
      mcp('everything', 'get-sum', { a: 2, b: '3' }),
      mcp('everything', 'get-sum', { a: 2, b: 'many' }),
      mcp('everything', 'get-structured-content', { location: 'Chicago' }),
      mcp('everything', 'get-resource-links', { count: 1 }),
      mcp('everything', 'get-resource-reference'),
      mcp('everything', 'trigger-long-running-operation', { duration: 0.2, steps: 2 }),
    );
    const expected = [
      /^Echo: Hello/,
      /is 5/,
      /expected number/,
      /temperature/,
      /\[Resource .*:\/\//,
      /plaintext/,
      /completed/,
    ];
    for (const [index, pattern] of expected.entries()) assert.match(results[index]!, pattern);
    assert.deepEqual(await errorsIn(project), []);
  }

  it('server-everything answers over stdio', () => assertEverythingWorks(program('server-everything')));

  for (const [mode, type, route] of [
    ['streamableHttp', 'http', 'mcp'],
    ['sse', 'sse', 'sse'],
  ] as const) {
    it(`server-everything answers over ${mode}`, async () => {
      const args = ['--import', ON_LOOPBACK, script('server-everything'), mode];
      const child = spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
      try {
        const [port] = await once(child, 'message');
        await assertEverythingWorks({ type, url: `http://127.0.0.1:${port}/${route}` });
      } finally {
        child.kill('SIGKILL');
      }
    });
  }
});
