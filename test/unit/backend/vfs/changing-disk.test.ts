import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { skipSyncs } from '../../../support/without-syncs';
import { closeProjects, edit, lines, Project, read, write } from '../../../support/workspace';

describe('staged work on a disk that changes', () => {
  skipSyncs();
  afterEach(closeProjects);

  const afterTurn = async (project: Project, turn: number) =>
    (await project.workspace.checkpoints.list(project.session)).filter(({ label }) => label.startsWith('After'))[
      turn - 1
    ]!.id;

  it('keeps what another branch held while it was accepted', async () => {
    const project = await Project.open({ a: lines(20) });
    const git = (...words: string[]) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], {
        cwd: project.folder,
        stdio: 'pipe',
      });
    git('init', '-b', 'first');
    git('add', '.');
    git('commit', '-m', 'One');
    git('switch', '-c', 'second');
    project.save({ a: lines(20, { 2: 'two' }), b: 'new\n' });
    git('add', '.');
    git('commit', '-m', 'Two');
    git('switch', 'first');

    await project.agent(read('a'), write('a', lines(20, { 2: 'two', 15: 'fifteen' })), write('b', 'new\n'));
    git('switch', 'second');
    assert.equal(await project.accept(), 1);
    await project.reopen();
    git('switch', 'first');
    assert.deepEqual((await project.flush()).written, ['a', 'b']);
    assert.deepEqual([project.tree().a, project.tree().b], [lines(20, { 2: 'two', 15: 'fifteen' }), 'new\n']);
  });

  it('keeps what the disk held through a flush and a rejection of all that was shown', async () => {
    const project = await Project.open();
    await project.agent(write('held', 'same\n'), write('flushed', '1\n'));
    project.save({ held: 'same\n' });
    assert.deepEqual((await project.flushAll()).written, ['flushed']);
    assert.deepEqual((await project.flushAll()).written, []);
    await project.agent(write('rejected', '2\n'));
    assert.deepEqual([await project.reject(), (await project.review()).held], [1, ['held']]);
    fs.rmSync(project.file('held'));
    assert.deepEqual([await project.changes(), (await project.review()).accepted], [['added held'], 0]);

    project.save({ held: 'same\n' });
    assert.deepEqual([await project.reject(), (await project.review()).held], [1, undefined]);
  });

  it('is done with the work that a restore went back past, once the session flushes again', async () => {
    const project = await Project.open();
    await project.agent(write('one', '1\n'));
    await project.flushAll();
    await project.workspace.checkpoints.restore(await afterTurn(project, 1));
    await project.agent(write('two', '2\n'));
    await project.flushAll();
    project.save({ one: 'mine\n' });
    assert.deepEqual(await project.changes(), []);
  });

  it("reverses only the flushed work that came after a checkpoint, and not the checkpoint's own", async () => {
    const project = await Project.open();
    for (const name of ['one', 'two', 'three']) await project.agent(write(name, `${name}\n`));
    await project.flushAll();
    const point = await afterTurn(project, 1);
    await project.workspace.checkpoints.restore(point);
    await project.workspace.history.stageReversal(point);
    assert.deepEqual(await project.changes(), ['deleted three', 'deleted two']);
  });

  it("does what the preview says, and blames nobody for the session's own flush", async () => {
    const project = await Project.open({ rates: 'rate = 1\n' });
    await project.agent(edit('rates', '1', '2'));
    await project.agent(edit('rates', '2', '3'));
    await project.flushAll();
    const point = await afterTurn(project, 1);
    assert.deepEqual((await project.workspace.history.previewRestore(point)).files, [
      { path: 'rates', effect: 'restored' },
    ]);
    await project.workspace.checkpoints.restore(point);
    const { files, pending } = await project.review();
    assert.deepEqual([files[0]!.conflict, pending, await project.staged('rates')], [undefined, 1, 'rate = 2\n']);
  });

  it('counts in a fork the files that its review shows', async () => {
    const project = await Project.open();
    await project.agent(write('one', '1\n'), write('two', '2\n'), write('three', '3\n'));
    await project.workspace.review.accept(project.session, { paths: ['one'] });
    await project.flush();
    const point = (await project.workspace.checkpoints.list(project.session)).find(({ reason }) => reason === 'flush')!;
    project.session = await project.workspace.history.fork(point.id);
    assert.deepEqual([(await project.view()).stagedFiles, await project.changes()], [2, ['added three', 'added two']]);
  });

  it('keeps what the user types elsewhere in the file during a merge by hand', async () => {
    const project = await Project.open({ a: lines(12) });
    await project.agent(edit('a', 'line 5\n', 'agent\n'));
    project.save({ a: lines(12, { 5: 'mine' }) });
    const { revision } = (await project.workspace.review.read(project.session, 'a', 'conflict'))!;
    project.save({ a: lines(12, { 5: 'mine', 10: 'typed' }) });
    await project.reopen();
    await project.workspace.review.resolve(project.session, 'a', { text: lines(12, { 5: 'both' }), revision });
    await project.flushAll();
    assert.equal(project.tree().a, lines(12, { 5: 'both', 10: 'typed' }));
  });

  it('never undoes another flush than the one that was named', async () => {
    const project = await Project.open();
    await project.agent(write('a.txt', 'a\n'));
    const first = await project.flushAll();
    await project.agent(write('b.txt', 'b\n'));
    const second = await project.flushAll();
    const undo = (flush?: string) => project.workspace.flushes.undo(project.session, flush);
    await assert.rejects(undo(first.flush), { code: 'stale' });
    assert.deepEqual((await undo(second.flush)).written, ['b.txt']);
    assert.deepEqual((await undo(first.flush)).written, ['a.txt']);
  });

  it('names each checkpoint by its prompt, with its files', async () => {
    const project = await Project.open();
    await project.agent(write('one', '1\n'));
    await project.agent(write('two', '2\n'), write('three', '3\n'));
    const after = (await project.workspace.checkpoints.list(project.session)).filter(
      ({ label }) => label === 'After “Go on.”',
    );
    assert.deepEqual(
      after.map(({ files }) => files),
      [['one'], ['two', 'three']],
    );
  });
});
