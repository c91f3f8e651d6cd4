import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { closeProjects, edit, lines, move, Project, read, remove, write } from '../../../../support/workspace';
import { checkpoint, command, nextFork, play, turn } from './turns';

describe('time travel', () => {
  let project: Project;
  const history = () => project.workspace.history;
  const change = (from: number, to: string) => turn(project, to, edit('a.txt', `line ${from}\n`, `${to}\n`));
  const placeOf = async (kind: string) => (await project.transcript()).findLast((item) => item.kind === kind)!.place!;
  const said = async () => (await project.transcript()).flatMap((item) => (item.kind === 'user' ? [item.text] : []));
  beforeEach(async () => (project = await Project.open({ 'a.txt': lines(20), 'b.txt': 'b\n' })));
  afterEach(closeProjects);

  describe('a fork', () => {
    it("includes the user's message that it starts from, unanswered", async () => {
      await change(2, 'two');
      await change(9, 'nine');
      await nextFork(project, await placeOf('user'));
      assert.deepEqual(await said(), ['two', 'nine']);
      assert.equal(await project.staged('a.txt'), lines(20, { 2: 'two' }));
      const { title, status, resumable } = await project.view();
      assert.deepEqual([title, status, resumable], ['two (fork)', 'paused', true]);
    });

    it('has the results of the response that it starts from, so that Resume runs no command again', async () => {
      const calls = [command('echo ran'), write('c.txt', 'c\n')];
      await play(project, 'Run it', [{ calls }], { allowedCommands: 'all' });
      await nextFork(project, await placeOf('tool'));
      const states = (await project.transcript()).flatMap((item) => (item.kind === 'tool' ? [item.state] : []));
      assert.deepEqual(states, ['done', 'done']);
      assert.deepEqual(await project.changes(), ['added c.txt']);
    });

    it('from a flush has nothing of it left staged, even once the user has changed those lines', async () => {
      await change(2, 'two');
      await project.flushAll();
      project.save({ 'a.txt': lines(20, { 2: 'mine' }) });
      await nextFork(project, await placeOf('notice'));
      assert.deepEqual(await project.changes(), []);
      assert.equal((await project.view()).undoable, false);
    });

    it('can start from what was inherited from a deleted session, but not from the rest of it', async () => {
      await change(2, 'two');
      const inherited = await placeOf('assistant');
      await change(9, 'nine');
      const gone = await placeOf('assistant');
      const parent = await nextFork(project, inherited);
      await project.workspace.sessions.delete(parent);
      for (const point of [gone, parent, `${project.session}-99`, `${project.session}-0`, 'nonsense', '']) {
        await assert.rejects(history().fork(point), { code: 'not-found' });
      }
      await nextFork(project, inherited);
      assert.deepEqual(await said(), ['two']);
    });
  });

  describe('a restore', () => {
    it('is previewed with its files, its messages and the flushes that still stand', async () => {
      await change(2, 'two');
      const point = await checkpoint(project);
      await project.flushAll();
      await turn(project, 'More', write('c.txt', 'c\n'));
      await project.flushAll();
      await project.undo();
      const { files, messages, flushes } = await history().previewRestore(point);
      assert.deepEqual(files, [{ path: 'c.txt', effect: 'dropped' }]);
      assert.deepEqual(messages, { dropped: 3, restored: 0 });
      assert.deepEqual(
        flushes.map(({ paths }) => paths),
        [['a.txt']],
      );

      await project.workspace.checkpoints.restore(point);
      const wayBack = (await project.workspace.checkpoints.list(project.session)).at(-1)!;
      assert.deepEqual((await history().previewRestore(wayBack.id)).messages, { dropped: 0, restored: 3 });
    });

    it("can be followed by the reversal of its flushes, pending and around the user's edits", async () => {
      const point = await checkpoint(project);
      await change(2, 'two');
      await project.flushAll();
      await project.agent(edit('a.txt', 'two', 'deux'), move('b.txt', 'new/b.txt'));
      await project.flushAll();
      project.save({ 'a.txt': lines(20, { 2: 'deux', 15: 'mine' }) });
      const disk = project.tree();

      await project.workspace.checkpoints.restore(point);
      assert.deepEqual((await history().stageReversal(point)).staged, ['a.txt', 'b.txt', 'new/b.txt']);
      assert.deepEqual(await history().stageReversal(point), { staged: [], conflicts: [], explanations: [] });
      assert.deepEqual(project.tree(), disk);
      assert.equal((await project.review()).accepted, 0);
      await project.flushAll();
      assert.equal(fs.readFileSync(project.file('a.txt'), 'utf8'), lines(20, { 15: 'mine' }));
      assert.deepEqual([fs.existsSync(project.file('b.txt')), fs.existsSync(project.file('new/b.txt'))], [true, false]);
    });

    it('gets back the text that was staged at the checkpoint, where another was flushed in its place', async () => {
      await change(2, 'two');
      const point = await checkpoint(project);
      await project.agent(edit('a.txt', 'two', 'deux'));
      await project.flushAll();
      await project.workspace.checkpoints.restore(point);
      await history().stageReversal(point);
      assert.equal(await project.staged('a.txt'), lines(20, { 2: 'two' }));
      assert.equal((await project.view()).conflicts, 0);
    });

    it('names the file whose flushed lines the user has changed, and reverses the others', async () => {
      const point = await checkpoint(project);
      await project.agent(edit('a.txt', 'line 2\n', 'two\n'), write('c.txt', 'c\n'));
      await project.flushAll();
      project.type('a.txt', lines(20, { 2: 'mine' }));
      const { staged, conflicts, explanations } = await history().stageReversal(point);
      assert.deepEqual([staged, conflicts], [['c.txt'], ['a.txt']]);
      assert.match(explanations[0]!, /a\.txt: you changed line 2 since the flush/);
    });
  });

  describe('a comparison', () => {
    it('spans what was flushed and what is staged, leaves out the disk, and gives a patch that git applies', async () => {
      const start = await checkpoint(project);
      await change(2, 'two');
      await project.flushAll();
      await project.agent(edit('a.txt', 'line 9\n', 'nine\n'), read('b.txt'), remove('b.txt'), write('d/c.txt', 'c\n'));
      project.save({ 'a.txt': lines(20) });
      const changes = async (from: string, to: string) =>
        (await history().compare(from, to)).map(({ change, path }) => `${change} ${path}`);
      assert.deepEqual(await changes(start, project.session), ['modified a.txt', 'deleted b.txt', 'added d/c.txt']);
      assert.deepEqual(await changes(project.session, start), ['modified a.txt', 'added b.txt', 'deleted d/c.txt']);
      assert.deepEqual(await changes(start, start), []);

      const input = await history().comparePatch(start, project.session);
      execFileSync('git', ['-c', 'core.autocrlf=false', 'apply'], { cwd: project.folder, input });
      assert.equal(fs.readFileSync(project.file('a.txt'), 'utf8'), lines(20, { 2: 'two', 9: 'nine' }));
    });

    it('shows no change where the same text went from staged to flushed', async () => {
      await change(2, 'two');
      const staged = await checkpoint(project);
      await project.flushAll();
      assert.deepEqual(await history().compare(staged, project.session), []);
      await assert.rejects(history().compareFile(staged, project.session, 'a.txt'), { code: 'not-found' });
    });

    it('sets two forks against each other, even after one has flushed', async () => {
      const start = await checkpoint(project);
      await nextFork(project, start);
      await change(2, 'left');
      const left = await nextFork(project, start);
      await project.agent(edit('a.txt', 'line 2\n', 'right\n'), edit('b.txt', 'b', 'B'));
      await project.flushAll();
      const sides = (path: string) => history().compareFile(left, project.session, path);
      const a = { path: 'a.txt', before: lines(20, { 2: 'left' }), after: lines(20, { 2: 'right' }) };
      assert.deepEqual(await sides('a.txt'), a);
      assert.deepEqual(await sides('b.txt'), { path: 'b.txt', before: 'b\n', after: 'B\n' });
    });
  });
});
