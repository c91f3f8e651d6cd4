import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { BisectView } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../../support/folders';
import { converse, onLinux } from '../../agents/commands/setting';
import {
  closeProjects,
  command,
  node,
  edit,
  eventually,
  lines,
  move,
  Project,
  remove,
  write,
} from '../../../../support/workspace';

/** Fails for the first file that needs what none has, or else for a bug. It leaves a new file behind. */
const rules = `
  const fs = require('fs');
  const names = fs.readdirSync('.').filter((name) => /\\.(txt|lock)$/.test(name));
  const text = names.map((name) => 'has ' + name + '\\n' + fs.readFileSync(name, 'utf8')).join('');
  const fail = (why) => (console.log(why), process.exit(1));
  if (fs.existsSync('left-behind')) fail('An earlier run was here.');
  fs.writeFileSync('left-behind', '');
  for (const [, name] of text.matchAll(/needs (.+)/g)) if (!text.includes('has ' + name + '\\n')) fail(name + ' is missing');
  if (text.includes('BUG')) fail('A test failed.');
`;
const check = `"${process.execPath}" check.js`;
const open = (files: Record<string, string>, script = rules) => Project.open({ 'check.js': script, ...files });
const bisect = (project: Project, options?: { all: boolean }) =>
  project.workspace.flushes.bisect(project.session, check, options);
const named = ({ breaking, missing, related }: BisectView) =>
  [...breaking, ...missing, ...related].map(({ path, line, role }) => `${path}:${line} ${role}`);
const ids = (hunks: readonly { id: string }[]) => hunks.map(({ id }) => id);
const verify = async (project: Project) => (await project.workspace.flushes.verify(project.session, check)).state;

async function treesOf({ workspace, session }: Project) {
  const folder = path.join(path.dirname((await workspace.info()).store), 'trees', session);
  return fs.readdirSync(folder).filter((name) => name.startsWith('check-'));
}

/** A check that waits in its third run until it is let go. */
function pausing() {
  const folder = makeFolder();
  const [count, go] = ['count', 'go'].map((name) => path.join(folder, name)) as [string, string];
  const script = `{
    const fs = require('fs');
    fs.appendFileSync(${JSON.stringify(count)}, '.');
    while (fs.statSync(${JSON.stringify(count)}).size === 3 && !fs.existsSync(${JSON.stringify(go)}))
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  } ${rules}`;
  return {
    script,
    reached: () => eventually(() => fs.existsSync(count) && fs.statSync(count).size === 3),
    go: () => fs.writeFileSync(go, ''),
  };
}

