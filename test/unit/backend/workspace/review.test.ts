import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { makeFolder, readTree } from '../../../support/folders';
import { closeProjects, edit, lines, move, Project, remove, write } from '../../../support/workspace';

describe('a review', () => {
  afterEach(closeProjects);

  async function fiveHunks() {
    const project = await Project.open({ a: lines(30) });
    await project.agent(write('a', lines(30, { 3: 'c', 9: 'i', 15: 'o', 21: 'u', 27: 'z' })));
    return { project, ids: (await project.hunks()).map(({ id }) => id) };
  }

  it('keeps its decisions when the window is reopened, and flushes only what was accepted', async () => {
    const { project, ids } = await fiveHunks();
    await project.accept(ids[3]!);
    await project.reject(ids[0]!);
    await project.reopen();
    const { pending, accepted, rejected } = await project.review();
    assert.deepEqual([pending, accepted, rejected], [3, 1, 1]);
    assert.deepEqual((await project.flush()).written, ['a']);
    assert.equal(project.tree().a, lines(30, { 21: 'u' }));
    assert.deepEqual(
      (await project.hunks()).map(({ id }) => id),
      [ids[1], ids[2], ids[4]],
    );
  });

  it('decides nothing for an id that has gone stale, even beside an identical change', async () => {
    const project = await Project.open({ a: 'x\n-\nx\n-\nx\n' });
    await project.agent(write('a', 'y\n-\ny\n-\ny\n'));
    const [first, second, third] = (await project.hunks()).map(({ id }) => id);
    await project.reject(first!);
    await project.agent(edit('a', '-\ny\n-', '-\nz\n-'));
    for (const id of [first!, second!]) await assert.rejects(project.accept(third!, id), { code: 'stale' });
    assert.equal((await project.review()).accepted, 0);
    assert.equal(await project.accept(third!), 1);
  });

  it('takes back an accepted hunk by its id, and leaves accepted ones alone on Reject All', async () => {
    const { project, ids } = await fiveHunks();
    await project.accept(ids[1]!, ids[2]!);
    await project.reject(ids[1]!);
    await project.reject();
    assert.deepEqual(
      (await project.hunks()).map(({ id }) => id),
      [ids[2]],
    );
    assert.equal(await project.staged('a'), lines(30, { 15: 'o' }));
  });

  it('asks again when the agent changes accepted lines', async () => {
    const { project, ids } = await fiveHunks();
    await project.accept(ids[0]!);
    await project.agent(edit('a', 'c\n', 'changed again\n'));
    await assert.rejects(project.reject(ids[0]!), /newer change on top/);
    await project.flush();
    assert.equal(project.tree().a, lines(30, { 3: 'c' }));
  });

  it('takes decisions from two windows at once', async () => {
    const { project, ids } = await fiveHunks();
    const windows = [project.workspace, await project.secondWindow()];
    await Promise.all(ids.map((id, index) => windows[index % 2]!.review.accept(project.session, { hunks: [id] })));
    assert.equal((await project.review()).accepted, 5);
  });

  for (const [what, before, calls, path, after] of [
    [
      'a file and the deletion that makes room for it',
      { a: 'x' },
      [remove('a'), write('a/b', 'y')],
      'a/b',
      { 'a/b': 'y' },
    ],
    ['a folder and what it held', { 'a/b': 'x' }, [remove('a'), write('a', 'y')], 'a', { a: 'y' }],
  ] as const) {
    it(`accepts ${what} together`, async () => {
      const project = await Project.open(before);
      await project.agent(...calls);
      await project.accept((await project.review()).files.find((file) => file.path === path)!.hunks[0]!.id);
      await project.flush();
      assert.deepEqual([project.tree(), await project.changes()], [after, []]);
    });

    it(`rejects ${what} together`, async () => {
      const project = await Project.open(before);
      await project.agent(...calls);
      await project.reject((await project.review()).files.find((file) => file.change === 'deleted')!.hunks[0]!.id);
      assert.deepEqual(await project.changes(), []);
    });
  }

  it('leaves the edits of a moved file pending when only its old path is accepted', async () => {
    const project = await Project.open({ a: lines(3) });
    await project.agent(move('a', 'b'), edit('b', 'line 2', 'unseen'));
    await project.workspace.review.accept(project.session, { paths: ['a'] });
    await project.flush();
    assert.deepEqual([project.tree(), await project.changes()], [{ b: lines(3) }, ['modified b']]);
  });

  it('lays a file out with removed and added lines interleaved and numbered', async () => {
    const project = await Project.open({ a: 'one\nsum += price\nthree\nfour\n', b: { hex: '00ff' } });
    await project.agent(write('a', 'zero\none\nsum += price * count\nthree\n'), remove('b'));
    await project.accept((await project.hunks())[0]!.id);
    const document = (path: string) => project.workspace.review.document(project.session, path);
    const { lines, hunks } = (await document('a'))!;
    assert.deepEqual(
      lines.map(({ kind, text, oldNumber, newNumber }) => [kind, text, oldNumber, newNumber]),
      [
        ['context', 'zero', 1, 1],
        ['context', 'one', 2, 2],
        ['removed', 'sum += price', 3, undefined],
        ['added', 'sum += price * count', undefined, 3],
        ['context', 'three', 4, 4],
        ['removed', 'four', 5, undefined],
      ],
    );
    assert.deepEqual(
      hunks.map(({ state, start, end }) => [state, start, end]),
      [
        ['accepted', 0, 1],
        ['pending', 2, 4],
        ['pending', 5, 6],
      ],
    );
    assert.deepEqual((await document('b'))!.lines, [{ kind: 'note', text: 'Removes a binary file of 2 B' }]);
  });

  it("merges the user's edit of staged text with what the agent staged meanwhile", async () => {
    const { project } = await fiveHunks();
    const { review } = project.workspace;
    const { text, revision } = (await review.read(project.session, 'a', 'staged'))!;
    await project.agent(edit('a', 'line 30', 'agent'));
    await review.edit(project.session, 'a', text.replace('line 1\n', 'mine\n'), revision);
    assert.match((await project.staged('a'))!, /^mine\n[^]*agent\n$/);
    await assert.rejects(review.edit(project.session, 'a', text.replace('line 30', 'mine'), revision), {
      code: 'stale',
    });
    await assert.rejects(review.read(project.session, '../a', 'staged'), { code: 'invalid' });
  });

  it('gives a patch that git applies', async () => {
    const tree = { a: 'x\r\n', gone: 'y', 'bin/old': { hex: '00ff01' } };
    const project = await Project.open(tree);
    await project.agent(edit('a', 'x', 'é'), remove('gone'), move('bin', 'assets'), write('new dir/b', ''));
    const copy = makeFolder(tree);
    execFileSync('git', ['apply'], {
      cwd: copy,
      input: await project.workspace.review.patch(project.session),
      stdio: 'pipe',
    });
    await project.flushAll();
    assert.deepEqual(readTree(copy), project.tree());
  });
});
