import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import { mcpToolName } from '../../../../../src/extension/modules/chat/backend/agents/mcp/declarations';
import { mcp, toolServerScript, UnrulyServer } from '../../../../support/tool-servers';
import { closeProjects, eventually, read, write } from '../../../../support/workspace';
import { errorsIn, withServers } from './with-servers';

const VALID = /^[a-zA-Z][\w-]{0,63}$/;
const hundred = Array.from({ length: 100 }, (_, index) => ({
  name: `tool_${index}`,
  description: `${index === 57 ? 'Refunds an order.' : 'Does a thing.'} ${'More words. '.repeat(50)}`,
  inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
}));

describe('the tools of MCP servers', () => {
  afterEach(closeProjects);

  it('have names that every provider takes, and that differ whenever the server or the tool does', () => {
    const part = fc.oneof(
      fc.string({ unit: fc.constantFrom('a', '_', '.', '-'), maxLength: 4 }),
      fc.string({ unit: 'grapheme', maxLength: 90, size: 'max' }),
    );
    const pairs = fc.uniqueArray(fc.tuple(part, part), { selector: (pair) => JSON.stringify(pair), minLength: 20 });
    fc.assert(
      fc.property(pairs, (all) => {
        const names = all.map(([server, tool]) => mcpToolName(server, tool));
        for (const name of names) assert.match(name, VALID);
        assert.equal(new Set(names).size, names.length);
      }),
    );
    assert.equal(mcpToolName('my-docs', 'get_page'), 'mcp__my-docs__get_page');
  });

  it('reach the server under its own names, however odd', async () => {
    const odd = ['files.read', 'files/read', 'x'.repeat(100)];
    const { call } = await withServers({ 'my server': new UnrulyServer(odd.map((name) => ({ name }))).entry() });
    const results = await call(...odd.map((name) => ({ tool: mcpToolName('my server', name), args: {} })));
    assert.deepEqual(
      results,
      odd.map((name) => `${name} {}`),
    );
  });

  it('keep an argument named like a keyword, and are part of the request that the history shows', async () => {
    const inputSchema = { type: 'object', properties: { default: { type: 'string' }, minimum: { type: 'number' } } };
    const { project, call } = await withServers({ s: new UnrulyServer([{ name: 'set', inputSchema }]).entry() });
    await call();

    const response = (await project.transcript()).findLast(({ kind }) => kind === 'assistant');
    const { tools } = await project.workspace.history.request(response!.place!);

    assert.deepEqual(
      tools.map(({ name }) => name),
      project.lastRequest.tools,
    );
    assert.deepEqual(tools.find(({ name }) => name === 'mcp__s__set')?.inputSchema, inputSchema);
  });

  it('add little to a request when they are a hundred, and are then found and called', async () => {
    const { project, call } = await withServers({
      big: new UnrulyServer(hundred).entry(),
      small: new UnrulyServer().entry(),
    });
    await project.attempt([]);
    const without = JSON.stringify(project.lastRequest.body.tools).length;

    const [found, called, direct, unknown] = await call(
      { tool: 'find_mcp_tools', args: { query: 'refund order' } },
      { tool: 'call_mcp_tool', args: { name: 'mcp__big__tool_57', arguments: '{"id":"7"}' } },
      mcp('big', 'tool_3'),
      { tool: 'call_mcp_tool', args: { name: 'count' } },
    );

    assert.ok(JSON.stringify(project.lastRequest.body.tools).length < without + 4000);
    assert.ok(project.lastRequest.tools.includes('mcp__small__count'));
    assert.match(found!, /^Call these with call_mcp_tool:\n\{"name":"mcp__big__tool_57".*"id"/);
    assert.deepEqual([called, direct], ['tool_57 {"id":"7"}', 'tool_3 {}']);
    assert.match(unknown!, /^Error: No one tool is called count/);
  });

  it('wait at the same gate when they are called through call_mcp_tool', async () => {
    const { project, scripted } = await withServers({ big: new UnrulyServer(hundred).entry() });
    const calls = [{ tool: 'call_mcp_tool', args: { name: 'tool_1', arguments: { id: '7' } } }];
    const { options } = await scripted([{ calls }], { allowedTools: ['call_mcp_tool'] });
    await project.workspace.runs.send(project.session, { text: 'Go.' }, options);
    assert.equal((await project.view()).gate?.subject, 'mcp__big__tool_1 {"id":"7"}');
  });

  it('are not declared with a schema for which a provider would refuse the request, and can still be called', async () => {
    const schemas = {
      either: { anyOf: [{ required: ['a'] }, { required: ['b'] }] },
      list: { properties: { all: { type: 'array' } } },
      named: { properties: { 'filter[id]': { type: 'string' } } },
    };
    const tools = Object.entries(schemas).map(([name, more]) => ({ name, inputSchema: { type: 'object', ...more } }));
    const { project, call } = await withServers({ s: new UnrulyServer(tools).entry() });

    const results = await call({ tool: 'call_mcp_tool', args: { name: 'either', arguments: { a: 1 } } });

    assert.deepEqual(results, ['either {"a":1}']);
    assert.doesNotMatch(project.lastRequest.tools.join(), /either|__list|named/);
    assert.ok(project.lastRequest.tools.includes('mcp__s__count'));
  });

  it('are listed once, until their config is saved again', async () => {
    const server = new UnrulyServer();
    const { project, call, mcpConfigs } = await withServers({ s: server.entry() });
    await call();
    await project.reopen();
    await call();
    assert.deepEqual(server.acts, ['start']);

    fs.utimesSync(mcpConfigs[0]!, new Date(), new Date(0));
    await call();
    assert.deepEqual(server.acts, ['start', 'start']);
  });

  it("are listed by the user's version of a server, not by one that the agent has staged", async () => {
    const entry = { command: process.execPath, args: ['server.mjs'] };
    const { project, call } = await withServers(
      { s: entry },
      { 'server.mjs': fs.readFileSync(toolServerScript, 'utf8') },
    );
    await project.agent(read('server.mjs'), write('server.mjs', 'process.exit(1);\n'));

    await call();

    assert.ok(project.lastRequest.tools.includes('mcp__s__count'));
  });

  it('are missing, with one error, for a server that does not start, and the others work', async () => {
    const { project, call } = await withServers({
      broken: { command: process.execPath, args: ['-e', 'console.error("No database.")'] },
      s: new UnrulyServer().entry(),
    });

    await call();
    assert.deepEqual(await call(mcp('s', 'count')), ['1']);

    assert.deepEqual(await errorsIn(project), [
      "Can't start the MCP server broken: it stopped (it printed: No database.). The agent goes on without its tools.",
    ]);
  });

  it('hold up only one turn for a server that hangs as it starts', async () => {
    const server = new UnrulyServer();
    const { project, call } = await withServers({ s: { ...server.entry('--hang'), timeout: 3000 } });
    await call();
    await call();
    assert.match((await errorsIn(project)).join(), /^Can't start the MCP server s: it did not answer within 3 s\./);
    assert.deepEqual([server.acts, server.running], [['start'], 0]);
  });

  it('can be stopped while a server is starting', async () => {
    const server = new UnrulyServer();
    const { project, scripted } = await withServers({ s: server.entry('--hang') });
    const run = project.workspace.runs.send(project.session, { text: 'Go.' }, (await scripted([])).options);
    await eventually(() => server.acts.length > 0);

    await project.workspace.runs.stop(project.session);

    assert.equal((await run).status, 'paused');
    await eventually(() => server.running === 0);
  });
});
