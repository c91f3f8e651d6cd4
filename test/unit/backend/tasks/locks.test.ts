import assert from 'node:assert/strict';
import { delegate, type Move } from '../../../support/tasks';
import {
  closeProjects,
  command,
  edit,
  lines,
  mkdir,
  move,
  node,
  read,
  remove,
  write,
} from '../../../support/workspace';
import { cue, ScriptedTasks } from './scripted-tasks';

/** Task 2 begins once task 1 has made its first move. */
function contending(first: Move, ...second: Move[]) {
  const moved = cue();
  return {
    architect: [delegate('A', 'B')],
    workers: ({ task, turn }: { task: string; turn: number }): Move[] => {
      if (task === '1' && turn === 1) moved.give();
      return task === '1' ? [first] : second.map((each) => () => moved.given.then(() => each));
    },
  };
}

const [editTop, editBottom] = [edit('a', 'line 1\n', 'one\n'), edit('a', 'line 9\n', 'nine\n')];

describe('a lock', () => {
  afterEach(closeProjects);

  it("makes a sibling wait, even for a holder at a gate, and then shows it the holder's result", async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, contending(editTop, editBottom, read('a')));
    await job.start();
    assert.deepEqual(await job.stages(), ['at-gate', 'locked-out']);
    const [lock] = await job.workspace.tasks.locks(job.session);
    assert.deepEqual([lock!.path, lock!.owner, lock!.waiting], ['a', 'worker-1', ['2']]);

    await job.approve('1');
    await job.advance();
    assert.match(job.results('worker', '2').at(-1)!, /one[^]*nine/);
    assert.deepEqual(await job.locks(), ['2 a']);
    await job.finish();
    assert.deepEqual([await job.project.staged('a'), await job.locks()], [lines(9, { 1: 'one', 9: 'nine' }), []]);
  });

  it("leaves no trace of a denied holder's work", async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, contending(editTop, editBottom));
    await job.start();
    await job.deny('1');
    await job.finish();
    assert.equal(await job.project.staged('a'), lines(9, { 9: 'nine' }));
  });

  it("does not let a whole-file write from an old reading undo the holder's edit", async () => {
    const job = await ScriptedTasks.open(
      { a: lines(9) },
      contending(editTop, read('a'), write('a', lines(9, { 9: 'nine' }))),
    );
    await job.start();
    await job.finish();
    assert.match((await job.project.staged('a'))!, /^one\n/);
  });

  it('does not let a second creator of a file replace the first one unseen', async () => {
    const job = await ScriptedTasks.open({}, contending(write('new', 'first\n'), write('new', 'second\n')));
    await job.start();
    assert.deepEqual(await job.stages(), ['at-gate', 'locked-out']);
    await job.finish();
    assert.equal(await job.project.staged('new'), 'first\n');
    assert.match(job.results('worker', '2')[0]!, /^Error/);
  });

  it('does not hold up a reader', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, contending(editTop, read('a')));
    await job.start();
    assert.deepEqual(await job.stages(), ['at-gate', 'at-gate']);
    assert.match(job.results('worker', '2')[0]!, /line 1/);
  });

  for (const [what, first, second] of [
    ['a file in a folder that is being deleted', remove('d'), write('d/new', 'x')],
    ['a folder in which a file is being added', write('d/new', 'x'), remove('d')],
    ['the source of a move', move('d/old', 'moved'), edit('d/old', 'old', 'new')],
    ['the target of a move', move('d/old', 'moved'), write('moved', 'x')],
    ['a path that is becoming a file', write('n', 'x'), mkdir('n/inner')],
    ['another spelling of its path', edit('d/old', 'old', 'A'), edit('./d/../d/old', 'old', 'B')],
  ] as const) {
    it(`covers ${what}`, async () => {
      const job = await ScriptedTasks.open({ 'd/old': 'old\n' }, contending(first, second));
      await job.start();
      assert.deepEqual(await job.stages(), ['at-gate', 'locked-out']);
    });
  }

  it('lets two tasks add files to one new folder at once', async () => {
    const job = await ScriptedTasks.open({}, contending(write('new/a', 'A'), write('new/b', 'B')));
    await job.start();
    assert.deepEqual(await job.stages(), ['at-gate', 'at-gate']);
    await job.finish();
    await job.project.flushAll();
    assert.deepEqual(job.project.tree(), { 'new/a': 'A', 'new/b': 'B' });
  });

  it('tells the worker that would close a cycle who holds the path, and all three finish', async () => {
    const locked = new Map(['1', '2', '3'].map((task) => [task, cue()]));
    const job = await ScriptedTasks.open(
      { 1: 'END', 2: 'END', 3: 'END' },
      {
        architect: [delegate('A', 'B', 'C')],
        workers: ({ task }) => [
          edit(task, 'END', 'own END'),
          async () => {
            locked.get(task)!.give();
            await Promise.all([...locked.values()].map(({ given }) => given));
            return edit(String((Number(task) % 3) + 1), 'END', 'next END');
          },
        ],
      },
    );
    await job.start();
    await job.finish();
    const refusals = ['1', '2', '3'].flatMap((task) => job.results('worker', task)).filter((r) => /^Error/.test(r));
    assert.equal(refusals.length, 1);
    assert.match(refusals[0]!, /worker-\d|[Tt]ask \d/);
    assert.deepEqual((await Promise.all(['1', '2', '3'].map(job.project.staged))).sort(), [
      'own END',
      'own next END',
      'own next END',
    ]);
  });

  it('gives up its place among the workers while it is waited for', async () => {
    const job = await ScriptedTasks.open(
      { a: 'END' },
      {
        architect: [delegate('A', 'B', 'C', 'D')],
        workers: ({ task }) => [task === '4' ? write('b', 'B') : edit('a', 'END', `${task} END`)],
      },
      { tasks: { workers: 1 } },
    );
    await job.start();
    assert.deepEqual((await job.stages()).sort(), ['at-gate', 'at-gate', 'locked-out', 'locked-out']);
    await job.finish();
    assert.deepEqual((await job.project.staged('a'))!.split(' ').sort(), ['1', '2', '3', 'END']);
  });

  it('survives a restart, and once the user releases it both changes are merged', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, contending(editTop, editBottom));
    await job.start();
    await job.project.reopen();
    await job.advance();
    assert.deepEqual([await job.locks(), await job.stages()], [['1 a'], ['at-gate', 'locked-out']]);

    assert.equal((await job.workspace.tasks.release(job.session, 'a')).length, 1);
    await job.advance();
    assert.deepEqual([await job.locks(), await job.stages()], [['2 a'], ['at-gate', 'at-gate']]);
    await job.finish();
    assert.equal(await job.project.staged('a'), lines(9, { 1: 'one', 9: 'nine' }));
  });

  describe('and a command', () => {
    const rewriting = command(
      node(`const fs = require('fs'); fs.writeFileSync('a', fs.readFileSync('a', 'utf8').replace('line 9', 'nine'))`),
    );

    it('is taken on the files that the command changed', async () => {
      const job = await ScriptedTasks.open({ a: lines(9) }, contending(rewriting, editTop), {
        allowedCommands: 'all',
      });
      await job.start();
      assert.deepEqual([await job.locks(), await job.stages()], [['1 a'], ['at-gate', 'locked-out']]);
      assert.deepEqual(job.project.tree(), { a: lines(9) });
    });

    it("loses neither change when the command changes a sibling's file", async () => {
      const job = await ScriptedTasks.open({ a: lines(9) }, contending(editTop, rewriting), {
        allowedCommands: 'all',
      });
      await job.start();
      await job.finish();
      assert.equal(await job.project.staged('a'), lines(9, { 1: 'one', 9: 'nine' }));
    });
  });

  it('keeps a nested worker from a path that another branch of the tree holds, and names the holder', async () => {
    const job = await ScriptedTasks.open(
      { a: lines(9) },
      {
        architect: [delegate('A', { goal: 'B', role: 'architect' })],
        workers: {
          1: [editTop],
          2: [delegate('X')],
          2.1: [async () => (await job.reaches('1', 'at-gate'), editBottom)],
        },
      },
    );
    await job.start();
    assert.match(job.results('worker', '2.1')[0]!, /^Error: Task 1 holds a\b/);
    await job.finish();
    assert.equal(await job.project.staged('a'), lines(9, { 1: 'one' }));
  });
});
