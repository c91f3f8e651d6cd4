import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, Project } from './project';
import { bundledCli } from './running';

const node = (script: string, ...args: string[]) => ['exec', '--', process.execPath, '-e', script, '--', ...args];
const onPosix = process.platform === 'win32' ? it.skip : it;

const ways = {
  'at a path of its own': { GREENROOM_SANDBOX: 'off' },
  ...(process.platform === 'linux' && { 'at the real path': {} }),
};

for (const [way, env] of Object.entries(ways)) {
  describe(`the CLI's exec, ${way}`, () => {
    const launch = { env, process: true };
    afterEach(cleanUp);

    it('passes arguments, input, bytes and the exit code through, with real paths, and stages the changes', async () => {
      const project = new Project({ 'src/a.txt': 'a\n' });
      await project.stage(call.write('src/b.txt', 'staged\n'));
      const script = `
        fs.writeFileSync('c.txt', fs.readFileSync(0));
        console.log(JSON.stringify([fs.readFileSync('b.txt', 'utf8'), process.env.MINE, ...process.argv.slice(1)]));
        console.log(process.cwd());
        process.stdout.write(Buffer.from([0xff, 0, 0x1b]));
        process.exitCode = 7;`;
      const { bytes, stderr } = await project.run(node(script, '$HOME; *', '--json'), 7, {
        ...launch,
        env: { ...env, MINE: 'kept' },
        cwd: 'src',
        input: 'typed\n',
      });
      const text = `["staged\\n","kept","$HOME; *","--json"]\n${path.join(project.folder, 'src')}\n`;
      assert.deepEqual(bytes, Buffer.concat([Buffer.from(text), Buffer.from([0xff, 0, 0x1b])]));
      assert.match(stderr, /Staged 1 change in session \S+: c\.txt/);
      assert.match((await project.run(['diff'])).stdout, /src\/c\.txt[^]*\+typed/);
      assert.deepEqual(project.tree(), { 'src/a.txt': 'a\n' });
    });

    onPosix('passes signals on, outlives them, and keeps standard output for the JSON', async () => {
      const project = new Project();
      const script = `
        process.on('SIGINT', () => (fs.writeFileSync('late.txt', ''), console.log('heard')));
        process.stdin.resume();
        console.log('ready');`;
      const running = await project.spawn(['--json', ...node(script)], launch);
      await running.printed('ready');
      running.child.kill('SIGINT');
      await running.printed('heard');
      running.child.kill('SIGTERM');
      const { code, stdout } = await running.ended;
      const { session, exitCode, staged } = JSON.parse(stdout);
      assert.deepEqual([code, exitCode, staged], [143, 143, ['late.txt']]);
      assert.equal((await project.json(['status'])).session, session);
    });

    it('refuses Greenroom from inside, and registers no workspace there', async () => {
      const project = new Project();
      await project.stage(call.write('b.txt', 'b\n'));
      const home = project.environment().GREENROOM_HOME;
      const stores = () => fs.readdirSync(home, { recursive: true }).filter((name) => String(name).endsWith('.sqlite'));
      const before = { tree: project.tree(), stores: stores() };
      const inner = [process.execPath, await bundledCli(), 'flush', '--all'];
      assert.match((await project.run(['exec', '--', ...inner], 1, launch)).stderr, /refuses to flush/);
      assert.deepEqual({ tree: project.tree(), stores: stores() }, before);
      assert.equal(before.stores.length, 1);
    });
  });
}

describe("the CLI's exec", () => {
  afterEach(cleanUp);

  /** With a path of its own to translate, the output passes through Greenroom. */
  const relayed = { GREENROOM_SANDBOX: 'off' };

  it('exits with 127 for a program that is not there', async () => {
    const { stderr } = await new Project().run(['exec', '--', 'no-such-program'], 127, { process: true });
    assert.match(stderr, /no-such-program/);
  });

  it('leaves no session behind when the staged files cannot be laid out', async () => {
    const project = new Project();
    await project.run(node(''), 2, { env: { GREENROOM_STAGED_TREE: 'nonsense' } });
    assert.deepEqual(await project.json(['sessions']), []);
  });

  onPosix('lets a script write to /dev/stderr', async () => {
    const { stderr } = await new Project().run(['exec', '--', 'sh', '-c', 'echo hi > /dev/stderr'], 0, {
      process: true,
      env: relayed,
    });
    assert.equal(stderr, 'hi\n');
  });

  onPosix('lets the program find that its reader has left', async () => {
    const running = await new Project().spawn(['exec', '--', 'yes'], { env: relayed });
    await once(running.child.stdout, 'data');
    running.child.stdout.destroy();
    const { code, stderr } = await running.ended;
    assert.deepEqual({ code, stderr }, { code: 141, stderr: '' });
  });

  it('stages what the program had written when it was killed, and says so once', async () => {
    const project = new Project();
    const script = `fs.writeFileSync('mine.txt', 'work'); console.log('written'); process.stdin.resume()`;
    const running = await project.spawn(node(script));
    await running.printed('written');
    running.child.kill('SIGKILL');
    await running.ended;

    assert.match((await project.run(['status'])).stderr, /was cut off/);
    assert.deepEqual(await project.staged(), ['mine.txt']);
    assert.equal((await project.run(['status'])).stderr, '');
  });
});
