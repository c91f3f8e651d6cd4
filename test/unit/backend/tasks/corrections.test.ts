import assert from 'node:assert/strict';
import { approveAll, delegate, report, review } from '../../../support/tasks';
import { closeProjects, lines, move, remove, write } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

/** Starts the project's workflow with these phases, and runs it as far as it goes by itself. */
async function startWorkflow(job: ScriptedTasks, ...phases: object[]) {
  job.project.save({ '.greenroom/workflows/flow.json': JSON.stringify({ phases }) });
  job.project.session = await job.workspace.workflows.start('flow', 'The goal');
  return job.resume();
}

describe('a corrective task', () => {
  afterEach(closeProjects);

  it('needs a person once a person has denied the work, even where the reviewer may approve', async () => {
    const reviewers = { 1: [review('request_changes', 'No.')] };
    const job = await ScriptedTasks.open(
      {},
      { workers: { 1: [write('a', 'A')] }, reviewers },
      { tasks: { reviewRounds: 0 } },
    );
    await startWorkflow(job, { name: 'build', prompt: 'Build.', gate: 'reviewer' });
    await job.deny('1', 'Never add this file.');
    await job.advance();
    assert.deepEqual([await job.stages(), await job.project.changes()], [['denied', 'at-gate'], []]);
  });

  it('is told what the user said to a blocked workflow, which a deleted file did not satisfy', async () => {
    const job = await ScriptedTasks.open({ 'a.md': 'A' }, { workers: { 1: [remove('a.md')] } });
    const outcome = await startWorkflow(job, { name: 'write', prompt: 'Write.', deliverables: ['*.md'], retries: 0 });
    assert.deepEqual([outcome.status, await job.stages()], ['paused', ['unmet']]);
    await job.send('Put it in guide.md.');
    assert.match(job.told('worker', '2'), /The user says: Put it in guide\.md\./);
  });

  it('is shown the task that it corrects, and so is its reviewer', async () => {
    const architect = [delegate('Round the total'), delegate({ goal: 'Meet the comment', corrects: 1 })];
    const job = await ScriptedTasks.open({}, { architect, workers: { 1: [write('a', 'A')] } });
    await job.start();
    await job.workspace.review.reject(await job.worker('1'), { all: true }, 'No new file.');
    await job.advance();
    await job.deny('1', 'Use cents.');
    await job.advance();
    assert.match(job.told('worker', '2'), /must stand[^]*No new file/);
    for (const duty of ['worker', 'reviewer'] as const)
      assert.match(job.told(duty, '2'), /Use cents[^]*Round the total/);
  });

  it('is not needed for a moved file that the user has edited, whose edit goes along', async () => {
    const job = await ScriptedTasks.open(
      { a: lines(9) },
      { architect: [delegate('Move')], workers: { 1: [move('a', 'b')] } },
    );
    await job.start();
    job.project.save({ a: lines(9, { 5: 'mine' }) });
    await job.finish();
    await job.project.flushAll();
    assert.deepEqual([await job.stages(), job.project.tree()], [['merged'], { b: lines(9, { 5: 'mine' }) }]);
  });

  it('is not made for a refused key, which fails the run at once and no task', async () => {
    const job = await ScriptedTasks.open(
      {},
      { workers: { 1: [{ error: { status: 401, message: 'Invalid API key.' } }] } },
    );
    const { status, reason } = await startWorkflow(job, { name: 'build', prompt: 'Build.' });
    assert.match(reason!, /refused the API key/);
    assert.deepEqual([status, job.server.requests.length, await job.stages()], ['failed', 1, ['halted']]);
  });
});

describe('work that a person has approved or amended', () => {
  afterEach(closeProjects);
  const pair = {
    architect: [delegate('A', 'B')],
    workers: { 1: [[write('a', 'A'), write('c', 'C')]], 2: [write('b', 'B')] },
  };

  it('is merged when the other tasks are called off', async () => {
    const job = await ScriptedTasks.open({}, pair);
    await job.start();
    await job.approve('2');
    assert.equal(await job.workspace.tasks.callOff(job.session), 1);
    assert.deepEqual([await job.stages(), await job.project.changes()], [['called-off', 'merged'], ['added b']]);
  });

  it('comes back with "Before restore", without being done again', async () => {
    const job = await ScriptedTasks.open({}, pair);
    const start = await job.workspace.checkpoints.create(job.session);
    await job.start();
    await job.approve('2');
    await job.workspace.checkpoints.restore(start);
    assert.deepEqual(await job.workspace.gates.list(), []);
    await job.workspace.checkpoints.restore((await job.workspace.checkpoints.list(job.session)).at(-1)!.id);
    const requests = job.server.requests.length;
    await job.advance();
    assert.deepEqual([await job.stages(), job.server.requests.length], [['at-gate', 'merged'], requests]);
  });

  it('is not taken for what its report claims, by the reviewer or the architect', async () => {
    const job = await ScriptedTasks.open({}, pair);
    await job.start();
    await job.workspace.review.reject(await job.worker('1'), { paths: ['c'] }, 'Not needed.');
    await job.finish();
    for (const told of [job.told('reviewer', '1'), job.told('architect')]) assert.match(told, /rejected[^]*Not needed/);
  });

  it('is known to the tasks that build on it and their reviewers, in a fork whose original is gone', async () => {
    const job = await ScriptedTasks.open({}, { workers: { 1: [report({ changes: 'First the parser.' })] } });
    await startWorkflow(job, { name: 'plan', prompt: 'Plan.', gate: 'reviewer' }, { name: 'build', prompt: 'Build.' });
    const fork = await job.workspace.history.fork(job.session);
    await job.workspace.sessions.delete(job.session);
    job.server.requests.length = 0;
    assert.equal((await approveAll(job.workspace, fork, job.options)).status, 'completed');
    for (const duty of ['worker', 'reviewer'] as const) assert.match(job.told(duty, '2'), /First the parser/);
  });
});
