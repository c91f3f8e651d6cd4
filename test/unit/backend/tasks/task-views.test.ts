import assert from 'node:assert/strict';
import { approveAll, delegate, review } from '../../../support/tasks';
import { closeProjects, command, eventually, write } from '../../../support/workspace';
import { never, taskProject, twoPhases } from './task-project';

describe('lists of tasks', () => {
  afterEach(closeProjects);

  it('follow each task from its gate, its lock or its dependency to its merge', async () => {
    const { project, options, send, tasks, stages } = await taskProject({
      architect: [delegate('One\nin full', 'Two', { goal: 'Three', depends_on: [1], role: 'tester' })],
      workers: { 1: [write('a.txt', 'one\n')], 2: [() => locked(), write('b.txt', 'two\n')] },
    });
    const { workspace, session } = project;
    const locked = () => eventually(async () => (await workspace.tasks.locks(session))[0] && write('a.txt', 'two\n'));
    await send();

    assert.deepEqual(await stages(), [
      '1 in-progress at-gate: waiting for approval',
      '2 in-progress locked-out: waiting for a.txt, which task 1 holds',
      '3 pending depending: waiting for task 1',
    ]);
    const [first, , third] = await tasks();
    assert.deepEqual([first!.title, first!.changed, first!.reviewers.length], ['One', ['a.txt'], 1]);
    assert.deepEqual([third!.owner, third!.dependsOn, third!.worker], ['tester-3', ['1'], undefined]);
    assert.deepEqual(await workspace.tasks.list(first!.reviewers[0]!), await tasks());
    const { locks, gates, lanes } = await workspace.tasks.monitor(session);
    assert.deepEqual(locks, [{ path: 'a.txt', task: '1', owner: 'worker-1', since: locks[0]!.since, waiting: ['2'] }]);
    assert.equal(gates[0]!.id, first!.gate);
    const lasting = lanes.flatMap(({ agent, spans }) => spans.flatMap(({ kind, to }) => (to ? [] : [[agent, kind]])));
    assert.deepEqual(lasting, [
      ['worker-1', 'at-gate'],
      ['worker-2', 'locked-out'],
    ]);

    await workspace.gates.approve(first!.gate!, { comment: 'Good.' });
    assert.equal((await stages())[0], '1 in-progress halted: answered; resume to go on');
    assert.equal((await tasks())[0]!.approval?.comment, 'Good.');

    await approveAll(workspace, session, options);
    const end = await workspace.tasks.monitor(session);
    assert.deepEqual(new Set(end.tasks.map(({ stage }) => stage)), new Set(['merged']));
    assert.deepEqual(end.phases.at(-1), { name: 'phase 2', status: 'completed', tasks: ['3'], artifacts: [] });
    assert.deepEqual(end.phases[0]!.artifacts, ['a.txt', 'b.txt']);
    assert.deepEqual(end.locks, []);
    assert.equal(
      end.usage.inputTokens,
      end.tasks.reduce((sum, { usage }) => sum + usage.inputTokens, end.session.usage.inputTokens),
    );
    for (const { spans } of end.lanes) {
      assert.ok(spans.length > 0);
      spans.forEach(({ from, to }, index) => assert.ok(from < to! && to! <= (spans[index + 1]?.from ?? to!)));
    }
  });

  it('give the locks that a person releases', async () => {
    const { project, send } = await taskProject({
      architect: [delegate('One')],
      workers: { 1: [[write('src/a.txt', 'a'), write('b.txt', 'b')]] },
    });
    const { workspace, session } = project;
    await send();
    const before = await workspace.tasks.locks(session);
    const released = await workspace.tasks.release(session, 'src');
    assert.ok(released.some(({ path }) => path === 'src/a.txt'));
    assert.deepEqual([...released, ...(await workspace.tasks.locks(session))], before);
  });

  it('put the tasks that a worker delegated after its own, and call them off with it', async () => {
    const { project, send, stages, tasks } = await taskProject({
      architect: [delegate({ goal: 'Lead', role: 'architect' }, 'Other')],
      workers: { 1: [delegate('Part')], '1.1': [command('make it', { outside_sandbox: true })] },
    });
    await send();
    assert.deepEqual(await stages(), [
      '1 in-progress delegating: waiting for the tasks that it delegated',
      '1.1 in-progress at-gate: asking to run make it',
      '2 in-progress at-gate: waiting for approval',
    ]);
    assert.equal((await tasks())[1]!.parent, '1');

    await project.workspace.tasks.callOff(project.session);
    assert.deepEqual(
      (await tasks()).map(({ stage, gate }) => [stage, gate]),
      Array(3).fill(['called-off', undefined]),
    );
    const { lanes } = await project.workspace.tasks.monitor(project.session);
    assert.ok(lanes.every(({ spans }) => spans.every(({ to }) => to)));
  });

  it('keep the tasks of a fork whose original, and so whose workers, were deleted', async () => {
    const { project, options, send } = await taskProject({
      architect: [delegate('One')],
      workers: { 1: [write('a.txt', 'one\n')] },
    });
    const { workspace, session } = project;
    await send();
    await approveAll(workspace, session, options);
    const fork = await workspace.history.fork(await workspace.checkpoints.create(session));
    await workspace.sessions.delete(session);

    const { tasks, lanes } = await workspace.tasks.monitor(fork);
    assert.deepEqual([tasks[0]!.stage, tasks[0]!.worker, tasks[0]!.changed], ['merged', undefined, ['a.txt']]);
    assert.equal(lanes.length, 1);
    assert.match(await workspace.tasks.card(fork, '1'), /session has been deleted[^]*Approved by[^]*- a\.txt/);
  });

  it('show a task that a restore took back as pending, without its old worker', async () => {
    const { project, send, stages } = await taskProject({ architect: [delegate('One')] });
    const { workspace, session } = project;
    await send();
    const checkpoint = await workspace.checkpoints.create(session);
    await workspace.gates.deny((await workspace.gates.list())[0]!.id);
    await workspace.checkpoints.restore(checkpoint);
    assert.deepEqual(await stages(), ['1 pending queued: waiting for its turn']);
    assert.equal((await workspace.tasks.monitor(session)).lanes.length, 1);
  });
});

