import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, Project } from '../cli/project';
import { makeFolder, readTree } from '../support/folders';
import { holdOpen } from './support';

const original = { 'a.txt': 'a\n', 'held.txt': 'held\n', 'z.txt': 'z\n' };
const node = (script: string) => ['exec', '--', 'node', '-e', script];

describe('files on Windows', () => {
  afterEach(cleanUp);

  const changes = {
    edits: call.edit('held.txt', 'held', 'changed'),
    deletes: { tool: 'delete_file', args: { path: 'held.txt' } },
  };
  for (const [verb, change] of Object.entries(changes)) {
    for (const othersMay of ['Read', 'None'] as const) {
      it(`writes nothing of a flush that ${verb} a file which is open elsewhere (shared: ${othersMay}), and says why`, async () => {
        const project = new Project(original);
        await project.stage(call.edit('a.txt', 'a', 'A'), change, call.edit('z.txt', 'z', 'Z'));
        await project.run(['accept', '--all']);
        const release = await holdOpen(path.join(project.folder, 'held.txt'), othersMay);
        const { code, stdout, stderr } = await project.start(['flush']).ended.finally(release);
        assert.notEqual(code, 0);
        assert.match(stdout + stderr, /held\.txt.*another program/);
        assert.deepEqual(project.tree(), original);

        await project.run(['flush']);
        const held = verb === 'edits' && { 'held.txt': 'changed\n' };
        assert.deepEqual(project.tree(), { 'a.txt': 'A\n', ...held, 'z.txt': 'Z\n' });
      });
    }
  }

  it('stages no deletion of a file that was open elsewhere while a command ran, and shows it to the next', async () => {
    const project = new Project(original);
    const read = node("console.log(fs.readFileSync('held.txt', 'utf8'))");
    await project.run(node(''), 0, { process: true });
    project.write({ 'held.txt': 'saved\n' });
    const release = await holdOpen(path.join(project.folder, 'held.txt'), 'None');
    await project.run(node(''), 0, { process: true }).finally(release);
    assert.deepEqual(await project.staged(), []);
    assert.match((await project.run(read, 0, { process: true })).stdout, /^saved/);
  });

  it("brings a tree's file up to date once another program has let go of it", async () => {
    const project = new Project(original);
    await project.run(node("fs.writeFileSync(process.env.WHERE, path.resolve('held.txt'))"), 0, {
      process: true,
      env: { WHERE: path.join(project.top, 'where') },
    });
    const release = await holdOpen(fs.readFileSync(path.join(project.top, 'where'), 'utf8'), 'Read');
    project.write({ 'held.txt': 'saved\n' });
    await project.run(node(''), 0, { process: true }).finally(release);
    assert.deepEqual(await project.staged(), []);
    const { stdout } = await project.run(node("console.log(fs.readFileSync('held.txt', 'utf8'))"), 0, {
      process: true,
    });
    assert.match(stdout, /^saved/);
  });

  it('edits, searches, collects, flushes and undoes at paths of more than 260 characters', async () => {
    const deep = Array.from({ length: 6 }, (_, index) => String(index).repeat(50)).join('/');
    const before = { [`${deep}/a.txt`]: 'needle\n', [`${deep}/found.txt`]: 'needle\n' };
    const project = new Project(before);
    const { server, options } = await project.model([
      { calls: [call.edit(`${deep}/a.txt`, 'needle', 'pin'), { tool: 'search', args: { pattern: 'needle' } }] },
    ]);
    await project.run(['run', 'Go', ...options]);
    assert.match(server.requests.at(-1)!.messages.at(-1)!.text, /found\.txt/);
    await project.run(node(`fs.copyFileSync('${deep}/a.txt', '${deep}/b.txt')`), 0, { process: true });
    await project.run(['accept', '--all']);
    await project.run(['flush']);
    assert.deepEqual(project.tree(), { ...before, [`${deep}/a.txt`]: 'pin\n', [`${deep}/b.txt`]: 'pin\n' });
    await project.run(['undo']);
    assert.deepEqual(project.tree(), before);
  });

  it("leads a package's junction to the staged files, and writes through none that leaves the workspace", async () => {
    const project = new Project({
      '.gitignore': 'node_modules\n',
      'lib/index.js': "console.log('saved')",
      node_modules: { folder: true },
    });
    const outside = makeFolder({ 'kept.txt': 'kept\n' });
    fs.symlinkSync(path.join(project.folder, 'lib'), path.join(project.folder, 'node_modules/lib'), 'junction');
    fs.symlinkSync(outside, path.join(project.folder, 'out'), 'junction');
    await project.stage(call.edit('lib/index.js', 'saved', 'staged'), call.write('out/new.txt', ''), {
      tool: 'delete_file',
      args: { path: 'out' },
    });
    assert.equal((await project.run(node("require('lib')"), 0, { process: true })).stdout, 'staged\n');
    await project.run(['accept', '--all']);
    await project.run(['flush']);
    assert.deepEqual(
      [fs.existsSync(path.join(project.folder, 'out')), readTree(outside)],
      [false, { 'kept.txt': 'kept\n' }],
    );
    await project.run(['undo']);
    assert.equal(fs.realpathSync(path.join(project.folder, 'out')), outside);
  });
});
