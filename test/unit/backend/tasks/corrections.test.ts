import assert from 'node:assert/strict';
import { approveAll, delegate, report, review } from '../../../support/tasks';
import { closeProjects, lines, move, remove, write } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

/** Starts the project's workflow with these phases, and runs it as far as it goes by itself. */
async function startWorkflow(hive: ScriptedTasks, ...phases: object[]) {
  hive.project.save({ '.greenroom/workflows/flow.json': JSON.stringify({ phases }) });
  hive.project.session = await hive.workspace.workflows.start('flow', 'The goal');
  return hive.resume();
}

describe('a corrective task', () => {
  afterEach(closeProjects);

  it('needs a person once a person has denied the work, even where the reviewer may approve', async () => {
    const reviewers = { 1: [review('request_changes', 'No.')] };
    const hive = await ScriptedTasks.open(
      {},
      { workers: { 1: [write('a', 'A')] }, reviewers },
      { tasks: { reviewRounds: 0 } },
    );
    await startWorkflow(hive, { name: 'build', prompt: 'Build.', gate: 'reviewer' });
    await hive.deny('1', 'Never add this file.');
    await hive.advance();
    assert.deepEqual([await hive.stages(), await hive.project.changes()], [['denied', 'at-gate'], []]);
  });

  it('is told what the user said to a blocked workflow, which a deleted file did not satisfy', async () => {
    const hive = await ScriptedTasks.open({ 'a.md': 'A' }, { workers: { 1: [remove('a.md')] } });
    const outcome = await startWorkflow(hive, { name: 'write', prompt: 'Write.', deliverables: ['*.md'], retries: 0 });
    assert.deepEqual([outcome.status, await hive.stages()], ['paused', ['unmet']]);
    await hive.send('Put it in guide.md.');
    assert.match(hive.told('worker', '2'), /The user says: Put it in guide\.md\./);
  });

  it('is shown the task that it corrects, and so is its reviewer', async () => {
    const architect = [delegate('Round the total'), delegate({ goal: 'Meet the comment', corrects: 1 })];
    const hive = await ScriptedTasks.open({}, { architect, workers: { 1: [write('a', 'A')] } });
    await hive.start();
    await hive.workspace.review.reject(await hive.worker('1'), { all: true }, 'No new file.');
    await hive.advance();
    await hive.deny('1', 'Use cents.');
    await hive.advance();
    assert.match(hive.told('worker', '2'), /must stand[^]*No new file/);
    for (const duty of ['worker', 'reviewer'] as const)
      assert.match(hive.told(duty, '2'), /Use cents[^]*Round the total/);
  });

  it('is not needed for a moved file that the user has edited, whose edit goes along', async () => {
    const hive = await ScriptedTasks.open(
      { a: lines(9) },
      { architect: [delegate('Move')], workers: { 1: [move('a', 'b')] } },
    );
    await hive.start();
    hive.project.save({ a: lines(9, { 5: 'mine' }) });
    await hive.finish();
    await hive.project.flushAll();
    assert.deepEqual([await hive.stages(), hive.project.tree()], [['merged'], { b: lines(9, { 5: 'mine' }) }]);
  });

  it('is not made for a refused key, which fails the run at once and no task', async () => {
    const hive = await ScriptedTasks.open(
      {},
      { workers: { 1: [{ error: { status: 401, message: 'Invalid API key.' } }] } },
    );
    const { status, reason } = await startWorkflow(hive, { name: 'build', prompt: 'Build.' });
    assert.match(reason!, /refused the API key/);
    assert.deepEqual([status, hive.server.requests.length, await hive.stages()], ['failed', 1, ['halted']]);
  });
});

describe('work that a person has approved or amended', () => {
  afterEach(closeProjects);
  const pair = {
    architect: [delegate('A', 'B')],
    workers: { 1: [[write('a', 'A'), write('c', 'C')]], 2: [write('b', 'B')] },
  };

  it('is merged when the other tasks are called off', async () => {
    const hive = await ScriptedTasks.open({}, pair);
    await hive.start();
    await hive.approve('2');
    assert.equal(await hive.workspace.tasks.callOff(hive.session), 1);
    assert.deepEqual([await hive.stages(), await hive.project.changes()], [['called-off', 'merged'], ['added b']]);
  });

  it('comes back with "Before restore", without being done again', async () => {
    const hive = await ScriptedTasks.open({}, pair);
    const start = await hive.workspace.checkpoints.create(hive.session);
    await hive.start();
    await hive.approve('2');
    await hive.workspace.checkpoints.restore(start);
    assert.deepEqual(await hive.workspace.gates.list(), []);
    await hive.workspace.checkpoints.restore((await hive.workspace.checkpoints.list(hive.session)).at(-1)!.id);
    const requests = hive.server.requests.length;
    await hive.advance();
    assert.deepEqual([await hive.stages(), hive.server.requests.length], [['at-gate', 'merged'], requests]);
  });

  it('is not taken for what its report claims, by the reviewer or the architect', async () => {
    const hive = await ScriptedTasks.open({}, pair);
    await hive.start();
    await hive.workspace.review.reject(await hive.worker('1'), { paths: ['c'] }, 'Not needed.');
    await hive.finish();
    for (const told of [hive.told('reviewer', '1'), hive.told('architect')])
      assert.match(told, /rejected[^]*Not needed/);
  });

  it('is known to the tasks that build on it and their reviewers, in a fork whose original is gone', async () => {
    const hive = await ScriptedTasks.open({}, { workers: { 1: [report({ changes: 'First the parser.' })] } });
    await startWorkflow(hive, { name: 'plan', prompt: 'Plan.', gate: 'reviewer' }, { name: 'build', prompt: 'Build.' });
    const fork = await hive.workspace.history.fork(hive.session);
    await hive.workspace.sessions.delete(hive.session);
    hive.server.requests.length = 0;
    assert.equal((await approveAll(hive.workspace, fork, hive.options)).status, 'completed');
    for (const duty of ['worker', 'reviewer'] as const) assert.match(hive.told(duty, '2'), /First the parser/);
  });
});
