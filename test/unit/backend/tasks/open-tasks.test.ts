import assert from 'node:assert/strict';
import { approveAll, delegate } from '../../../support/tasks';
import { closeProjects, edit, write } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

/** Task 1 is merged, and task 2 is at its gate. */
async function halfWay() {
  const hive = await ScriptedTasks.open(
    { b: 'END' },
    { architect: [delegate('A', 'B')], workers: { 1: [write('a', 'A')], 2: [edit('b', 'END', 'B END')] } },
  );
  await hive.start();
  await hive.approve('1');
  await hive.advance();
  return hive;
}

describe('a session with open tasks', () => {
  afterEach(closeProjects);

  it('keeps a message for after them, and leaves their gates as they are', async () => {
    const hive = await halfWay();
    const gate = await hive.gate('2');
    assert.equal((await hive.send('And then the docs.')).status, 'waiting');
    assert.deepEqual([await hive.gate('2'), hive.asked('architect').length], [gate, 1]);
    await hive.finish();
    assert.deepEqual(await hive.stages(), ['merged', 'merged']);
    assert.equal(hive.asked('architect').at(-1)!.request.messages.at(-1)!.text, 'And then the docs.');
  });

  it('keeps what was merged when they are called off, and closes their gates', async () => {
    const hive = await halfWay();
    const gate = await hive.gate('2');
    assert.equal(await hive.workspace.tasks.callOff(hive.session), 1);
    await assert.rejects(hive.workspace.gates.approve(gate), { code: 'stale' });
    assert.deepEqual([await hive.workspace.gates.list(), await hive.locks()], [[], []]);
    await hive.finish();
    assert.deepEqual([await hive.stages(), await hive.project.changes()], [['merged', 'called-off'], ['added a']]);
  });

  it('starts over after a restore those whose workers have gone on, and forgets their gates', async () => {
    const hive = await halfWay();
    await hive.workspace.review.reject(await hive.worker('2'), { all: true });
    await hive.advance();
    const [gate, { checkpoints, gates }] = [await hive.gate('2'), hive.workspace];
    await checkpoints.restore((await checkpoints.list(hive.session)).find(({ reason }) => reason === 'task')!.id);
    await assert.rejects(gates.approve(gate), { code: 'stale' });
    assert.deepEqual([await gates.list(), await hive.locks()], [[], []]);
    await hive.advance();
    await hive.finish();
    assert.deepEqual([hive.asked('worker', '1').length, hive.asked('worker', '2').length], [2, 4]);
    assert.deepEqual([await hive.project.staged('a'), await hive.project.staged('b')], ['A', 'B END']);
  });

  it('leaves no gate open after a restore to before them', async () => {
    const hive = await ScriptedTasks.open({}, { architect: [delegate('A')] });
    const checkpoint = await hive.workspace.checkpoints.create(hive.session);
    await hive.start();
    await hive.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual([await hive.workspace.gates.list(), await hive.tasks()], [[], []]);
  });

  it('can be forked, and the fork finishes by itself, even once the original is deleted', async () => {
    const hive = await halfWay();
    const { history, runs, review, sessions, tasks, gates } = hive.workspace;
    const fork = await history.fork(hive.session);
    assert.equal((await runs.resume(fork, hive.options)).status, 'waiting');
    assert.equal((await gates.list()).length, 2);
    await sessions.delete(hive.session);
    assert.equal((await approveAll(hive.workspace, fork, hive.options)).status, 'completed');
    assert.deepEqual(
      (await tasks.list(fork)).map(({ stage }) => stage),
      ['merged', 'merged'],
    );
    assert.equal((await review.read(fork, 'b', 'staged'))?.text, 'B END');
    assert.deepEqual(await gates.list(), []);
  });
});
