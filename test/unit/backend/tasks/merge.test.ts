import assert from 'node:assert/strict';
import fs from 'node:fs';
import { delegate } from '../../../support/tasks';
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
import { ScriptedTasks } from './scripted-tasks';

const editing = { architect: [delegate('A')], workers: { 1: [edit('a', 'line 1\n', 'one\n')] } };

describe("a task's merge", () => {
  afterEach(closeProjects);

  it('keeps that a task made a staged new file executable', async () => {
    const chmod = command(node(`require('fs').chmodSync('run.sh', 0o755)`));
    const play = { architect: [write('run.sh', 'true\n'), delegate('A')], workers: { 1: [chmod] } };
    const job = await ScriptedTasks.open({}, play, { allowedCommands: 'all' });
    await job.start();
    await job.finish();
    await job.project.flushAll();
    assert.equal(fs.statSync(job.project.file('run.sh')).mode & 0o100, process.platform === 'win32' ? 0 : 0o100);
  });

  it('stages moves, deletions, folders, binary and CRLF files as pending, and only the flush writes them', async () => {
    const tree = { 'd/logo': { hex: '00ff01' }, 'old/x': 'x', crlf: 'one\r\ntwo\r\n', swap: 'a file' };
    const job = await ScriptedTasks.open(
      tree,
      {
        architect: [delegate('A', 'B', 'C')],
        workers: {
          1: [[move('d', 'e'), remove('old'), mkdir('empty')]],
          2: [[edit('crlf', 'two', 'three'), remove('swap'), write('swap/inner', 'a folder')]],
          3: [command(node(`require('fs').writeFileSync('made', Buffer.from([0, 254]))`))],
        },
      },
      { allowedCommands: 'all' },
    );
    await job.start();
    await job.finish();
    assert.deepEqual([job.project.tree(), (await job.project.review()).accepted], [tree, 0]);
    await job.project.flushAll();
    assert.deepEqual(job.project.tree(), {
      'e/logo': { hex: '00ff01' },
      empty: { folder: true },
      crlf: 'one\r\nthree\r\n',
      'swap/inner': 'a folder',
      made: { hex: '00fe' },
    });
  });

  it("changes and deletes what the architect staged, and takes back an edit of the architect's", async () => {
    const job = await ScriptedTasks.open(
      { c: 'disk\n' },
      {
        architect: [[write('a', 'draft\n'), write('b', 'draft\n'), edit('c', 'disk', 'draft')], delegate('A')],
        workers: { 1: [[edit('a', 'draft', 'final'), remove('b'), edit('c', 'draft', 'disk')]] },
      },
    );
    await job.start();
    await job.finish();
    assert.deepEqual([await job.project.changes(), await job.project.staged('a')], [['added a'], 'final\n']);
  });

  it("reaches the top only through the gate of the task above, with a sibling's work intact", async () => {
    const job = await ScriptedTasks.open(
      { a: lines(9) },
      {
        architect: [delegate({ goal: 'A', role: 'architect' }, 'B')],
        workers: { 1: [delegate('X')], 1.1: [edit('a', 'line 1\n', 'one\n')], 2: [write('b', 'B')] },
      },
    );
    await job.start();
    await job.approve('1.1');
    await job.approve('2');
    await job.advance();
    assert.deepEqual(await job.project.changes(), ['added b']);
    await job.finish();
    assert.deepEqual(await job.project.changes(), ['modified a', 'added b']);
  });

  it('keeps what the user saved meanwhile', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, editing);
    await job.start();
    job.project.save({ a: lines(9, { 9: 'mine' }) });
    await job.finish();
    await job.project.flushAll();
    assert.deepEqual(job.project.tree(), { a: lines(9, { 1: 'one', 9: 'mine' }) });
  });

  for (const [what, act, line] of [
    ['flushed', 'flushAll', 'nine'],
    ['rejected', 'reject', 'line 9'],
  ] as const) {
    it(`respects that the user ${what} the architect's edit of the same file meanwhile`, async () => {
      const architect = [edit('a', 'line 9', 'nine'), ...editing.architect];
      const job = await ScriptedTasks.open({ a: lines(9) }, { ...editing, architect });
      await job.start();
      await job.project[act]();
      await job.finish();
      assert.deepEqual([await job.stages(), job.project.tree()], [['merged'], { a: lines(9, { 9: line }) }]);
      await job.project.flushAll();
      assert.deepEqual(job.project.tree(), { a: lines(9, { 1: 'one', 9: line }) });
    });
  }

  it('never overwrites a line that the user changed too', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, editing);
    await job.start();
    await job.approve('1');
    job.project.save({ a: lines(9, { 1: 'mine' }) });
    await job.finish();
    const { files } = await job.project.review();
    assert.ok((await job.stages())[0] === 'conflict' || files[0]?.conflict, 'The conflict is not shown.');
    assert.deepEqual(job.project.tree(), { a: lines(9, { 1: 'mine' }) });
  });

  it('turns a conflict into a corrective task, for which dependents wait, and merges none of the loser', async () => {
    const job = await ScriptedTasks.open(
      { a: lines(9) },
      {
        architect: [delegate('A', 'B', { goal: 'C', depends_on: [2] })],
        workers: {
          1: [edit('a', 'line 5', 'first')],
          2: [async () => (await job.reaches('1', 'at-gate'), [edit('a', 'line 5', 'second'), write('b', 'B')])],
          4: [edit('a', 'first', 'first and second')],
        },
      },
    );
    await job.start();
    await job.workspace.tasks.release(job.session, 'a');
    await job.advance();
    await job.approve('1');
    await job.advance();
    await job.approve('2');
    await job.advance();
    assert.deepEqual(await job.stages(), ['merged', 'conflict', 'depending', 'at-gate']);
    assert.deepEqual(await job.project.changes(), ['modified a']);
    assert.equal((await job.task('4')).corrects, '2');
    assert.match(job.told('worker', '4'), /second/);

    await job.finish();
    assert.deepEqual(await job.stages(), ['merged', 'conflict', 'merged', 'merged']);
    await job.project.flushAll();
    assert.deepEqual(job.project.tree(), { a: lines(9, { 5: 'first and second' }), b: 'B' });
  });

  it('shows the conflict when the user changed the same line before looking at the task', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, editing);
    await job.start();
    job.project.save({ a: lines(9, { 1: 'mine' }) });
    await job.workspace.review.get(await job.worker('1'));
    await job.finish();
    assert.deepEqual(await job.stages(), ['conflict', 'merged']);
    assert.match(job.told('worker', '2'), /^\+one$/m);
    assert.deepEqual([await job.project.changes(), job.project.tree()], [[], { a: lines(9, { 1: 'mine' }) }]);
  });

  it("does not bring back a file of the architect's that the user rejected meanwhile", async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [write('b', 'B'), delegate('A')], workers: { 1: [write('a', 'A')] } },
    );
    await job.start();
    await job.project.reject();
    await job.finish();
    assert.deepEqual(await job.project.changes(), ['added a']);
  });

  it('is not undone by an architect that rewrites the file from an earlier reading', async () => {
    const architect = [read('a'), delegate('A'), write('a', lines(9, { 9: 'nine' }))];
    const job = await ScriptedTasks.open({ a: lines(9) }, { ...editing, architect });
    await job.start();
    await job.finish();
    assert.equal(await job.project.staged('a'), lines(9, { 1: 'one', 9: 'nine' }));
  });
});
