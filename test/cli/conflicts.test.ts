import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, lines, Project } from './project';

describe('the CLI, on a conflict', () => {
  const withLine5 = (text: string) => lines.replace('line 5', text);
  let project: Project;
  beforeEach(async () => {
    project = new Project();
    await project.stage(call.read('a.txt'), call.edit('a.txt', 'line 5', 'theirs'), call.write('b.txt', 'b\n'));
    project.write({ 'a.txt': withLine5('ours') });
  });
  afterEach(cleanUp);

  it('writes nothing, shows both sides, and takes text merged by hand', async () => {
    const { written, conflicts } = await project.json(['flush', '--all'], 3);
    assert.deepEqual({ written, conflicts }, { written: [], conflicts: ['a.txt'] });
    assert.deepEqual(project.tree(), { 'a.txt': withLine5('ours') });
    assert.match((await project.run(['status'])).stdout, /conflict: [^]*greenroom resolve a\.txt/);

    const { stdout } = await project.run(['resolve', 'a.txt']);
    assert.match(stdout, /<<<<<<<.*\nours\n[^]*theirs\n>>>>>>>/);
    const merged = path.join(project.top, 'merged.txt');
    fs.writeFileSync(merged, stdout.replace(/<<<<<<<[^]*>>>>>>>.*/, 'both'));
    await project.run(['resolve', 'a.txt', '--file', merged]);
    await project.run(['flush', '--all']);
    assert.deepEqual(project.tree(), { 'a.txt': withLine5('both'), 'b.txt': 'b\n' });
  });

  it('says what to do first when a later change blocks an undo, and offers no next command', async () => {
    await project.run(['resolve', 'a.txt', '--agent']);
    await project.run(['flush', '--all']);
    project.write({ 'a.txt': withLine5('later') });
    const { stdout, stderr } = await project.run(['undo'], 3);
    assert.match(stderr, /Can't undo a\.txt: .* Take back that later change first/);
    assert.equal(
      stdout,
      'Nothing was written. First deal with a.txt as described above, then run this command again.\n',
    );

    project.write({ 'a.txt': withLine5('theirs') });
    await project.run(['undo']);
    assert.deepEqual(project.tree(), { 'a.txt': withLine5('ours') });
  });

  it('leads from a blocked flush to the conflict', async () => {
    assert.match((await project.run(['flush', '--all'], 3)).stdout, /Next:\n +greenroom resolve a\.txt/);
  });

  for (const [option, kept] of [
    ['--mine', 'ours'],
    ['--agent', 'theirs'],
  ] as const) {
    it(`keeps ${kept} with ${option}`, async () => {
      await project.run(['resolve', 'a.txt', option]);
      assert.deepEqual(project.tree(), { 'a.txt': withLine5('ours') });
      await project.run(['flush', '--all']);
      assert.deepEqual(project.tree(), { 'a.txt': withLine5(kept), 'b.txt': 'b\n' });
    });
  }
});
