import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  closeProjects,
  command,
  eventually,
  node,
  Project,
  read,
  serveModel,
  write,
} from '../../../../support/workspace';
import { converse, onLinux } from './setting';

const server = `require('http').createServer((_, reply) => reply.end(require('fs').readFileSync('page'))).listen(8123, () => console.log('listening'))`;
const fetchPage = command(node(`fetch('http://localhost:8123').then((reply) => reply.text()).then(console.log)`));
const background = (line: string) => command(line, { background: true });
const idIn = (result: string) => /under the id (\S+)\. /.exec(result)![1]!;
const output = (id: string) => ({ tool: 'read_output', args: { id } });
const isRunning = (mark: string) => spawnSync('pgrep', ['-f', mark]).status === 0;

onLinux("the agent's shell (needs Linux's sandbox)", () => {
  afterEach(closeProjects);

  it('starts in the given folder, and refuses one that is missing or outside', async () => {
    const project = await Project.open();
    const [, inside, missing, outside] = await project.attempt([
      write('web/a', ''),
      ...['web', 'none', '..'].map((cwd) => command('pwd', { cwd })),
    ]);
    assert.equal(inside, `${project.file('web')}\n[Exit code 0.]`);
    assert.match(`${missing!}\n${outside!}`, /none is not a folder.*\n.*leads outside the workspace/);
  });

  it("gives the last state of a progress line, and a file in the project's encoding", async () => {
    const project = await Project.open({
      '.editorconfig': '[*.txt]\ncharset = shift_jis\n',
      'jp.txt': { hex: '93fa967b0a' },
    });
    const progress = command('for n in $(seq 2000); do printf "\\r$n of 2000"; done');
    assert.deepEqual(await project.attempt([progress, command('cat jp.txt')]), [
      '2000 of 2000\n[Exit code 0.]',
      '日本\n[Exit code 0.]',
    ]);
  });

  it('has nothing to ask for a password on', async () => {
    const project = await Project.open();
    const asks = [
      "printf 'protocol=https\\nhost=example.invalid\\n' | git -c core.askPass='sleep 600' credential fill",
      'read -s word < /dev/tty',
    ];
    for (const result of await project.attempt(asks.map((line) => command(line))))
      assert.match(result, /Exit code [1-9]/);
  });

  it('says what it ended of a command that left a server behind', async () => {
    const [result] = await (await Project.open()).attempt([command('nohup sleep 6001 > /dev/null 2>&1 & sleep 0.1')]);
    assert.match(result!, /What it left running was ended: sleep 6001\. .*background: true/);
    assert.equal(isRunning('sleep 6001'), false);
  });

  it("keeps a background server for later commands, which shows the agent's edits and the user's saves, until it is stopped", async () => {
    const project = await Project.open({ page: 'saved' });
    await converse(project, async (call) => {
      const id = idIn(await call(background(node(server))));
      await eventually(async () =>
        (await project.transcript()).some((item) => item.kind === 'tool' && item.background?.printed === 'listening\n'),
      );
      assert.equal(await call(output(id)), 'listening\n[It is still running.]');
      project.save({ page: 'saved again' });
      assert.match(await call(fetchPage), /^saved again\n/);
      await call(read('page'));
      await call(write('page', 'staged'));
      assert.match(await call(fetchPage), /^staged\n/);
      assert.equal(await call({ tool: 'stop_command', args: { id } }), 'It was stopped.');
      assert.match(await call(fetchPage), /ECONNREFUSED/);
      assert.match(await call(output(id)), /no longer running\. It was stopped/);
      assert.match(
        await call({ tool: 'stop_command', args: { id: 'nothing' } }),
        /^Error: There is no background command/,
      );
    });
  });

  it('stages what a watcher makes of an edit, and tells the model of that and of its end', async () => {
    const project = await Project.open({ source: '' });
    await converse(project, async (call, lastRequest) => {
      await call(background('until [ -s source ]; do sleep 0.02; done; cp source made; echo broken; exit 3'));
      await call(write('source', 'new'));
      await eventually(
        async () => (await project.staged('made')) === 'new' && (await project.view()).background?.length === 0,
      );
      await call(read('made'));
      const told = JSON.stringify(lastRequest().messages);
      assert.match(told, /background went on\. It changed, and so staged: made/);
      assert.match(told, /is no longer running\. Exit code 3\..*last output:\\nbroken/);
    });
  });

  it("ends a background command at the user's Stop in any window, and the rest with the run", async () => {
    const project = await Project.open();
    const other = await project.secondWindow();
    await converse(project, async (call) => {
      for (const line of ['sleep 6002', 'setsid env -i sleep 6003 & sleep 6004']) await call(background(line));
      const [first] = (await other.sessions.get(project.session)).background!;
      await eventually(() => isRunning('^sleep 6002'));
      await other.runs.stopCommand(first!.id);
      await eventually(async () => (await project.view()).background?.length === 1);
      assert.deepEqual([first!.command, isRunning('sleep 6002'), isRunning('sleep 6003')], ['sleep 6002', false, true]);
    });
    assert.equal(isRunning('sleep 600[34]'), false);
    const outcomes = (await project.transcript()).flatMap((item) =>
      item.kind === 'tool' ? item.background!.outcome : [],
    );
    assert.deepEqual(outcomes, ['The user stopped it.', 'It was ended with the run. Start it again if you need it.']);
  });

  it("keeps a background command's work when another command runs out of time", async () => {
    const project = await Project.open();
    await project.attempt([
      background('until [ -e $TMPDIR/go ]; do sleep 0.02; done; echo made > made; sleep 600'),
      command('touch $TMPDIR/go; sleep 600', { timeout_seconds: 1 }),
    ]);
    assert.deepEqual(await project.changes(), ['added made']);
  });

  it('refuses one background command too many', async () => {
    const project = await Project.open();
    const model = await serveModel([{ calls: Array.from({ length: 9 }, () => background('sleep 6005')) }]);
    await project.workspace.runs.send(project.session, { text: 'Go.' }, { model: model.access() });
    assert.match(model.requests[1]!.messages.at(-1)!.text, /^Error: 8 commands are running/);
  });
});
