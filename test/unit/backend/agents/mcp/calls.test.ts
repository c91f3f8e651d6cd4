import assert from 'node:assert/strict';
import type { Step } from '../../../../support/model-server';
import { heic, png } from '../../../../support/images';
import { agentsScript, approveAll, askerOf, delegate, report } from '../../../../support/tasks';
import { mcp, UnrulyServer } from '../../../../support/tool-servers';
import { closeProjects, eventually, read, write } from '../../../../support/workspace';
import { errorsIn, withServers } from './with-servers';

const PIXEL = png().toString('base64');
const turn = (tool: string, args?: unknown): Step => ({ calls: [mcp('s', tool, args)] });
const go = { text: 'Go.' };

describe("a call of an MCP server's tool", () => {
  let server: UnrulyServer;
  beforeEach(() => void (server = new UnrulyServer()));
  afterEach(closeProjects);

  it('waits at a gate that shows its arguments, also across a restart, and is made once it is approved', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const { model, options } = await scripted([turn('read', { path: 'a.txt' })]);

    assert.equal((await project.workspace.runs.send(project.session, go, options)).status, 'waiting');
    await project.reopen();
    const [gate] = await project.workspace.gates.list();
    assert.deepEqual([gate!.kind, gate!.subject], ['tool', 'mcp__s__read {"path":"a.txt"}']);
    assert.deepEqual(server.acts, ['start']);

    await project.workspace.gates.approve(gate!.id);
    assert.equal((await project.workspace.runs.resume(project.session, options)).status, 'completed');
    assert.equal(model.requests.at(-1)!.messages.at(-1)!.text, 'one\n');
    const row = (await project.transcript()).find((item) => item.kind === 'tool');
    assert.deepEqual([row?.name, row?.subject, row?.state], ['mcp__s__read', '{"path":"a.txt"}', 'done']);
  });

  it('is not made if it is denied, and the model hears why', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const { model, options } = await scripted([turn('count')]);
    await project.workspace.runs.send(project.session, go, options);

    await project.workspace.gates.deny((await project.view()).gate!.id, 'Not now.');
    await project.workspace.runs.resume(project.session, options);

    const result = model.requests.at(-1)!.messages.find(({ role }) => role === 'tool');
    assert.match(result!.text, /The user denied this tool call, so it was not run. Their reason: Not now./);
    assert.deepEqual(server.acts, ['start']);
  });

  it('needs no approval with any arguments once that tool is always allowed, until that is revoked', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const { options } = await scripted([turn('count'), turn('count', { by: 2 }), turn('long'), turn('count')]);
    const { runs, gates } = project.workspace;
    await runs.send(project.session, go, options);

    await gates.approve((await project.view()).gate!.id, { always: true });
    await runs.resume(project.session, options);
    assert.equal((await project.view()).gate!.permission, 'mcp__s__long');
    assert.deepEqual(await gates.allowed(), ['mcp__s__count']);

    await gates.revoke('mcp__s__count');
    await gates.approve((await project.view()).gate!.id);
    await runs.resume(project.session, options);
    assert.equal((await project.view()).gate!.subject, 'mcp__s__count {}');
  });

  it('is not allowed by a rule for commands, or by the start of its name', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const { options } = await scripted([turn('count')], { allowedCommands: 'all', allowedTools: ['mcp__s__co'] });
    assert.equal((await project.workspace.runs.send(project.session, go, options)).status, 'waiting');
  });

  it('finds the server in the state that earlier calls left, across gates and turns', async () => {
    const { project, scripted, call } = await withServers({ s: server.entry() });
    const { options } = await scripted([turn('count'), turn('count')]);
    await project.workspace.runs.send(project.session, go, options);
    await approveAll(project.workspace, project.session, options);

    assert.deepEqual(await call(mcp('s', 'count')), ['3']);

    await project.workspace.sessions.delete(project.session);
    assert.equal(server.running, 0);
  });

  it('sees staged files, and has what it writes staged, even by an absolute path', async () => {
    const { project, call } = await withServers({ s: server.entry() });
    await call(mcp('s', 'count'));

    const results = await call(
      write('b.txt', 'staged\n'),
      mcp('s', 'read', { path: 'b.txt' }),
      mcp('s', 'write', { path: process.platform === 'linux' ? project.file('a.txt') : 'a.txt', content: 'two\n' }),
      read('a.txt'),
    );

    assert.match(results[1]!, /^staged\n/);
    assert.match(results[2]!, /^Written\.\n\[It changed, and so staged: a\.txt\]/);
    assert.match(results[3]!, /two/);
    assert.deepEqual(project.tree(), { 'a.txt': 'one\n' });
    await project.reopen();
    assert.equal(await project.staged('a.txt'), 'two\n');
    assert.equal(server.running, 0);
  });

  it('costs one error if the server dies, whose half-written file is not staged, and the next call starts it anew', async () => {
    const { project, call } = await withServers({ s: server.entry() });

    const [, died, next] = await call(mcp('s', 'count'), mcp('s', 'die', { path: 'a.txt' }), mcp('s', 'count'));

    assert.match(died!, /gave no result: it stopped \(it printed: Out of memory\.\)\. The call may have acted/);
    assert.match(next!, /^1\n\[The server had ended, and was started anew for this call\.\]/);
    assert.deepEqual(await project.changes(), []);
    assert.deepEqual(server.acts, ['start', 'start', 'count', 'die', 'start', 'count']);
  });

  it('keeps a server that only refuses a call', async () => {
    const { call } = await withServers({ s: server.entry() });
    const [, refused, next] = await call(mcp('s', 'count'), mcp('s', 'read', { path: 'gone' }), mcp('s', 'count'));
    assert.match(refused!, /^Error: The MCP server s refused the call: .*ENOENT/);
    assert.equal(next, '2');
  });

  it('is ended by Stop, with its server, and is not made again by Resume', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const { model, options } = await scripted([turn('hang')], { allowedTools: ['mcp__s__hang'] });
    const run = project.workspace.runs.send(project.session, go, options);
    await eventually(() => server.acts.includes('hang'));

    await project.workspace.runs.stop(project.session);

    assert.equal((await run).status, 'paused');
    await eventually(() => server.running === 0);
    await project.workspace.runs.resume(project.session, options);
    assert.match(model.requests.at(-1)!.messages.at(-1)!.text, /it was stopped\. The call may have acted/);
    assert.deepEqual(server.acts, ['start', 'start', 'hang']);
  });

  it('gives the start and the end of a long result, and keeps the rest for read_output', async () => {
    const { call } = await withServers({ s: server.entry() });

    const [result] = await call(mcp('s', 'long', { lines: 100_000 }));

    assert.ok(result!.length < 51_000);
    assert.match(result!, /^row 1\n[^]*row 100000/);
    const id = /under the id (\S+?)\.\]/.exec(result!)![1];
    const [middle] = await call({ tool: 'read_output', args: { id, offset: 50_000, limit: 1 } });
    assert.match(middle!, /row 50000\n/);
  });

  it('passes on an image by its real type, and names what no model can be given', async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const content = [
      { type: 'image', data: PIXEL, mimeType: 'image/jpeg' },
      { type: 'image', data: btoa('<svg/>'), mimeType: 'image/svg+xml' },
      { type: 'image', data: heic.toString('base64'), mimeType: 'image/png' },
      { type: 'image', data: png(0, 4000, 100).toString('base64'), mimeType: 'image/png' },
      { type: 'resource', resource: { uri: 'notes://1', text: 'A note.' } },
    ];
    const { model, options } = await scripted([turn('answer', { result: { content } })], { allowedTools: ['*'] });

    await project.workspace.runs.send(project.session, go, { ...options, model: model.access('anthropic') });

    const sent = JSON.stringify(model.requests.at(-1)!.body.messages.at(-1));
    assert.ok(sent.includes(PIXEL) && sent.includes('image/png'));
    assert.match(sent, /Image 2 is in the HEIC format.*4000 × 100 pixels, shown at 2000 × 50/);
    assert.match(sent, /6 B of the type image\/svg\+xml can't be shown.*notes:\/\/1.*A note\./);
  });

  it('gives structured content that has no text, says when there is nothing, and drops half of a character', async () => {
    const { call } = await withServers({ s: server.entry() });
    const answer = (result: object) => mcp('s', 'answer', { result: { content: [], ...result } });
    assert.deepEqual(
      await call(
        answer({ structuredContent: { a: 1 } }),
        answer({}),
        answer({ content: [{ type: 'text', text: 'cut \ud83d' }] }),
      ),
      ['{"a":1}', '[The tool returned nothing.]', 'cut '],
    );
  });

  it("mends a model's nulls and quoted values, and refuses a missing argument before anybody is asked", async () => {
    const properties = {
      n: { type: 'integer' },
      tags: { type: 'array', items: {} },
      note: { type: 'string' },
      any: {},
    };
    server = new UnrulyServer([{ name: 'typed', inputSchema: { type: 'object', properties, required: ['n'] } }]);
    const { project, call, mcpConfigs } = await withServers({ s: server.entry() });

    const [sent] = await call(mcp('s', 'typed', { n: '3', tags: '["a"]', note: null, any: null }));
    const [refused] = await project.attempt([mcp('s', 'typed', { note: '3' })], { mcpConfigs });

    assert.equal(sent, 'typed {"n":3,"tags":["a"],"any":null}');
    assert.match(refused!, /^Error: The call of mcp__s__typed lacks n\. Its arguments are: .*"tags"/);
  });

  it("goes to a worker's own server, whose changes are the task's, and a reviewer has no such tool", async () => {
    const { project, scripted } = await withServers({ s: server.entry() });
    const work = [mcp('s', 'write', { path: 'w.txt', content: 'work\n' }), report()];
    const { model, options } = await scripted(agentsScript({ architect: [delegate('Write')], workers: { 1: work } }));
    await project.workspace.runs.send(project.session, go, options);
    const [gate] = await project.workspace.gates.list();
    assert.deepEqual([gate!.kind, gate!.task?.id], ['tool', '1']);

    await approveAll(project.workspace, project.session, options);

    assert.equal(await project.staged('w.txt'), 'work\n');
    const reviewer = model.requests.find((request) => askerOf(request).duty === 'reviewer');
    assert.doesNotMatch(reviewer!.tools.join(), /mcp/);
    assert.equal(server.running, 0);
  });

  describe('over HTTP', () => {
    let listening: Awaited<ReturnType<UnrulyServer['listen']>>;
    beforeEach(async () => void (listening = await server.listen()));
    afterEach(() => listening.close());

    it('has its headers, and the key among them is kept out of the result', async () => {
      const headers = { Authorization: 'Bearer made-up-key-0123456789', 'X-Team': 'shop' };
      const { call } = await withServers({ s: { type: 'http', url: listening.url, headers } });
      const header = (name: string) => mcp('s', 'header', { name });
      assert.deepEqual(await call(header('x-team'), header('authorization')), ['shop', 'Bearer ***']);
    });

    it('costs one error if the server hangs', async () => {
      const { call } = await withServers({ s: { url: listening.url, timeout: 3000 } });
      const [hung, next] = await call(mcp('s', 'hang'), mcp('s', 'count'));
      assert.match(hung!, /it did not answer within 3 s\. The call may have acted/);
      assert.match(next!, /^1/);
    });

    it('costs one error, without waiting, if the server dies in the middle of its answer', async () => {
      const { call } = await withServers({ s: { url: listening.url } });
      const [died, next] = await call(mcp('s', 'die'), mcp('s', 'count'));
      assert.match(died!, /The call may have acted/);
      assert.match(next!, /^Error: Can't connect to the MCP server s: .*The call was not made\./);
    });

    it('says where a token goes if the server wants a login', async () => {
      const { project, call } = await withServers({ s: { url: `${listening.url}/locked` } });
      await call();
      assert.match((await errorsIn(project)).join(), /Can't connect to the MCP server s: it wants a login.*"headers"/);
    });
  });
});