describe('finding the breaking change with a real check', function () {
  this.timeout(240_000);
  afterEach(closeProjects);

  it('names one hunk of 16 in 13 runs, and changes nothing', async () => {
    const project = await open({ 'a.txt': lines(160) });
    const changed = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [index * 10 + 1, 'new']));
    await project.agent(edit('a.txt', lines(160), lines(160, { ...changed, 111: 'BUG' })));
    await project.accept();
    const [before, files] = [await project.review(), project.tree()];

    const found = await bisect(project);

    assert.deepEqual([found.outcome, named(found), found.runs], ['breaking', ['a.txt:111 breaks'], 13]);
    const progress = project.events.flatMap((event) => (event.type === 'progress' ? event.message : []));
    assert.deepEqual([progress.length, progress[2]], [13, 'Run 3 of about 13, with 0 of 16 accepted changes']);
    assert.deepEqual(await project.review(), { ...before, verification: found.verification });
    assert.deepEqual([project.tree(), await treesOf(project)], [files, []]);
    await project.reject(...ids(found.breaking));
    assert.equal(await verify(project), 'passed');
  });

  it('blames no new file, move or deletion that another hunk needs, and finds an edit inside a moved file', async () => {
    const project = await open({
      'a.txt': 'needs old.txt\n',
      'old.txt': lines(30),
      'z.txt': 'needs gone.txt\n',
      'gone.txt': '',
    });
    await project.agent(
      move('old.txt', 'moved.txt'),
      edit('a.txt', 'old.txt', 'moved.txt'),
      edit('moved.txt', 'line 2\n', 'fine\n'),
      edit('moved.txt', 'line 20\n', 'BUG\n'),
      write('new.txt', 'new\n'),
      edit('z.txt', 'gone.txt', 'new.txt'),
      remove('gone.txt'),
    );
    await project.accept();
    const found = await bisect(project);
    assert.deepEqual(named({ ...found, related: [] }), ['moved.txt:20 breaks']);
    await project.reject(...ids(found.breaking));
    assert.equal(await verify(project), 'passed');
  });

  it('names a move once, and a folded file once', async () => {
    const project = await open({ 'a.txt': 'needs old.txt\n', 'old.txt': lines(3), 'yarn.lock': lines(30) });
    await project.agent(move('old.txt', 'moved.txt'), edit('yarn.lock', lines(30), lines(30, { 2: 'new', 20: 'BUG' })));
    await project.accept();
    const found = await bisect(project);
    assert.deepEqual(ids(found.breaking), ids(await project.hunks()));
    assert.equal(found.breaking.length, 2);
  });

  it('names the pending hunk that the accepted ones lack', async () => {
    const project = await open({ 'a.txt': lines(30) });
    await project.agent(edit('a.txt', lines(30), lines(30, { 1: 'has tax', 10: 'new', 20: 'needs tax' })));
    await project.accept((await project.hunks())[2]!.id);
    const found = await bisect(project);
    assert.deepEqual([found.outcome, named(found)], ['missing', ['a.txt:1 missing']]);
    await project.accept(...ids(found.missing));
    assert.equal(await verify(project), 'passed');
  });

  it('traces the failure of a flush of everything, whose hunks are pending again', async () => {
    const project = await open({ 'a.txt': lines(30) });
    await project.agent(edit('a.txt', 'line 1\n', 'first\n'));
    await project.accept();
    await project.agent(edit('a.txt', 'first', 'second'), write('b.txt', 'BUG\n'));
    await project.workspace.flushes.flush(project.session, { all: true, verify: check });
    const before = await project.review();
    assert.equal(before.verification?.all, true);
    assert.deepEqual(named(await bisect(project, { all: true })), ['b.txt:1 breaks']);
    assert.deepEqual(await project.review(), before);
    await project.agent();
    assert.equal(JSON.stringify(project.lastRequest.messages).match(/A test failed/g)?.length, 1);
  });

  it('lets no build outside the project take a file for the one that it saw in another run', async () => {
    const built = JSON.stringify(path.join(makeFolder(), 'built'));
    const make = `
      const fs = require('fs');
      const timeOf = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      for (const name of ['a.txt', 'b.txt']) if (timeOf(name) >= timeOf(${built} + name)) fs.copyFileSync(name, ${built} + name);
      process.exit(fs.readFileSync(${built} + 'a.txt', 'utf8').includes('BUG') ? 1 : 0);`;
    const project = await open({ 'a.txt': 'old\n', 'b.txt': 'old\n' }, make);
    await project.agent(edit('a.txt', 'old', 'BUG'), edit('b.txt', 'old', 'new'));
    await project.accept();
    assert.deepEqual(named(await bisect(project)), ['a.txt:1 breaks']);
  });

  onLinux('beside a background server', () => {
    it('leaves it running, with all the staged changes', async () => {
      const project = await open({ 'a.txt': 'old\n' });
      await project.agent(edit('a.txt', 'old', 'BUG'));
      await project.accept();
      const server = `require('http').createServer((_, reply) => reply.end(fs.readFileSync('a.txt'))).listen(8123)`;
      const fetchPage = command(node(`fetch('http://localhost:8123').then((reply) => reply.text()).then(console.log)`));
      await converse(project, async (call) => {
        await call(command(node(server), { background: true }));
        await eventually(async () => (await call(fetchPage)).startsWith('BUG'));
        assert.deepEqual(named(await bisect(project)), ['a.txt:1 breaks']);
        assert.match(await call(fetchPage), /^BUG\n/);
      });
      assert.deepEqual(await project.changes(), ['modified a.txt']);
    });
  });

  async function paused() {
    const pause = pausing();
    const project = await open({ 'a.txt': 'old\n' }, pause.script);
    await project.agent(edit('a.txt', 'old', 'BUG'));
    await project.accept();
    const search = bisect(project);
    search.catch(() => undefined);
    await pause.reached();
    return { project, search, go: pause.go };
  }

  it('stops when it is cancelled, and leaves no tree', async () => {
    const { project, search } = await paused();
    await assert.rejects(verify(project), { code: 'busy' });
    await project.workspace.flushes.stopVerifying(project.session);
    await assert.rejects(search, /stopped/);
    assert.deepEqual([await treesOf(project), (await project.review()).accepted], [[], 1]);
  });

  it('gives no answer once the accepted hunks have changed', async () => {
    const { project, search, go } = await paused();
    await project.workspace.review.undo(project.session);
    go();
    await assert.rejects(search, { code: 'stale', message: /Start it again/ });
  });

  it('goes on beside a run, whose commands see all the staged changes and nothing of the check', async () => {
    const { project, search, go } = await paused();
    const list = `"${process.execPath}" -p "fs.readFileSync('a.txt') + fs.readdirSync('.').join()"`;
    const [, printed] = await project.attempt(
      [write('b.txt', 'more\n'), { tool: 'run_command', args: { command: list } }],
      {
        allowedCommands: 'all',
      },
    );
    assert.match(printed!, /^BUG\na\.txt,b\.txt,check\.js\n/);
    go();
    assert.deepEqual(named(await search), ['a.txt:1 breaks']);
    assert.deepEqual(await project.changes(), ['modified a.txt', 'added b.txt']);
  });
});
