import assert from 'node:assert/strict';
import { call, cleanUp, Project } from './project';

describe('the CLI, on its command line', () => {
  afterEach(cleanUp);

  it('exits with 2 and one JSON error for wrong usage, and starts no session', async () => {
    const project = new Project();
    const { server, options } = await project.model([]);
    for (const args of [
      [],
      ['nonsense'],
      ['sessions', '--nonsense'],
      ['run', 'No model'],
      ['run', ' ', ...options],
      ['run', 'Go', ...options, '--provider', 'nonsense'],
      ['run', 'Go', ...options, '--base-url', 'nonsense'],
      ['run', 'Go', ...options, '--base-url', `${server.url}?key=1`],
      ['run', 'Go', ...options, '--max-steps', '1.5'],
      ['run', 'Go', ...options, '--max-minutes', '0'],
      ['run', 'Go', ...options, '--context-tokens', '10'],
      ['exec'],
      ['why', 'a.txt'],
      ['decisions', '--kind', 'nonsense'],
      ['cleanup', '--max-size', '500', '--yes'],
      ['cleanup', '--older-than', '', '--yes'],
      ['export', ''],
      ['accept'],
      ['reject', '--reason', 'Of what?'],
      ['resolve', 'a.txt', '--mine', '--agent'],
      ['delete'],
      ['delete', '--session', ''],
    ]) {
      const { error } = await project.json(args, 2);
      assert.deepEqual([error.code, typeof error.message], ['invalid', 'string']);
    }
    assert.deepEqual(await project.json(['sessions']), []);
    assert.equal(server.requests.length, 0);
  });

  it('gives empty results in a workspace with no session, and exits with 1 for what is not there', async () => {
    const project = new Project();
    assert.deepEqual(await project.json(['diff']), []);
    assert.deepEqual((await project.json(['status'])).files, []);
    for (const args of [['flush'], ['status', '--session', 'nobody'], ['-C', 'nowhere', 'sessions']]) {
      assert.equal((await project.json(args, 1)).error.code, 'not-found');
    }
  });

  it('says what to do about each slip of a newcomer', async () => {
    const project = new Project();
    await project.stage(call.write('b.txt', 'b\n'));
    await project.run(['model', '--forget']);
    for (const [code, advice, ...args] of [
      [2, /Name one of these commands\.\n$/],
      [2, /--provider anthropic[^]*greenroom model/, 'run', 'Go'],
      [2, /^greenroom: Name the model/, 'run', 'Go', '--provider', 'openai'],
      [2, /in quotes[^]*greenroom run \[options\] \[prompt\]/, 'run', 'Fix', 'it'],
      [2, /greenroom exec \[options\] -- <command/, 'exec', 'ls', '-l'],
      [1, /c\.txt[^]*greenroom status/, 'accept', 'c.txt'],
      [1, /f00[^]*greenroom status/, 'reject', '--hunk', 'f00'],
      [0, /No file is staged at c\.txt/, 'diff', 'c.txt'],
      [0, /no hunk is accepted yet[^]*accept --all/, 'flush'],
    ] as [number, RegExp, ...string[]][]) {
      const { stdout, stderr } = await project.run(args, code);
      assert.match(stdout + stderr, advice);
    }
  });

  it('has help and a version', async () => {
    const project = new Project();
    assert.match((await project.run(['reject', '--help'])).stdout, /--reason[^]*--session/);
    assert.match((await project.json(['--version'])).text, /^\d+\.\d+\.\d+/);
  });

  it('starts in a Node that was told to keep quiet about deprecations', async () => {
    await new Project().run(['--version'], 0, { process: true, env: { NODE_OPTIONS: '--no-deprecation' } });
  });

  it('takes -C, --session and --json before or after the command, and flags an overlap', async () => {
    const project = new Project();
    const first = await project.stage(call.write('b.txt', 'first\n'));
    const second = await project.stage(call.write('b.txt', 'second\n'));
    const global = ['-C', 'shop', '--session', first.slice(0, -1), '--json'];
    for (const args of [
      [...global, 'status'],
      ['status', ...global],
    ]) {
      assert.equal(JSON.parse((await project.run(args, 0, { cwd: '..' })).stdout).session, first);
    }
    assert.match((await project.run(['status'])).stdout, RegExp(`Session ${second}[^]*also staged by ${first}`));
  });

  it('reads and prints paths from the current folder inside the workspace, and from its top outside', async () => {
    const project = new Project({ 'src/keep.txt': '' });
    await project.stage(...['a.txt', 'b.txt', 'src/a.txt', 'src/b.txt'].map((path) => call.write(path, 'new\n')));
    assert.match((await project.run(['status'], 0, { cwd: 'src' })).stdout, /A \.\.\/a\.txt[^]*A b\.txt/);
    await project.run(['reject', 'a.txt', '../b.txt'], 0, { cwd: 'src' });
    await project.run(['reject', '../../a.txt'], 2, { cwd: 'src' });
    assert.deepEqual(await project.staged(), ['a.txt', 'src/b.txt']);
    await project.run(['-C', 'shop', 'reject', 'src/'], 0, { cwd: '..' });
    assert.deepEqual(await project.staged('.'), ['a.txt']);
    await project.run(['accept', 'misspelt.txt'], 1);
  });

  it('reaches a multi-root workspace from inside a root, and takes paths to the other root', async () => {
    const folders = [{ path: 'web' }, { path: 'server', name: 'api' }];
    const project = new Project({ 'all.code-workspace': JSON.stringify({ folders }), 'web/w': '', 'server/s': '' });
    const calls = ['web/a', 'api/b', 'api/c', 'api/d'].map((path) => call.write(path, 'new\n'));
    await project.run(['-C', 'all.code-workspace', 'run', 'Go', ...(await project.model([{ calls }])).options]);
    await project.run(['accept', 'a', '../server/b', '../api/c'], 0, { cwd: 'web' });
    assert.deepEqual((await project.json(['flush'], 0, { cwd: 'server' })).written, ['api/b', 'api/c', 'web/a']);
  });

  it('renames, and asks before deleting staged work only on a terminal', async () => {
    const project = new Project();
    const first = await project.stage(call.write('b.txt', 'b\n'));
    await project.stage(call.write('c.txt', 'c\n'));
    await project.run(['rename', 'Second try']);
    const declined = await project.run(['delete'], 1, { terminal: true, input: 'n\n' });
    assert.match(declined.stderr, /Delete "Second try" and its 1 staged file\?/);
    await project.run(['delete'], 0, { terminal: true, input: 'y\n' });
    assert.deepEqual(await project.json(['delete', '--session', first]), { session: first });
    assert.deepEqual(await project.json(['sessions']), []);
  });
});
