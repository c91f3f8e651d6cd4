import assert from 'node:assert/strict';
import { delegate, report } from '../../../support/tasks';
import { closeProjects, command, edit, eventually, lines, node, read, write } from '../../../support/workspace';
import { cue, endless, ScriptedTasks } from './scripted-tasks';

const single = { architect: [delegate('A')], workers: { 1: [[write('a', 'A\n'), write('b', 'B\n')]] } };

describe("a task's gate", () => {
  afterEach(closeProjects);

  it('keeps the task from being completed, merged or built upon until a person approves', async () => {
    const hive = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', { goal: 'B', depends_on: [1] })],
        workers: { 1: [write('a', 'built')], 2: [read('a')] },
      },
    );
    await hive.start();
    assert.deepEqual(await hive.stages(), ['at-gate', 'depending']);
    assert.deepEqual([await hive.project.changes(), hive.asked('worker', '2')], [[], []]);

    const before = new Date().toISOString();
    await hive.approve('1', 'Keep it small.');
    await hive.advance();
    assert.match(hive.results('worker', '2')[0]!, /built/);
    await hive.project.reopen();
    const { approved, by, at, comment, hash } = (await hive.task('1')).approval!;
    assert.deepEqual([approved, comment, by !== '', at >= before], [true, 'Keep it small.', true, true]);
    assert.match(hash, /^[0-9a-f]{64}$/);
    await hive.finish();
    assert.match(hive.told('architect'), /Keep it small/);
  });

  it('blocks across restarts and resumes, and costs no request', async () => {
    const hive = await ScriptedTasks.open({}, single);
    await hive.start();
    const [gates, requests] = [await hive.workspace.gates.list(), hive.server.requests.length];
    assert.deepEqual(
      gates.map(({ kind, session, task }) => [kind, session, task?.id]),
      [['task', hive.session, '1']],
    );
    await hive.project.reopen();
    await hive.advance();
    await hive.advance();
    assert.deepEqual([await hive.workspace.gates.list(), hive.server.requests.length], [gates, requests]);
  });

  it('is not passed by allowing every command, and takes one answer only', async () => {
    const hive = await ScriptedTasks.open({}, single, { allowedCommands: 'all' });
    await hive.start();
    const gate = await hive.gate('1');
    await hive.workspace.gates.approve(gate, { always: true });
    await assert.rejects(hive.workspace.gates.deny(gate), { code: 'stale' });
    assert.deepEqual(await hive.workspace.gates.allowed(), []);
  });

  it('has the architect define a corrective task after a denial, which starts from the denied work', async () => {
    const hive = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', { goal: 'B', depends_on: [1] }), delegate({ goal: 'A, in lower case', corrects: 1 })],
        workers: { ...single.workers, 3: [edit('a', 'A', 'a')] },
      },
    );
    await hive.start();
    await hive.deny('1', 'Too loud.');
    await hive.advance();
    assert.match(hive.results('architect')[0]!, /Too loud/);
    assert.match(hive.told('worker', '3'), /Too loud/);
    assert.deepEqual([await hive.stages(), await hive.project.changes()], [['denied', 'skipped', 'at-gate'], []]);
    assert.deepEqual(await hive.locks(), ['3 a', '3 b']);
    assert.match(hive.asked('reviewer', '3')[0]!.brief, /^\+B$/m);

    await hive.finish();
    assert.deepEqual([await hive.project.staged('a'), await hive.project.staged('b')], ['a\n', 'B\n']);
  });

  it("is void once the person edits the task's files, and a new one opens after a new review", async () => {
    const hive = await ScriptedTasks.open({}, single);
    await hive.start();
    const [gate, worker, { review, gates }] = [await hive.gate('1'), await hive.worker('1'), hive.workspace];
    await review.edit(worker, 'a', 'mine\n', (await review.read(worker, 'a', 'staged'))!.revision);
    await assert.rejects(gates.approve(gate), { code: 'stale' });
    await hive.advance();
    assert.match(hive.told('reviewer'), /^\+mine$/m);
    await hive.finish();
    assert.equal(await hive.project.staged('a'), 'mine\n');
  });

  it('voids an approval that was given before the change', async () => {
    const hive = await ScriptedTasks.open({}, single);
    await hive.start();
    const [worker, { review }] = [await hive.worker('1'), hive.workspace];
    await hive.approve('1');
    await review.reject(worker, { hunks: [(await review.get(worker)).files[0]!.hunks[0]!.id] });
    await hive.advance();
    assert.deepEqual([await hive.stages(), await hive.project.changes()], [['at-gate'], []]);
    await hive.finish();
    assert.deepEqual(await hive.project.changes(), ['added b']);
  });

  it('is not void because the person looked, or saved another part of the file', async () => {
    const hive = await ScriptedTasks.open({ a: lines(9) }, { ...single, workers: { 1: [edit('a', 'line 1', 'one')] } });
    await hive.start();
    const gate = await hive.gate('1');
    hive.project.save({ a: lines(9, { 9: 'mine' }) });
    await hive.card('1');
    await hive.workspace.review.get(await hive.worker('1'));
    await hive.workspace.gates.approve(gate);
    assert.equal((await hive.resume()).status, 'completed');
  });

  it('takes an answer from a second window at once while other tasks run', async () => {
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate('A', 'B', { goal: 'C', depends_on: [1] })], workers: { ...single.workers, 2: [endless] } },
    );
    void hive.send();
    const other = await hive.project.secondWindow();
    const gate = await eventually(async () => (await other.sessions.get(hive.session)).gate);
    await other.gates.approve(gate.id);
    await hive.reaches('3', 'at-gate');
    assert.deepEqual([(await hive.stages())[0], (await hive.project.view()).status], ['merged', 'running']);
  });

  it("lets a worker's command wait for the person while its siblings carry on", async () => {
    const [line, ended] = [node(`console.log('it ' + 'ran')`), cue()];
    const hive = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', 'B')],
        workers: { 1: [command(line, { outside_sandbox: true })], 2: [() => ended.given.then(() => report())] },
      },
    );
    const run = hive.send();
    const gate = await eventually(async () => (await hive.workspace.gates.list())[0]);
    assert.deepEqual([gate.kind, gate.subject, gate.session, gate.task?.id], ['command', line, hive.session, '1']);
    await hive.workspace.gates.approve(gate.id);
    await eventually(() => hive.asked('reviewer', '1')[0]);
    assert.match(hive.results('worker', '1')[0]!, /it ran/);
    ended.give();
    assert.equal((await run).status, 'waiting');
  });

  it("cannot be got round through an agent's session", async () => {
    const hive = await ScriptedTasks.open({}, single);
    await hive.start();
    const { review, flushes, runs, checkpoints, history, sessions } = hive.workspace;
    const { worker, reviewers } = await hive.task('1');
    for (const session of [worker!, ...reviewers]) {
      const attempts = [
        () => review.accept(session, { all: true }),
        () => flushes.flush(session),
        () => flushes.flush(session, { all: true }),
        () => flushes.undo(session),
        () => flushes.verify(session, 'echo'),
        () => runs.send(session, { text: 'Hello.' }, hive.options),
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
    assert.deepEqual([hive.project.tree(), await hive.stages()], [{}, ['at-gate']]);
  });

  it("refuses an edit that could never be merged: of a reviewer's files, or of an ended task's", async () => {
    const hive = await ScriptedTasks.open({}, single);
    await hive.start();
    const { review } = hive.workspace;
    const { worker, reviewers } = await hive.task('1');
    const editIn = async (session: string) =>
      review.edit(session, 'a', 'mine\n', (await review.read(session, 'a', 'staged'))!.revision);
    await assert.rejects(editIn(reviewers[0]!), { code: 'refused' });
    await hive.finish();
    await assert.rejects(editIn(worker!), { code: 'refused' });
    await assert.rejects(review.reject(worker!, { all: true }), { code: 'refused' });
  });
});
