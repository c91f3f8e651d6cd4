/* Every `greenroom` here is the shipped bundle, in a process of its own. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, lines, never, Project } from '../cli/project';
import { pathWith, powershellFolder } from './support';

/** The PATH is spelled as on Windows, and has no Git Bash. */
const launch = { process: true, env: { PATH: undefined, Path: pathWith(powershellFolder) } };
const crlf = lines.replaceAll('\n', '\r\n');

const shop = {
  'package.json': JSON.stringify({ scripts: { test: 'node src/check.js' } }),
  'src/a.txt': crlf,
  'src/check.js': `
    const passed = require('fs').readFileSync(__dirname + '/a.txt', 'utf8').includes('first');
    console.log(passed ? 'passed' : 'failed', 'in', __dirname, ...process.argv.slice(2));
    process.exitCode = passed ? 0 : 4;`,
  'old.txt': 'old\r\n',
};

describe('the CLI on Windows', () => {
  afterEach(cleanUp);

  it('runs a job with commands, and reviews, comments on, verifies, flushes and undoes it', async () => {
    const project = new Project(shop);
    const json = (...args: string[]) => project.json(args, 0, launch);
    const { server, options } = await project.model([
      { calls: [{ tool: 'search', args: { pattern: 'line 20$' } }] },
      { calls: [call.edit('src\\a.txt', 'line 1\n', 'first\n'), call.edit('src/a.txt', 'line 20', 'last')] },
      { calls: [call.command('npm test && Move-Item old.txt src/new.txt')] },
    ]);
    assert.equal((await json('run', 'Go', '--allow-commands', ...options)).status, 'completed');
    const results = server.requests.map(({ messages }) => messages.at(-1)!.text);
    assert.match(server.requests[0]!.system, /System: Windows x64\. Shell: PowerShell 7/);
    assert.match(results[1]!, /src\/a\.txt[^]*line 20/);
    assert.match(results[3]!, /passed in [^]*staged: old\.txt.* src\/new\.txt/);
    assert.deepEqual(project.tree(), shop);

    await json('comment', 'src\\a.txt:20', 'Why?');
    const answering = await project.model(() => ({ text: 'Comment 1: It reads better.' }));
    await json('comments', 'send', ...answering.options);
    const [{ path: commented, answer }] = await json('comments');
    assert.deepEqual([commented, answer], ['src/a.txt', 'It reads better.']);

    const files: { path: string; hunks: { id: string }[] }[] = await json('diff');
    await json('reject', '--hunk', files.find((file) => file.path === 'src/a.txt')!.hunks[1]!.id);
    await json('accept', '--all');
    assert.equal((await json('verify', '--', 'node', 'src\\check.js', 'two words')).state, 'passed');
    await json('flush');
    const { 'old.txt': moved, ...rest } = shop;
    assert.deepEqual(project.tree(), { ...rest, 'src/a.txt': crlf.replace('line 1', 'first'), 'src/new.txt': moved });
    await json('undo');
    assert.deepEqual(project.tree(), shop);
  });

  it('runs a .cmd program on the staged files with exec', async () => {
    const project = new Project(shop);
    await project.run(['exec', '--', 'npm', 'test'], 4, launch);
    await project.stage(call.edit('src/a.txt', 'line 1\n', 'first\n'));
    const { stdout } = await project.run(['exec', '--', 'npm', 'test', '--', 'word'], 0, launch);
    assert.ok(stdout.includes(`passed in ${path.join(project.folder, 'src')} word`), stdout);
  });

  it('says that exec was given no program', async () => {
    assert.match((await new Project().run(['exec', '--', 'nothing'], 127, launch)).stderr, /no such program/);
  });

  it('resumes after a kill, with nothing lost or done twice', async () => {
    const project = new Project();
    const steps = [{ calls: [call.edit('a.txt', 'line 20', 'line 20 and more')] }, { text: 'Working.', hold: never }];
    const { options } = await project.model((_, index) => steps[index] ?? { text: 'Done.' });
    const running = await project.spawn(['run', 'Go', ...options], launch);
    await running.printed('Working.');
    assert.equal((await project.json(['resume'], 1, launch)).error.code, 'busy');
    running.child.kill('SIGKILL');
    await running.ended;

    assert.equal((await project.json(['status'], 0, launch)).status, 'interrupted');
    assert.equal((await project.json(['resume'], 0, launch)).status, 'completed');
    await project.run(['accept', '--all'], 0, launch);
    await project.run(['flush'], 0, launch);
    assert.deepEqual(project.tree(), { 'a.txt': lines.replace('line 20', 'line 20 and more') });
  });

  it('lets three processes make one store, work in it and flush at once, however they spell the folder', async () => {
    const project = new Project();
    const spellings = [
      project.folder,
      project.folder.toUpperCase(),
      project.folder.toLowerCase().replaceAll('\\', '/'),
    ];
    const work = async (folder: string, index: number) => {
      const json = (...args: string[]) => project.json(['-C', folder, ...args], 0, launch);
      const { options } = await project.model([{ calls: [call.write(`${index}.txt`, `${index}\n`)] }]);
      const { session } = await json('run', 'Go', ...options);
      await json('accept', '--all', '--session', session);
      await json('flush', '--session', session);
    };
    await Promise.all(spellings.map(work));
    assert.deepEqual(fs.readdirSync(project.folder), ['0.txt', '1.txt', '2.txt', 'a.txt']);
    assert.equal((await project.json(['sessions'], 0, launch)).length, 3);
    await project.run(['doctor'], 0, launch);
  });
});
