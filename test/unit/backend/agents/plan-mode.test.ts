import assert from 'node:assert/strict';
import type { RunOptions } from '../../../../src/extension/modules/chat/backend';
import { carryOutPrompt } from '../../../../src/shared/plan';
import { pathsInUse } from '../../../support/folders';
import { ask, plan } from '../../../support/asking';
import type { Script } from '../../../support/model-server';
import { agentsScript, delegate } from '../../../support/tasks';
import { mcp, mcpConfig, UnrulyServer } from '../../../support/tool-servers';
import {
  closeProjects,
  command,
  edit,
  mkdir,
  move,
  node,
  Project,
  read,
  remove,
  serveModel,
  write,
} from '../../../support/workspace';

describe('plan mode', () => {
  afterEach(closeProjects);

  async function scripted(script: Script, more: Partial<RunOptions> = {}) {
    const project = await Project.open({ 'a.txt': 'one\n' });
    const server = await serveModel(script);
    const options = { model: server.access(), ...more };
    return {
      project,
      server,
      options,
      send: (text: string, plan?: boolean) => project.workspace.runs.send(project.session, { text, plan }, options),
      results: () => server.requests.at(-1)!.messages.flatMap(({ role, text }) => (role === 'tool' ? [text] : [])),
    };
  }

  it('reads and plans, and refuses the file tools, delegation, background commands and MCP tools', async () => {
    const tools = new UnrulyServer();
    const refused = [
      write('b.txt', 'new'),
      edit('a.txt', 'one', 'two'),
      move('a.txt', 'c.txt'),
      remove('a.txt'),
      mkdir('d'),
      delegate('Write e.txt'),
      command(node('fs.writeFileSync("f.txt", "x")'), { background: true }),
      mcp('s', 'write', { path: 'g.txt', content: 'x' }),
    ];
    const { project, server, send, results } = await scripted(
      [{ calls: [read('a.txt'), plan({ 'Change a.txt': 'pending' }), ...refused] }],
      { allowedCommands: 'all', allowedTools: ['mcp__*'], mcpConfigs: [mcpConfig({ s: tools.entry() })] },
    );

    assert.equal((await send('Change it', true)).status, 'completed');

    const [text, planned, ...others] = results();
    assert.match(server.requests[0]!.messages[0]!.text, /this turn is in plan mode/);
    assert.match(`${text}${planned}`, /one\s+Plan updated/);
    assert.deepEqual(
      others.map((each) => each.includes('not available in plan mode')),
      refused.map(() => true),
    );
    assert.ok(!tools.acts.includes('write'));
    assert.deepEqual(await project.changes(), []);
    assert.equal((await project.view()).tasks, undefined);
  });

  const readOnly = (...names: string[]) => names.map((name) => ({ name, annotations: { readOnlyHint: true } }));

  it('lets an MCP tool that is marked read-only wait at its gate, and keeps nothing if the mark was false', async () => {
    const tools = new UnrulyServer(readOnly('read', 'write'));
    const calls = [mcp('s', 'read', { path: 'b.txt' }), mcp('s', 'write', { path: 'a.txt', content: 'x' })];
    const { project, options, send, results } = await scripted(
      [{ calls: [write('b.txt', 'staged before')] }, { text: 'Done.' }, { calls }],
      { allowedTools: ['mcp__s__write'], mcpConfigs: [mcpConfig({ s: tools.entry() })] },
    );
    await send('Write it');

    assert.equal((await send('Plan more', true)).status, 'waiting');
    assert.ok(!tools.acts.includes('read'));
    await project.workspace.gates.approve((await project.view()).gate!.id);
    assert.equal((await project.workspace.runs.resume(project.session, options)).status, 'completed');

    assert.match(results().slice(1).join('\n'), /^staged before\n\[.*throwaway copy.*\]\nWritten\./);
    assert.equal(tools.running, 0);
    await project.reopen();
    assert.deepEqual(await project.changes(), ['added b.txt']);
    assert.deepEqual(project.tree(), { 'a.txt': 'one\n' });
  });

  it('calls only the read-only tools of an MCP server over HTTP', async () => {
    const tools = new UnrulyServer(readOnly('look'));
    const { url, close } = await tools.listen();
    try {
      const { send, results } = await scripted([{ calls: [mcp('s', 'look'), mcp('s', 'count')] }], {
        allowedTools: ['mcp__*'],
        mcpConfigs: [mcpConfig({ s: { url } })],
      });
      await send('Plan it', true);
      assert.match(results().join('\n'), /^look \{\}\nError: .*does not mark read-only/);
      assert.deepEqual(tools.acts, ['start', 'look']);
    } finally {
      close();
    }
  });

  it('runs a command on the staged files, and keeps nothing that it writes, then or later', async () => {
    const script = 'console.log(fs.readFileSync("b.txt", "utf8")); fs.writeFileSync("c.txt", "x"); fs.rmSync("a.txt")';
    const { project, send, results } = await scripted(
      [
        { calls: [write('b.txt', 'staged before')] },
        { text: 'Done.' },
        { calls: [command(node(script))] },
        { text: 'Plan.' },
        { calls: [command(node(''))] },
      ],
      { allowedCommands: 'all' },
    );
    await send('Write');

    await send('Look', true);
    assert.match(results().at(-1)!, /staged before[^]*because of plan mode/);
    await send('Go on');

    assert.deepEqual(await project.changes(), ['added b.txt']);
    assert.deepEqual(Object.keys(project.tree()), ['a.txt']);
  });

  it("gives a run's sandboxed commands one copy, which follows the user's saves and ends with the run", async () => {
    const look = { calls: [command(node('console.log(fs.readdirSync(".").sort().join())'))] };
    const steps = [{ calls: [command(node('fs.writeFileSync("built.txt", "x")'))] }, look, { text: 'Plan.' }, look];
    const { project, send, results } = await scripted(
      (_, index) => {
        if (index === 1) project.save({ 'saved.txt': 'mine' });
        return steps[index] ?? { text: 'Done.' };
      },
      // Where there is no sandbox, they would wait for approval.
      { allowedCommands: process.platform === 'linux' ? [] : 'all' },
    );

    await send('Look', true);
    await send('Look again', true);

    const listings = results().map((result) => result.split('\n')[0]);
    assert.deepEqual(listings.slice(1), ['a.txt,built.txt,saved.txt', 'a.txt,saved.txt']);
    assert.deepEqual(await project.changes(), []);
    const left = pathsInUse(project.query.home!);
    assert.deepEqual(
      left.filter((file) => file.endsWith('built.txt')),
      [],
    );
  });

  it('holds over a restart, an answer and a fork, and ends with the next ordinary message', async () => {
    const attempt = { calls: [write('b.txt', 'new')] };
    const { project, server, options, send } = await scripted([
      { calls: [ask('Which?')] },
      attempt,
      { text: 'Plan.' },
      attempt,
    ]);
    await send('Change it', true);
    await project.reopen();
    const { history, runs, sessions } = project.workspace;
    const fork = await history.fork(project.session);
    await runs.resume(fork, options);

    await runs.send(fork, { text: 'That one' }, options);
    await send('This one');
    assert.deepEqual(await project.changes(), []);
    assert.equal((await sessions.get(fork)).stagedFiles, 0);
    assert.equal((await project.view()).planning, true);

    await send(carryOutPrompt);
    assert.deepEqual(await project.changes(), ['added b.txt']);
    assert.equal((await project.view()).planning, undefined);
    const [planning, acting] = [server.requests[0]!, server.requests.at(-1)!];
    assert.ok(acting.messages.some(({ text }) => text.includes('Plan mode is over')));
    assert.deepEqual([acting.system, acting.tools], [planning.system, planning.tools]);
  });

  it('is not ended by steering, and cannot start in a run that makes changes', async () => {
    const refusals: unknown[] = [];
    const { project, send } = await scripted(async (_, index) => {
      const steer = (plan?: boolean) => project.workspace.runs.steer(project.session, { text: 'Do it now', plan });
      if (index === 0) await steer();
      if (index === 3) await steer(true).catch((error: unknown) => refusals.push(error));
      return index === 1 ? { calls: [write('b.txt', 'new')] } : { text: 'Done.' };
    });

    await send('Change it', true);
    await send('Thanks');

    assert.deepEqual(await project.changes(), []);
    assert.match(String(refusals), /Can't plan while a run/);
  });

  it('cannot start while tasks are open, whose merge would stage changes', async () => {
    const { project, send } = await scripted(
      agentsScript({ architect: [delegate('Write')], workers: { 1: [write('b.txt', 'x')] } }),
    );
    await send('Go');
    await assert.rejects(send('Plan', true), /tasks are open/);
    assert.equal((await project.view()).status, 'waiting');
  });

  it('is told to the model again after a summary', async () => {
    let step = 0;
    const { server, send } = await scripted(
      ({ tools }) =>
        tools.length === 0 || step++ >= 9
          ? { text: 'Done.' }
          : { text: 'Thinking aloud. '.repeat(300), calls: [plan({ [`Step ${step}`]: 'pending' })] },
      { contextTokens: 12_000 },
    );
    await send('Change it', true);
    assert.match(server.requests.at(-1)!.messages[0]!.text, /was compacted[^]*this turn is in plan mode/);
  });
});
