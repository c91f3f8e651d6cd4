import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { httpProviders, type RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../../support/folders';
import {
  closeProjects,
  command,
  edit,
  eventually,
  lines,
  node,
  Project,
  read,
  serveModel,
  write,
} from '../../../../support/workspace';

const go = { text: 'Go.' };
const allowed = { allowedCommands: 'all' } as const;

/** A command that counts its runs outside the workspace. */
function counted(rest = '') {
  const file = path.join(makeFolder(), 'runs');
  const line = node(`require('fs').appendFileSync(${JSON.stringify(file)}, 'x'); ${rest}`);
  return { line, runs: () => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0 };
}

describe('run_command', () => {
  afterEach(closeProjects);

  it('sees staged files, and what it writes is staged and read next', async () => {
    const project = await Project.open({ f: 'v=0' });
    const bump = node(
      `const fs = require('fs'); console.log(fs.readFileSync('f', 'utf8'), process.cwd()); fs.writeFileSync('f', 'v=2'); process.exit(3)`,
    );
    const results = await project.attempt([write('f', 'v=1'), read('f'), command(bump), read('f')], allowed);
    assert.deepEqual(
      results.slice(1).map((result) => result.replace(/ It removed or overwrote .* as it was\./, '')),
      ['v=1', `v=1 ${project.folder}\n[Exit code 3. It changed, and so staged: f]`, 'v=2'],
    );
    assert.deepEqual(project.tree(), { f: 'v=0' });
  });

  it("has its changes known to the model, while the user's after a look through it are protected", async () => {
    const project = await Project.open({ f: 'v=1', g: 'old' });
    await project.attempt([read('f'), command(node("require('fs').writeFileSync('f', 'v=2')"))], allowed);
    await project.agent(write('f', 'v=1 again'));
    project.save({ g: 'mine' });
    assert.match(await project.refusal(write('g', 'old, edited')), /Read all of it first/);
  });

  it('shows the model a head and a tail, and lets it page the rest', async () => {
    const project = await Project.open();
    const [result] = await project.attempt(
      [command(node('for (let n = 1; n <= 50000; n++) console.log(`line ${n}`)'))],
      allowed,
    );
    assert.match(result!, /^line 1\n[^]*characters are left out[^]*line 50000\n\[Exit code 0\.\]$/);
    assert.ok(result!.length < 51_000);
    const id = /the id (\S+)\./.exec(result!)![1];
    assert.match(
      (await project.agent({ tool: 'read_output', args: { id, offset: 25_000, limit: 1 } }))[0]!,
      /^line 25000\n/,
    );
  });

  it('cuts a long output between lines, and names the offset of the first line that is left out', async () => {
    const project = await Project.open();
    const script = 'for (let n = 1; n <= 9000; n++) console.log(`line ${n} ends`)';
    const [result] = await project.attempt([command(node(script))], allowed);
    const cut = /\nline (\d+) ends\n\[.* from offset (\d+), under the id (\S+)\.\]\nline \d+ ends\n/;
    const [, last, offset, id] = cut.exec(result!)!;
    const [next] = await project.agent({ tool: 'read_output', args: { id, offset, limit: 1 } });
    assert.equal(next!.split('\n')[0], `line ${Number(last) + 1} ends`);
  });

  it('keeps the blanks that its output starts with, which have a meaning in that of git status', async () => {
    const project = await Project.open();
    assert.deepEqual(await project.attempt([command(node('console.log(` M a`)')), command(node('0'))], allowed), [
      ' M a\n[Exit code 0.]',
      '[Exit code 0.]',
    ]);
  });

  it('has no model key in its environment, under any name', async () => {
    const project = await Project.open();
    const keys = { ANTHROPIC_API_KEY: 'sk-from-env', MY_COPY: 'sk-scripted-test-key' };
    Object.assign(process.env, keys);
    const running = project.attempt([command(node('console.log(JSON.stringify(process.env))'))], allowed);
    const [result] = await running.finally(() =>
      Object.keys(keys).forEach((name) => Reflect.deleteProperty(process.env, name)),
    );
    assert.match(result!, /PATH/i);
    assert.doesNotMatch(result!, /sk-from-env|sk-scripted/);
  });

  it('is ended by its timeout', async () => {
    const project = await Project.open();
    assert.match(
      (await project.attempt([command(node('setInterval(() => {}, 1000)'), { timeout_seconds: 0.2 })], allowed))[0]!,
      /timed out after 0.2 seconds.*larger timeout_seconds, or background/,
    );
  });

  it('streams its output to the transcript, is ended by Stop, and is not run again', async () => {
    const project = await Project.open();
    const { line, runs } = counted(
      "require('fs').writeFileSync('half', ''); console.log('working'); setInterval(() => {}, 1000)",
    );
    const server = await serveModel([{ calls: [command(line)] }]);
    const options = { model: server.access(), ...allowed };
    const running = project.workspace.runs.send(project.session, go, options);
    await eventually(async () =>
      (await project.transcript()).some(
        (item) => item.kind === 'tool' && item.state === 'running' && item.output === 'working\n',
      ),
    );
    await project.workspace.runs.stop(project.session);
    assert.equal((await running).status, 'paused');
    await project.workspace.runs.resume(project.session, options);
    assert.match(server.requests[1]!.messages.at(-1)!.text, /stopped before its end/);
    assert.deepEqual([runs(), await project.changes()], [1, []]);
  });

  describe('at its gate', () => {
    async function waiting(provider?: (typeof httpProviders)[number]) {
      const project = await Project.open();
      const { line, runs } = counted();
      const call = command(line, { outside_sandbox: true });
      const server = await serveModel([{ calls: [call, write('after', '')] }, { calls: [call] }]);
      const resume = async (options?: Partial<RunOptions>) =>
        (await project.workspace.runs.resume(project.session, { model: server.access(provider), ...options })).status;
      assert.equal(
        (await project.workspace.runs.send(project.session, go, { model: server.access(provider) })).status,
        'waiting',
      );
      await project.reopen();
      const [gate] = await project.workspace.gates.list();
      assert.deepEqual([gate!.kind, gate!.session, gate!.subject, runs()], ['command', project.session, line, 0]);
      return { project, server, gates: project.workspace.gates, gate: gate!.id, runs, resume, line };
    }

    it('waits across restarts without asking the model, and one approval runs it once', async () => {
      const { project, server, gates, gate, runs, resume } = await waiting();
      assert.deepEqual([await resume(), server.requests.length, (await gates.list())[0]!.id], ['waiting', 1, gate]);
      await gates.approve(gate);
      assert.equal((await project.view()).status, 'paused');
      await assert.rejects(gates.deny(gate), { code: 'stale' });
      assert.deepEqual([await resume(), runs()], ['waiting', 1]);
      await assert.rejects(gates.approve(gate), { code: 'stale' });
    });

    it('is always allowed after that answer, until it is revoked', async () => {
      const { gates, gate, runs, resume, line } = await waiting();
      await gates.approve(gate, { always: true });
      assert.deepEqual([await resume(), runs(), await gates.allowed()], ['completed', 2, [line]]);
      await gates.revoke(line);
      assert.deepEqual(await gates.allowed(), []);
    });

    for (const provider of httpProviders) {
      it(`is denied with a reason that reaches the model, over ${provider}`, async () => {
        const { server, gates, gate, runs, resume } = await waiting(provider);
        await gates.deny(gate, 'Use the test script.');
        await resume({ allowedCommands: 'all', budget: { steps: 1 } });
        assert.match(
          server.requests[1]!.messages.find(({ role }) => role === 'tool')!.text,
          /denied.*Use the test script\./,
        );
        assert.equal(runs(), 1, 'only the second call ran');
      });
    }

    it("passes with the user's rule, and is called off by a new message", async () => {
      const { project, server, gates, runs, line } = await waiting();
      await project.workspace.runs.send(
        project.session,
        { text: 'Never mind.' },
        { model: server.access(), allowedCommands: [line] },
      );
      assert.match(server.requests[1]!.messages[2]!.text, /not run, because the user sent a new message/);
      assert.deepEqual([runs(), await gates.list(), await project.changes()], [1, [], []]);
    });

    it('asks again after a restore to where it was approved', async () => {
      const { project, gates, gate, runs, resume } = await waiting();
      await gates.approve(gate);
      const checkpoint = await project.workspace.checkpoints.create(project.session);
      await resume();
      await project.workspace.checkpoints.restore(checkpoint);
      assert.deepEqual([await resume(), runs()], ['waiting', 1]);
    });
  });
});

describe('verify', () => {
  afterEach(closeProjects);
  const check = node(
    `const fs = require('fs'); fs.writeFileSync('litter', ''); if (/broken/.test(fs.readFileSync('a', 'utf8'))) { console.log('It is broken'); process.exit(1) }`,
  );

  it('runs on the accepted hunks alone, goes out of date, and holds back a flush that fails it', async () => {
    const project = await Project.open({ a: lines(20) });
    await project.agent(edit('a', 'line 2\n', 'good\n'), edit('a', 'line 12', 'broken'));
    const [good, broken] = (await project.hunks()).map(({ id }) => id);
    const { flushes } = project.workspace;
    const state = async () => (await project.review()).verification?.state;
    await project.accept(good!);
    await flushes.verify(project.session, check);
    assert.equal(await state(), 'passed');

    await project.accept(broken!);
    assert.equal(await state(), 'out-of-date');
    const { written, unverified } = await flushes.flush(project.session, { verify: check });
    assert.deepEqual([written, unverified?.output, await state()], [[], 'It is broken\n[Exit code 1.]', 'failed']);

    await project.reject(broken!);
    await flushes.flush(project.session, { verify: check });
    assert.deepEqual(project.tree(), { a: lines(20, { 2: 'good' }) });
  });
});
