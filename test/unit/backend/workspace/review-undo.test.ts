import assert from 'node:assert/strict';
import { skipSyncs } from '../../../support/without-syncs';
import { closeProjects, edit, lines, move, node, Project, read, write } from '../../../support/workspace';

describe('undo in a review', () => {
  skipSyncs();
  afterEach(closeProjects);

  let project: Project;
  const undo = () => project.workspace.review.undo(project.session);
  const told = async () => (await project.agent(), JSON.stringify(project.lastRequest.messages));
  const shown = async () => {
    const { files, pending, accepted, rejected } = await project.review();
    return { files, pending, accepted, rejected, text: await project.staged('a') };
  };
  const type = async (change: (text: string) => string) => {
    const { text, revision } = (await project.workspace.review.read(project.session, 'a', 'staged'))!;
    await project.workspace.review.edit(project.session, 'a', change(text), revision);
  };

  beforeEach(async () => {
    project = await Project.open({ a: lines(30) });
    await project.agent(read('a'), write('a', lines(30, { 2: 'two', 12: 'twelve', 22: 'twenty-two' })));
  });

  it('takes back an accept, a reject, a hand edit and a resolution, in order, after a reload too', async () => {
    project.save({ a: lines(30, { 22: 'mine' }) });
    const hunk = async (at: number) => (await project.hunks())[at]!.id;
    const steps = [
      () => project.workspace.review.resolve(project.session, 'a', { keep: 'agent' }),
      async () => project.accept(await hunk(0)),
      () => type((text) => text.replace('twelve', 'twelve, and a sentence')),
      async () => project.reject(await hunk(1)),
    ];
    const before = [];
    for (const step of steps) {
      before.push(await shown());
      await step();
    }
    await project.reopen();

    const undone = [];
    for (const expected of before.reverse()) {
      undone.push(await undo());
      assert.deepEqual(await shown(), expected);
    }
    assert.deepEqual(undone, [
      'rejecting 1 change in a',
      'editing a',
      'accepting 1 change in a',
      'resolving the conflict in a',
    ]);
    await assert.rejects(undo(), { code: 'not-found' });
  });

  it('brings back the pending changes that Stage Again replaced', async () => {
    await project.flushAll();
    await project.agent(edit('a', 'twelve', 'douze'));
    const before = await shown();
    await project.workspace.history.restage((await project.workspace.history.artifacts())[0]!.id, project.session);
    assert.deepEqual(await project.changes(), []);
    await undo();
    assert.deepEqual(await shown(), before);
  });

  it('brings back both ends of a rejected move', async () => {
    await project.agent(move('a', 'b'));
    const before = await shown();
    await project.reject();
    await undo();
    assert.deepEqual(await shown(), before);
  });

  it('withdraws a rejection that the model has not heard of', async () => {
    await project.workspace.review.reject(project.session, { all: true }, 'Too clever.');
    await undo();
    assert.doesNotMatch(await told(), /Too clever|rejected|took back/);
  });

  it('tells a model that has heard of it, and keeps what the model did since', async () => {
    await project.reject((await project.hunks())[0]!.id);
    await project.agent(edit('a', 'twelve', 'douze'));
    await undo();
    assert.equal(await project.staged('a'), lines(30, { 2: 'two', 12: 'douze', 22: 'twenty-two' }));
    assert.match(await told(), /took back their step of rejecting 1 change in a/);
  });

  it('changes nothing where the same lines have changed since', async () => {
    await project.reject((await project.hunks())[0]!.id);
    await project.agent(edit('a', 'line 2\n', 'deux\n'));
    const before = await shown();
    await assert.rejects(undo(), /the same lines of a have changed since/);
    assert.deepEqual(await shown(), before);
  });

  it('brings back a rejection after a flush of the rest', async () => {
    await project.reject((await project.hunks())[0]!.id);
    await project.flushAll();
    await undo();
    assert.deepEqual(
      [project.tree().a, await project.staged('a')],
      [lines(30, { 12: 'twelve', 22: 'twenty-two' }), lines(30, { 2: 'two', 12: 'twelve', 22: 'twenty-two' })],
    );
  });

  it('takes back a flushed resolution only after that flush, and a later accept in between', async () => {
    project.save({ a: lines(30, { 22: 'mine' }) });
    await project.workspace.review.resolve(project.session, 'a', { keep: 'agent' });
    await project.flushAll();
    await assert.rejects(undo(), /Undo that flush first/);
    await project.agent(write('b', 'new\n'));
    await project.accept();
    await project.undo();
    assert.deepEqual([await undo(), await undo()], ['accepting 1 change in b', 'resolving the conflict in a']);
    assert.ok((await project.review()).files[0]!.conflict);
  });

  describe('of Accept All and Flush', () => {
    it('is automatic where a conflict blocks it, so that the resolution is pending', async () => {
      await project.agent(write('b', 'new\n'));
      project.save({ a: lines(30, { 22: 'mine' }) });
      assert.deepEqual((await project.flushAll()).conflicts, ['a']);
      await project.workspace.review.resolve(project.session, 'a', { keep: 'agent' });
      const { pending, accepted } = await project.review();
      assert.deepEqual([pending, accepted], [4, 0]);
    });

    it('is automatic where a check blocks it, and leaves earlier decisions', async () => {
      await project.accept((await project.hunks())[0]!.id);
      const { unverified } = await project.workspace.flushes.flush(project.session, {
        all: true,
        verify: node('process.exit(1)'),
      });
      const { pending, accepted } = await project.review();
      assert.deepEqual([unverified?.state, pending, accepted], ['failed', 2, 1]);
    });
  });
});