describe('lanes', () => {
  afterEach(closeProjects);

  it('leave out the time for which no process ran', async () => {
    let alive = true;
    const { project, server, options, send, stages } = await taskProject({
      architect: [delegate('One')],
      workers: { 1: [write('a.txt', 'one\n'), () => (alive ? never() : write('b.txt', 'two\n'))] },
    });
    const spans = async () =>
      (await project.workspace.tasks.monitor(project.session)).lanes.flatMap((lane) => lane.spans);
    const sent = send();
    await eventually(() => server.requests.length === 3);
    assert.deepEqual(await stages(), ['1 in-progress working: working']);
    assert.deepEqual(
      (await spans()).filter(({ to }) => !to).map(({ kind }) => kind),
      ['delegating', 'working'],
    );

    await project.reopen();
    await sent;
    alive = false;
    const dead = new Date().toISOString();
    assert.deepEqual(await stages(), ['1 in-progress halted: resume to go on']);
    const before = await spans();
    assert.ok(before.some(({ kind }) => kind === 'delegating'));
    assert.ok(before.every(({ to }) => to! <= dead));

    await eventually(() => new Date().toISOString() > dead);
    await project.workspace.runs.resume(project.session, options);
    assert.deepEqual(
      (await spans()).filter(({ from }) => from <= dead),
      before,
    );
  });

  it('do not stretch a killed run up to the time at which its tasks are called off', async () => {
    const { project, server, send } = await taskProject({ architect: [delegate('One')], workers: { 1: [never] } });
    const lanes = async () => (await project.workspace.tasks.monitor(project.session)).lanes;
    const sent = send();
    await eventually(() => server.requests.length === 2);
    await project.reopen();
    await sent;
    const before = await lanes();
    await project.workspace.tasks.callOff(project.session);
    assert.deepEqual(await lanes(), before);
  });

  it('show a restart, a check and each round of review', async () => {
    let asked = 0;
    const { project, send } = await taskProject({
      architect: [delegate('One')],
      workers: { 1: [() => (asked++ === 0 ? { error: { status: 400, message: 'Not now' } } : write('a.txt', 'a'))] },
      reviewers: { 1: [review('request_changes', 'More.')] },
    });
    await send({ verify: 'exit 0', tasks: { backOffMs: 20, reviewRounds: 1 } });
    const { lanes } = await project.workspace.tasks.monitor(project.session);
    assert.deepEqual(
      lanes.map(({ agent }) => agent),
      ['architect', 'worker-1', 'reviewer-1', 'reviewer-1'],
    );
    assert.deepEqual(
      [...new Set(lanes[1]!.spans.map(({ kind }) => kind))],
      ['working', 'backing-off', 'verifying', 'reviewing', 'at-gate'],
    );
    assert.match(lanes[1]!.restarts[0]!.reason, /Not now/);
  });
});

describe('executions', () => {
  afterEach(closeProjects);

  it('name their current and completed phases and their last checkpoint, until they are called off', async () => {
    const { project, options } = await taskProject({ workers: { 1: [write('plan.md', 'Plan\n')] } }, twoPhases);
    const { workspace } = project;
    const session = await workspace.workflows.start('two', 'Ship it');
    const standing = async () => {
      const { status, currentPhases, completedPhases, lastCheckpoint } = (await workspace.tasks.monitor(session))
        .execution!;
      return [status, currentPhases, completedPhases, lastCheckpoint];
    };
    assert.deepEqual(await standing(), ['open', ['plan'], [], undefined]);

    await workspace.runs.resume(session, options);
    await workspace.gates.approve((await workspace.sessions.get(session)).gate!.id);
    await workspace.runs.resume(session, options);
    const merge = (await workspace.checkpoints.list(session)).find(({ reason }) => reason === 'task')!.id;
    assert.deepEqual(await standing(), ['blocked', ['build'], ['plan'], merge]);

    await workspace.tasks.callOff(session);
    assert.deepEqual(await standing(), ['called-off', [], ['plan'], merge]);
  });
});
