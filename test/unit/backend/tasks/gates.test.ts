import assert from 'node:assert/strict';
import { delegate, report } from '../../../support/tasks';
import { closeProjects, command, edit, eventually, lines, node, read, write } from '../../../support/workspace';
import { cue, endless, ScriptedTasks } from './scripted-tasks';

const single = { architect: [delegate('A')], workers: { 1: [[write('a', 'A\n'), write('b', 'B\n')]] } };

describe("a task's gate", () => {
  afterEach(closeProjects);

  it('keeps the task from being completed, merged or built upon until a person approves', async () => {
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', { goal: 'B', depends_on: [1] })],
        workers: { 1: [write('a', 'built')], 2: [read('a')] },
      },
    );
    await job.start();
    assert.deepEqual(await job.stages(), ['at-gate', 'depending']);
    assert.deepEqual([await job.project.changes(), job.asked('worker', '2')], [[], []]);

    const before = new Date().toISOString();
    await job.approve('1', 'Keep it small.');
    await job.advance();
    assert.match(job.results('worker', '2')[0]!, /built/);
    await job.project.reopen();
    const { approved, by, at, comment, hash } = (await job.task('1')).approval!;
    assert.deepEqual([approved, comment, by !== '', at >= before], [true, 'Keep it small.', true, true]);
    assert.match(hash, /^[0-9a-f]{64}$/);
    await job.finish();
    assert.match(job.told('architect'), /Keep it small/);
  });

  it('blocks across restarts and resumes, and costs no request', async () => {
    const job = await ScriptedTasks.open({}, single);
    await job.start();
    const [gates, requests] = [await job.workspace.gates.list(), job.server.requests.length];
    assert.deepEqual(
      gates.map(({ kind, session, task }) => [kind, session, task?.id]),
      [['task', job.session, '1']],
    );
    await job.project.reopen();
    await job.advance();
    await job.advance();
    assert.deepEqual([await job.workspace.gates.list(), job.server.requests.length], [gates, requests]);
  });

  it('is not passed by allowing every command, and takes one answer only', async () => {
    const job = await ScriptedTasks.open({}, single, { allowedCommands: 'all' });
    await job.start();
    const gate = await job.gate('1');
    await job.workspace.gates.approve(gate, { always: true });
    await assert.rejects(job.workspace.gates.deny(gate), { code: 'stale' });
    assert.deepEqual(await job.workspace.gates.allowed(), []);
  });

  it('has the architect define a corrective task after a denial, which starts from the denied work', async () => {
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', { goal: 'B', depends_on: [1] }), delegate({ goal: 'A, in lower case', corrects: 1 })],
        workers: { ...single.workers, 3: [edit('a', 'A', 'a')] },
      },
    );
    await job.start();
    await job.deny('1', 'Too loud.');
    await job.advance();
    assert.match(job.results('architect')[0]!, /Too loud/);
    assert.match(job.told('worker', '3'), /Too loud/);
    assert.deepEqual([await job.stages(), await job.project.changes()], [['denied', 'skipped', 'at-gate'], []]);
    assert.deepEqual(await job.locks(), ['3 a', '3 b']);
    assert.match(job.asked('reviewer', '3')[0]!.brief, /^\+B$/m);

    await job.finish();
    assert.deepEqual([await job.project.staged('a'), await job.project.staged('b')], ['a\n', 'B\n']);
  });

  it("is void once the person edits the task's files, and a new one opens after a new review", async () => {
    const job = await ScriptedTasks.open({}, single);
    await job.start();
    const [gate, worker, { review, gates }] = [await job.gate('1'), await job.worker('1'), job.workspace];
    await review.edit(worker, 'a', 'mine\n', (await review.read(worker, 'a', 'staged'))!.revision);
    await assert.rejects(gates.approve(gate), { code: 'stale' });
    await job.advance();
    assert.match(job.told('reviewer'), /^\+mine$/m);
    await job.finish();
    assert.equal(await job.project.staged('a'), 'mine\n');
  });

  it('voids an approval that was given before the change', async () => {
    const job = await ScriptedTasks.open({}, single);
    await job.start();
    const [worker, { review }] = [await job.worker('1'), job.workspace];
    await job.approve('1');
    await review.reject(worker, { hunks: [(await review.get(worker)).files[0]!.hunks[0]!.id] });
    await job.advance();
    assert.deepEqual([await job.stages(), await job.project.changes()], [['at-gate'], []]);
    await job.finish();
    assert.deepEqual(await job.project.changes(), ['added b']);
  });

  it('is not void because the person looked, or saved another part of the file', async () => {
    const job = await ScriptedTasks.open({ a: lines(9) }, { ...single, workers: { 1: [edit('a', 'line 1', 'one')] } });
    await job.start();
    const gate = await job.gate('1');
    job.project.save({ a: lines(9, { 9: 'mine' }) });
    await job.card('1');
    await job.workspace.review.get(await job.worker('1'));
    await job.workspace.gates.approve(gate);
    assert.equal((await job.resume()).status, 'completed');
  });

  it('takes an answer from a second window at once while other tasks run', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('A', 'B', { goal: 'C', depends_on: [1] })], workers: { ...single.workers, 2: [endless] } },
    );
    void job.send();
    const other = await job.project.secondWindow();
    const gate = await eventually(async () => (await other.sessions.get(job.session)).gate);
    await other.gates.approve(gate.id);
    await job.reaches('3', 'at-gate');
    assert.deepEqual([(await job.stages())[0], (await job.project.view()).status], ['merged', 'running']);
  });

  it("lets a worker's command wait for the person while its siblings carry on", async () => {
    const [line, ended] = [node(`console.log('it ' + 'ran')`), cue()];
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', 'B')],
        workers: { 1: [command(line, { outside_sandbox: true })], 2: [() => ended.given.then(() => report())] },
      },
    );
    const run = job.send();
    const gate = await eventually(async () => (await job.workspace.gates.list())[0]);
    assert.deepEqual([gate.kind, gate.subject, gate.session, gate.task?.id], ['command', line, job.session, '1']);
    await job.workspace.gates.approve(gate.id);
    await eventually(() => job.asked('reviewer', '1')[0]);
    assert.match(job.results('worker', '1')[0]!, /it ran/);
    ended.give();
    assert.equal((await run).status, 'waiting');
  });

  it("cannot be got round through an agent's session", async () => {
    const job = await ScriptedTasks.open({}, single);
    await job.start();
    const { review, flushes, runs, checkpoints, history, sessions } = job.workspace;
    const { worker, reviewers } = await job.task('1');
    for (const session of [worker!, ...reviewers]) {
      const attempts = [
        () => review.accept(session, { all: true }),
        () => flushes.flush(session),
        () => flushes.flush(session, { all: true }),
        () => flushes.undo(session),
        () => flushes.verify(session, 'echo'),
        () => runs.send(session, { text: 'Hello.' }, job.options),
        () => checkpoints.create(session),
        () => history.fork(session),
        () => sessions.delete(session),
        ...(await checkpoints.list(session)).map(
          ({ id }) =>
            () =>
              checkpoints.restore(id),
        ),
      ];
      for (const attempt of attempts) await assert.rejects(attempt, { code: 'refused' }, String(attempt));
    }
    assert.deepEqual([job.project.tree(), await job.stages()], [{}, ['at-gate']]);
  });

  it("refuses an edit that could never be merged: of a reviewer's files, or of an ended task's", async () => {
    const job = await ScriptedTasks.open({}, single);
    await job.start();
    const { review } = job.workspace;
    const { worker, reviewers } = await job.task('1');
    const editIn = async (session: string) =>
      review.edit(session, 'a', 'mine\n', (await review.read(session, 'a', 'staged'))!.revision);
    await assert.rejects(editIn(reviewers[0]!), { code: 'refused' });
    await job.finish();
    await assert.rejects(editIn(worker!), { code: 'refused' });
    await assert.rejects(review.reject(worker!, { all: true }), { code: 'refused' });
  });
});
