import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { outputAfter } from '../../src/cli/views/live-run';
import { call, cleanUp, lines, Project } from './project';

const node = (script: string) => `node -e "${script}"`;

describe("the CLI, on the agent's commands", () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  const modelRunning = (...commands: string[]) =>
    project.model(commands.map((command) => ({ calls: [call.command(command, { outside_sandbox: true })] })));

  it('waits at a gate with exit code 3, shows all of the command, and gives the agent a denial', async () => {
    const { server, options } = await modelRunning('echo a\u2800\ufff9\u202e\u200b\x1b[2K\r\necho b');
    const { stdout, stderr } = await project.run(['run', 'Go', ...options, '--json'], 3);
    const { status, session, gates } = JSON.parse(stdout);
    const [gate] = gates;
    assert.equal(status, 'waiting');
    for (const text of [stderr, (await project.run(['status'])).stdout, (await project.run(['gates'])).stdout]) {
      assert.ok(text.includes(String.raw`echo a\u2800\ufff9\u202e\u200b\u001b[2K\u000d\necho b`), text);
      assert.match(text, RegExp(`greenroom approve ${gate.id}[^]*greenroom deny ${gate.id}`));
    }
    assert.deepEqual(await project.json(['gates']), [{ ...gate, kind: 'command', session }]);
    await project.run(['resume'], 3);

    await project.run(['deny', gate.id, '--comment', 'Too odd']);
    assert.equal((await project.json(['approve', gate.id], 1)).error.code, 'stale');
    assert.match((await project.run(['resume'])).stdout, /denied this command/);
    assert.match(JSON.stringify(server.requests.at(-1)?.messages), /Too odd/);
  });

  const onLinux = process.platform === 'linux' ? it : it.skip;

  onLinux(
    'runs a command unasked in the sandbox, unless told to ask, and says how to get one where there is none',
    async () => {
      const { options } = await project.model([{ calls: [call.command('echo hi')] }]);
      assert.match((await project.run(['run', 'Go', ...options])).stdout, /\$ echo hi\nhi\n/);
      assert.deepEqual((await project.json(['doctor'], 0, { process: true })).sandbox, { works: true });
      await project.run(['run', 'Go', ...options, '--ask-before-commands'], 3);

      const off = { env: { GREENROOM_SANDBOX: 'off' } };
      const { stdout, stderr } = await project.run(['run', 'Go', ...options], 3, off);
      assert.match(stdout + stderr, /every command needs approval\. GREENROOM_SANDBOX is off/);
      assert.match((await project.json(['doctor'], 0, { ...off, process: true })).sandbox.advice, /Unset it/);
    },
  );

  onLinux('puts back a real file that a command wrote where there is no sandbox', async () => {
    const { options } = await modelRunning(`echo new > ${project.folder}/a.txt`);
    const { stderr } = await project.run(['run', 'Go', ...options, '--allow-commands'], 0, {
      env: { GREENROOM_SANDBOX: 'off' },
    });
    assert.match(stderr, /Your own files changed while a command ran: a\.txt[^]*greenroom undo --command/);
    assert.deepEqual((await project.json(['undo', '--command'])).written, ['a.txt']);
    assert.deepEqual(project.tree(), { 'a.txt': lines });
  });

  onLinux('tells the model of a background command that a kill ended', async () => {
    const { server, options } = await project.model([
      { calls: [call.command('sleep 6010', { background: true })] },
      { calls: [call.command('echo ready; sleep 600')] },
    ]);
    const running = await project.spawn(['run', 'Go', ...options]);
    await running.printed('\nready');
    running.child.kill('SIGKILL');
    await running.ended;
    await project.run(['resume']);
    assert.match(
      JSON.stringify(server.requests.at(-1)?.messages),
      /\(sleep 6010\) is no longer running\. It ended when Greenroom was interrupted/,
    );
    assert.equal(spawnSync('pgrep', ['-f', 'sleep 6010']).status, 1);
  });

  it('always allows a prefix, and says after a flush that an install is due', async () => {
    const { options } = await modelRunning('npm pkg set a=1', 'npm pkg set b=2');
    project.write({ 'package.json': '{}' });
    const { stdout } = await project.run(['run', 'Go', ...options], 3);
    await project.run(['approve', /approve (\S+) --prefix +# always allow npm pkg \*/.exec(stdout)![1]!, '--prefix']);
    await project.run(['resume']);
    assert.match((await project.run(['flush', '--all'])).stderr, /An install is due: package\.json/);
  });

  it('always allows a command until that is revoked', async () => {
    const { options } = await modelRunning('echo hi');
    await project.run(['approve', (await project.json(['run', 'Go', ...options], 3)).gates[0].id, '--always']);
    assert.match((await project.run(['resume'])).stdout, /\$ echo hi\nhi\n\[Exit code 0\.\]\nDone/);
    await project.run(['run', 'Again', ...options]);
    assert.deepEqual(await project.json(['allowed']), ['echo hi']);
    assert.deepEqual(await project.json(['allowed', '--revoke', 'echo hi']), []);
    await project.run(['run', 'Again', ...options], 3);
  });

  it('asks on a terminal and carries on, until a question is left for later', async () => {
    const { server, options } = await modelRunning('echo 1', 'echo 2', 'echo 3', 'echo 4');
    const running = project.start(['run', 'Go', ...options], { terminal: true });
    for (const [index, line] of ['what', 'o', 'a', 'd'].entries()) await running.answer('Run it?', line, index + 1);
    await running.answer('Why not?', 'Three is too many');
    await running.answer('Run it?', '', 5);
    assert.equal((await running.ended).code, 3);
    assert.match(JSON.stringify(server.requests.at(-1)?.messages), /"1\\n\[Exit[^]*"2\\n\[Exit[^]*Three is too many/);
    assert.deepEqual(await project.json(['allowed']), ['echo 2']);
    assert.equal((await project.json(['gates']))[0].subject, 'echo 4');
  });

  it('lets rules allow commands, but not what is chained to one', async () => {
    const { options } = await modelRunning('echo 1', 'cd .', 'echo 1 && echo 2');
    const { gates } = await project.json(['run', 'Go', ...options, '--allow', 'echo *', '--allow', 'cd .'], 3);
    assert.equal(gates[0].subject, 'echo 1 && echo 2');
    assert.equal((await project.json(['resume', '--allow-commands'])).status, 'completed');
  });

  it("shows a command's output as it comes, once", async () => {
    const go = path.join(project.top, 'go');
    const wait = `console.log(6*7); setInterval(() => fs.existsSync(process.env.GO) && process.exit(console.log(7*7)), 20)`;
    const { options } = await modelRunning(node(wait));
    const running = project.start(['run', 'Go', ...options, '--allow-commands'], { env: { GO: go } });
    await running.printed('42');
    fs.writeFileSync(go, '');
    assert.match((await running.ended).stdout, /^ {2}\$ node.*\n42\n49\n\[Exit code 0\.\]\nDone\.\n/);
  });

  it('goes on after what it has printed of a long output, and marks a gap', () => {
    assert.equal(outputAfter(lines.repeat(2) + 'end', `${lines.slice(9)}${lines}end\nmore`), '\nmore');
    assert.equal(outputAfter('early', 'late'), '\n[…]\nlate');
  });

  it('says that a command may have run when its process was killed', async () => {
    const { options } = await modelRunning(node('console.log(6*7); setInterval(() => {}, 1000)'));
    const running = await project.spawn(['run', 'Go', ...options, '--allow-commands']);
    await running.printed('42');
    running.child.kill('SIGKILL');
    await running.ended;
    assert.match((await project.run(['resume'])).stdout, /\$ node.*\n.*may have run[^]*completed/);
  });

  it('verifies the accepted hunks alone, and flushes only what passes', async () => {
    await project.stage(call.write('b.txt', 'b\n'), call.write('c.txt', 'c\n'));
    const needsC = "console.log(6*7); fs.statSync('c.txt')";
    await project.run(['accept', 'b.txt']);
    assert.match((await project.run(['verify', '--', 'node', '-e', needsC], 1)).stdout, /^42\n[^]*Verification failed/);
    const refused = await project.json(['flush', '--verify', node(needsC)], 1);
    assert.deepEqual([refused.written, refused.verification.state], [[], 'failed']);

    await project.run(['accept', 'c.txt']);
    assert.match((await project.run(['status'])).stdout, /Verification out of date: node/);
    assert.equal((await project.json(['verify', node(needsC)])).state, 'passed');
    assert.deepEqual(project.tree(), { 'a.txt': lines });
    assert.deepEqual((await project.json(['flush', '--verify', node(needsC)])).written, ['b.txt', 'c.txt']);
  });
});
