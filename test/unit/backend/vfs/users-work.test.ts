import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { readTree } from '../../../support/folders';
import { closeProjects, edit, lines, move, Project, read, remove, write } from '../../../support/workspace';

const git = (folder: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: folder,
    stdio: 'pipe',
  });

describe("the user's work", () => {
  afterEach(closeProjects);

  it('is read by the agent while it is unsaved', async () => {
    const project = await Project.open({ a: 'saved\r\n' });
    project.type('a', 'typed\r\n');
    const results = await project.agent(read('a'), { tool: 'search', args: { pattern: 'typed|saved' } });
    assert.deepEqual(results, ['typed\n', 'a:1:typed']);
  });

  it('keeps unsaved typing on line 2 when a change to line 9 is flushed', async () => {
    const project = await Project.open({ a: lines(10), b: 'b' });
    await project.agent(edit('a', 'line 9', 'agent'));
    project.type('a', lines(10, { 2: 'typed' }));
    project.type('b', 'not part of the flush');
    await project.flushAll();
    assert.deepEqual(project.tree(), { a: lines(10, { 2: 'typed', 9: 'agent' }), b: 'b' });
  });

  it('is not even saved when unsaved typing conflicts', async () => {
    const project = await Project.open({ a: lines(3) });
    await project.agent(edit('a', 'line 2', 'agent'));
    project.type('a', lines(3, { 2: 'typed' }));
    assert.deepEqual((await project.flushAll()).conflicts, ['a']);
    assert.deepEqual([project.tree(), project.editors.documents.size], [{ a: lines(3) }, 1]);
  });

  it('does not come back through a flush after it was typed, read and thrown away', async () => {
    const project = await Project.open({ a: lines(10) });
    project.type('a', lines(10, { 2: 'typed' }));
    await project.agent(edit('a', 'line 9', 'agent'));
    project.editors.documents.clear();
    await project.flushAll();
    assert.deepEqual(project.tree(), { a: lines(10, { 9: 'agent' }) });
  });

  it('is merged into the review, which keeps its decisions', async () => {
    const project = await Project.open({ a: lines(20) });
    await project.agent(edit('a', 'line 5\n', 'five\n'), edit('a', 'line 15', 'fifteen'));
    await project.accept((await project.hunks())[0]!.id);
    project.save({ a: `top\n${lines(20, { 6: 'next to it' })}` });
    assert.deepEqual(
      (await project.hunks()).map(({ state, line }) => [state, line]),
      [
        ['accepted', 6],
        ['pending', 16],
      ],
    );
    await project.flush();
    assert.equal(project.tree().a, `top\n${lines(20, { 5: 'five', 6: 'next to it' })}`);
  });

  describe('on the lines that the agent changed', () => {
    async function conflicted() {
      const project = await Project.open({ a: lines(20), b: 'old\n' });
      await project.agent(edit('a', 'line 5\n', 'agent\n'), edit('a', 'line 15', 'agent too'), write('b', 'new\n'));
      project.save({ a: lines(20, { 5: 'mine', 10: 'mine too' }) });
      return project;
    }

    it('is a conflict, and no file of that flush is written', async () => {
      const project = await conflicted();
      const before = project.tree();
      assert.deepEqual(await project.flushAll(), {
        written: [],
        conflicts: ['a'],
        explanations: [
          "Can't flush a: you changed line 5 since the agent read it. Nothing was written. Resolve the conflict, and flush again.",
        ],
      });
      assert.deepEqual([project.tree(), (await project.view()).conflicts], [before, 1]);
    });

    for (const [keep, line] of [
      ['mine', 'mine'],
      ['agent', 'agent'],
    ] as const) {
      it(`is resolved for "${keep}" with both sides' other changes kept`, async () => {
        const project = await conflicted();
        await project.workspace.review.resolve(project.session, 'a', { keep });
        await project.flushAll();
        assert.equal(project.tree().a, lines(20, { 5: line, 10: 'mine too', 15: 'agent too' }));
      });
    }

    it('is resolved by hand, once the markers are gone', async () => {
      const project = await conflicted();
      const { review } = project.workspace;
      const { text } = (await review.read(project.session, 'a', 'conflict'))!;
      await assert.rejects(review.resolve(project.session, 'a', { text }), /still has conflict markers/);
      await review.resolve(project.session, 'a', { text: text.replace(/<{7}[^]*>{7}.*\n/, 'both\n') });
      await project.flushAll();
      assert.equal(project.tree().a, lines(20, { 5: 'both', 10: 'mine too', 15: 'agent too' }));
    });

    it('stops being a conflict when it is taken back', async () => {
      const project = await conflicted();
      assert.equal((await project.view()).conflicts, 1);
      project.save({ a: lines(20) });
      assert.deepEqual((await project.flushAll()).written, ['a', 'b']);
    });
  });

  for (const [what, call, interfere] of [
    ['changes a file that the agent deletes', remove('d/a'), (project: Project) => project.save({ 'd/a': 'mine\n' })],
    [
      'deletes a file that the agent edits',
      edit('d/a', 'old', 'new'),
      (project: Project) => fs.rmSync(project.file('d/a')),
    ],
    [
      'creates a file that the agent creates',
      write('n', 'agent\n'),
      (project: Project) => project.save({ n: 'mine\n' }),
    ],
    [
      'creates a file where the agent needs a folder',
      write('n/x', 'agent\n'),
      (project: Project) => project.save({ n: 'mine\n' }),
    ],
    [
      'puts a symlink where the agent needs a folder',
      write('n/x', 'agent\n'),
      (project: Project) => project.save({ n: { symlink: 'd' } }),
    ],
  ] as const) {
    it(`blocks the flush when the user ${what}`, async () => {
      const project = await Project.open({ 'd/a': 'old\n' });
      await project.agent(call);
      interfere(project);
      const before = project.tree();
      assert.equal((await project.view()).conflicts, 1);
      assert.equal((await project.flushAll()).conflicts.length, 1);
      assert.deepEqual(project.tree(), before);
    });
  }

  for (const accepted of [false, true]) {
    it(`follows a file that the agent has moved and edited${accepted ? ', also once that is accepted' : ''}`, async () => {
      const project = await Project.open({ a: lines(10) });
      await project.agent(move('a', 'b'), edit('b', 'line 9', 'agent'));
      if (accepted) await project.accept();
      project.save({ a: lines(10, { 2: 'mine' }) });
      await project.flushAll();
      assert.deepEqual(project.tree(), { b: lines(10, { 2: 'mine', 9: 'agent' }) });
      await project.undo();
      assert.deepEqual(project.tree(), { a: lines(10, { 2: 'mine' }) });
    });
  }

  it("keeps its other lines when a moved file's conflict goes the agent's way", async () => {
    const project = await Project.open({ a: lines(10) });
    await project.agent(move('a', 'b'), edit('b', 'line 9', 'agent'));
    project.save({ a: lines(10, { 2: 'mine', 9: 'mine' }) });
    assert.deepEqual((await project.flushAll()).conflicts, ['a']);
    await project.workspace.review.resolve(project.session, 'a', { keep: 'agent' });
    await project.flushAll();
    assert.deepEqual(project.tree(), { b: lines(10, { 2: 'mine', 9: 'agent' }) });
  });

  it('is not overwritten by a flushed change that a restore brought back', async () => {
    const project = await Project.open({ a: 'old' });
    await project.agent(write('a', 'new'));
    await project.flushAll();
    await project.workspace.checkpoints.restore((await project.workspace.checkpoints.list(project.session)).at(-1)!.id);
    project.save({ a: 'old' });
    assert.deepEqual([(await project.flush()).written, (await project.review()).pending], [[], 1]);
  });

  it('stays in a folder that the agent deletes', async () => {
    const project = await Project.open({ 'd/a': 'old' });
    await project.agent(remove('d'));
    project.save({ 'd/mine': 'x' });
    await project.flushAll();
    assert.deepEqual([project.tree(), await project.changes()], [{ 'd/mine': 'x' }, []]);
  });

  it('keeps a mode that was changed meanwhile', async () => {
    const project = await Project.open({ a: 'old' });
    await project.agent(edit('a', 'old', 'new'));
    fs.chmodSync(project.file('a'), 0o755);
    const { mode } = fs.statSync(project.file('a'));
    await project.flushAll();
    assert.deepEqual([fs.readFileSync(project.file('a'), 'utf8'), fs.statSync(project.file('a')).mode], ['new', mode]);
  });

  it("leaves git's version untouched when a staged edit is rejected", async () => {
    const project = await Project.open({ a: 'one\n' });
    git(project.folder, 'init');
    git(project.folder, 'add', '.');
    git(project.folder, 'commit', '-m', 'one');
    project.save({ a: 'two\n' });
    await project.agent(edit('a', 'two', 'agent'));
    git(project.folder, 'checkout', 'a');
    const before = project.tree();
    await project.reopen();
    await project.reject();
    await project.flushAll();
    assert.deepEqual([project.tree(), await project.changes()], [before, []]);
  });

  describe('made after the agent read the file', () => {
    async function changedSinceRead() {
      const project = await Project.open({ a: lines(10) });
      await project.agent(read('a'));
      project.save({ a: lines(10, { 2: 'mine' }) });
      return project;
    }

    it('is merged into every whole rewrite', async () => {
      const project = await changedSinceRead();
      await project.agent(write('a', lines(10, { 9: 'first' })), write('a', lines(10, { 9: 'second' })));
      assert.equal(await project.staged('a'), lines(10, { 2: 'mine', 9: 'second' }));
    });

    it('survives a rewrite that follows an edit or a read of other lines', async () => {
      const project = await changedSinceRead();
      const partly = { tool: 'read_file', args: { path: 'a', offset: 8 } };
      await project.agent(edit('a', 'line 9', 'nine'), partly, write('a', lines(10, { 7: 'seven', 9: 'nine' })));
      assert.equal(await project.staged('a'), lines(10, { 2: 'mine', 7: 'seven', 9: 'nine' }));
    });

    it('refuses a rewrite of the same lines, and a deletion, until the file is read again', async () => {
      const project = await changedSinceRead();
      assert.match(await project.refusal(write('a', 'all new\n')), /changed it since you read it/);
      assert.match(await project.refusal(remove('a')), /changed it since you read it/);
      assert.match(
        (await project.attempt([read('a'), write('a', 'all new\n')]))[1]!,
        /changed it since/,
        'written before the read was seen',
      );
      await project.agent(write('a', 'all new\n'));
      assert.equal(await project.staged('a'), 'all new\n');
    });

    it('is learnt from the parts of a long file that show it', async () => {
      const project = await changedSinceRead();
      await project.agent({ tool: 'read_file', args: { path: 'a', limit: 3 } });
      await project.agent(remove('a'));
      assert.deepEqual(await project.changes(), ['deleted a']);
    });

    it('makes a rewrite that would change nothing fail rather than seem to work', async () => {
      const project = await changedSinceRead();
      assert.match(await project.refusal(write('a', lines(10))), /changed it since you read it/);
    });

    it('is not undone unawares when it was a deletion', async () => {
      const project = await changedSinceRead();
      fs.rmSync(project.file('a'));
      assert.match(await project.refusal(write('a', 'back\n')), /deleted or moved it/);
      await project.agent(write('a', 'back\n'));
      assert.deepEqual(await project.changes(), ['added a']);
    });
  });

  it('is untouched by an undo and by a restore', async () => {
    const project = await Project.open({ 'a.txt': 'old' });
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await project.agent(edit('a.txt', 'old', 'new'), write('other/agent.md', 'x'));
    await project.flushAll();
    project.save({ 'other/n.md': 'mine' });
    await project.undo();
    await project.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual([project.tree(), await project.changes()], [{ 'a.txt': 'old', 'other/n.md': 'mine' }, []]);
  });

  it("outlives the undo of another session's earlier flush", async () => {
    const project = await Project.open({ a: lines(20) });
    const first = project.session;
    await project.agent(edit('a', 'line 1\n', 'A\n'));
    project.session = await project.workspace.sessions.create('Second');
    await project.agent(edit('a', 'line 20', 'B'));
    assert.deepEqual((await project.workspace.review.get(first)).files[0]!.alsoStagedBy, [
      { id: project.session, title: 'Second' },
    ]);
    await project.workspace.flushes.flush(first, { all: true });
    await project.flushAll();
    await project.workspace.flushes.undo(first);
    assert.deepEqual(project.tree(), { a: lines(20, { 20: 'B' }) });
  });

  it('blocks an undo that would destroy it', async () => {
    const project = await Project.open({ a: 'old\n' });
    await project.agent(edit('a', 'old', 'new'), write('b', 'agent\n'));
    await project.flushAll();
    project.save({ b: 'agent\nmine\n' });
    assert.deepEqual((await project.undo()).conflicts, ['b']);
    assert.deepEqual(project.tree(), { a: 'new\n', b: 'agent\nmine\n' });
  });

  it('is not written over by looking at one session after another', async () => {
    const project = await Project.open({ a: lines(3) });
    await project.agent(edit('a', 'line 1', 'one'));
    await project.flushAll();
    project.save({ a: `${lines(3, { 1: 'one' })}typed\n` });
    const { ctimeMs } = fs.statSync(project.file('a'));
    for (const session of [await project.workspace.sessions.create(), project.session]) {
      await project.workspace.sessions.transcript(session);
      await project.workspace.review.get(session);
    }
    assert.equal(fs.statSync(project.file('a')).ctimeMs, ctimeMs);
  });

  it('has one checkpoint cover two repositories, whose .git folders stay as they are', async () => {
    const project = await Project.open({ 'web/a': 'old', 'api/a': 'old' });
    const repositories = () => ['web', 'api'].map((name) => readTree(project.file(`${name}/.git`)));
    for (const name of ['web', 'api']) git(project.file(name), 'init');
    const before = repositories();
    await project.agent(write('web/a', 'new'), write('api/a', 'new'));
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await project.reject();
    await project.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual([(await project.flushAll()).written, repositories()], [['api/a', 'web/a'], before]);
  });

  it('is edited in the same root after the roots are reordered, and a bare name is ambiguous', async () => {
    const project = await Project.open({ 'web/index.ts': 'web', 'api/index.ts': 'api', 'api/only.ts': 'x' }, [
      'web',
      'api',
    ]);
    await project.agent(write('web/index.ts', 'edited'), write('only.ts', 'y'), write('api/new/n.ts', 'n'));
    assert.match(await project.refusal(read('index.ts')), /ambiguous.*web\/index.ts or api\/index.ts/);
    project.useRoots(['api', 'web']);
    await project.reopen();
    await project.flushAll();
    assert.deepEqual(project.tree(), {
      'web/index.ts': 'edited',
      'api/index.ts': 'api',
      'api/only.ts': 'y',
      'api/new/n.ts': 'n',
    });
  });

  it('marks what is staged in a root that has left the workspace', async () => {
    const project = await Project.open({ 'web/a': 'old', 'api/a': 'old' }, ['web', 'api']);
    await project.agent(write('web/a', 'new'));
    project.useRoots(['api']);
    await project.reopen();
    assert.match((await project.flushAll()).explanations[0]!, /no longer in the workspace/);
  });
});
