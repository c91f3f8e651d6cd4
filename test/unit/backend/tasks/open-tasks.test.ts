import assert from 'node:assert/strict';
import { approveAll, delegate } from '../../../support/tasks';
import { closeProjects, edit, write } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

/** Task 1 is merged, and task 2 is at its gate. */
async function halfWay() {
  const job = await ScriptedTasks.open(
    { b: 'END' },
    { architect: [delegate('A', 'B')], workers: { 1: [write('a', 'A')], 2: [edit('b', 'END', 'B END')] } },
  );
  await job.start();
  await job.approve('1');
  await job.advance();
  return job;
}

describe('a session with open tasks', () => {
  afterEach(closeProjects);

  it('keeps a message for after them, and leaves their gates as they are', async () => {
    const job = await halfWay();
    const gate = await job.gate('2');
    assert.equal((await job.send('And then the docs.')).status, 'waiting');
    assert.deepEqual([await job.gate('2'), job.asked('architect').length], [gate, 1]);
    await job.finish();
    assert.deepEqual(await job.stages(), ['merged', 'merged']);
    assert.equal(job.asked('architect').at(-1)!.request.messages.at(-1)!.text, 'And then the docs.');
  });

  it('keeps what was merged when they are called off, and closes their gates', async () => {
    const job = await halfWay();
    const gate = await job.gate('2');
    assert.equal(await job.workspace.tasks.callOff(job.session), 1);
    await assert.rejects(job.workspace.gates.approve(gate), { code: 'stale' });
    assert.deepEqual([await job.workspace.gates.list(), await job.locks()], [[], []]);
    await job.finish();
    assert.deepEqual([await job.stages(), await job.project.changes()], [['merged', 'called-off'], ['added a']]);
  });

  it('starts over after a restore those whose workers have gone on, and forgets their gates', async () => {
    const job = await halfWay();
    await job.workspace.review.reject(await job.worker('2'), { all: true });
    await job.advance();
    const [gate, { checkpoints, gates }] = [await job.gate('2'), job.workspace];
    await checkpoints.restore((await checkpoints.list(job.session)).find(({ reason }) => reason === 'task')!.id);
    await assert.rejects(gates.approve(gate), { code: 'stale' });
    assert.deepEqual([await gates.list(), await job.locks()], [[], []]);
    await job.advance();
    await job.finish();
    assert.deepEqual([job.asked('worker', '1').length, job.asked('worker', '2').length], [2, 4]);
    assert.deepEqual([await job.project.staged('a'), await job.project.staged('b')], ['A', 'B END']);
  });

  it('leaves no gate open after a restore to before them', async () => {
    const job = await ScriptedTasks.open({}, { architect: [delegate('A')] });
    const checkpoint = await job.workspace.checkpoints.create(job.session);
    await job.start();
    await job.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual([await job.workspace.gates.list(), await job.tasks()], [[], []]);
  });

  it('can be forked, and the fork finishes by itself, even once the original is deleted', async () => {
    const job = await halfWay();
    const { history, runs, review, sessions, tasks, gates } = job.workspace;
    const fork = await history.fork(job.session);
    assert.equal((await runs.resume(fork, job.options)).status, 'waiting');
    assert.equal((await gates.list()).length, 2);
    await sessions.delete(job.session);
    assert.equal((await approveAll(job.workspace, fork, job.options)).status, 'completed');
    assert.deepEqual(
      (await tasks.list(fork)).map(({ stage }) => stage),
      ['merged', 'merged'],
    );
    assert.equal((await review.read(fork, 'b', 'staged'))?.text, 'B END');
    assert.deepEqual(await gates.list(), []);
  });
});
