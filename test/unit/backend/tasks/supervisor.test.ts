import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { delegate, report, review, type Move } from '../../../support/tasks';
import { closeProjects, edit, eventually, read, write } from '../../../support/workspace';
import { cue, endless, failure, ScriptedTasks } from './scripted-tasks';

const lead = (goal: string) => ({ goal, role: 'architect' });

describe('the supervisor', () => {
  afterEach(closeProjects);

  it('runs independent tasks side by side, each in its own overlay', async () => {
    const [first, second] = [cue(), cue()];
    const meeting =
      (own: typeof first, other: typeof first, then: Move): Move =>
      () => (own.give(), other.given.then(() => then));
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', 'B')],
        workers: {
          1: [write('a', 'A'), meeting(first, second, read('b'))],
          2: [write('b', 'B'), meeting(second, first, read('a'))],
        },
      },
    );
    await job.start();
    for (const task of ['1', '2']) assert.match(job.results('worker', task)[1]!, /^Error/);
    assert.deepEqual(await job.project.changes(), []);
  });

  for (const workers of [1, 2]) {
    it(`keeps a nested tree to ${workers} at once, reviewers included`, async () => {
      let [busy, most] = [0, 0];
      const counted =
        (move: Move): Move =>
        async () => {
          most = Math.max(most, ++busy);
          await eventually(() => most >= workers);
          await sleep(30);
          busy--;
          return move;
        };
      const job = await ScriptedTasks.open(
        {},
        {
          architect: [delegate(lead('A'), lead('B'), 'C')],
          workers: ({ task }) => [counted(['1', '2'].includes(task) ? delegate('X', 'Y') : report())],
          reviewers: () => [counted(review())],
        },
        { tasks: { workers } },
      );
      await job.start();
      await job.finish();
      assert.equal(most, workers);
      assert.deepEqual(await job.stages(), Array(7).fill('merged'));
    });
  }

  it('bounds the depth, and lets no plain worker delegate', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate(lead('A'), 'B')], workers: () => [delegate(lead('Deeper'))] },
    );
    await job.start();
    await job.finish();
    assert.deepEqual(
      (await job.tasks()).map(({ id }) => id),
      ['1', '1.1', '2'],
    );
    for (const task of ['1.1', '2']) {
      assert.match(job.results('worker', task)[0]!, /^Error/);
      assert.ok(!job.asked('worker', task)[0]!.request.tools.includes('delegate'));
    }
  });

  it('restarts a failed worker from its last step, and waits longer each time', async () => {
    const times: number[] = [];
    const job = await ScriptedTasks.open(
      { a: 'END' },
      {
        architect: [delegate('A')],
        workers: { 1: [edit('a', 'END', 'once END'), () => (times.push(performance.now()) < 4 ? failure : report())] },
      },
      { tasks: { backOffMs: 60 } },
    );
    await job.start();
    await job.finish();
    for (const [index, least] of [55, 115, 235].entries()) assert.ok(times[index + 1]! - times[index]! >= least);
    assert.deepEqual(
      job.asked('worker').map(({ turn }) => turn),
      [0, 1, 1, 1, 1],
    );
    assert.deepEqual([(await job.task('1')).restarts, await job.project.staged('a')], [3, 'once END']);
  });

  it('escalates after the last restart, skips what depends on the task, and lets its siblings carry on', async () => {
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('A', 'B', { goal: 'C', depends_on: [1] }, { goal: 'D', depends_on: [3] })],
        workers: { 1: [write('a', 'A'), failure], 2: [write('b', 'B')] },
      },
      { tasks: { restarts: 2 } },
    );
    await job.start();
    await job.finish();
    assert.deepEqual(await job.stages(), ['failed', 'merged', 'skipped', 'skipped']);
    assert.equal(job.asked('worker', '1').length, 4);
    assert.match(job.results('architect')[0]!, /out of order/);
    assert.deepEqual([await job.project.changes(), await job.locks()], [['added b'], []]);
  });

  it('stops during a back-off', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('A')], workers: { 1: [failure] } },
      { tasks: { backOffMs: 3_600_000 } },
    );
    const run = job.send();
    await eventually(async () => (await job.tasks())[0]?.restarts);
    await job.workspace.runs.stop(job.session);
    assert.equal((await run).status, 'paused');
  });

  describe('with a nested worker and a reviewer in mid-request', () => {
    async function busyJob() {
      let hanging = true;
      const hang = (move: Move) => () => (hanging ? endless : move);
      const job = await ScriptedTasks.open(
        {},
        {
          architect: [delegate(lead('A'), 'B')],
          workers: { 1: [delegate('X')], 1.1: [write('x', 'X'), hang(report())], 2: [write('b', 'B')] },
          reviewers: { 2: [hang(review())] },
        },
      );
      const run = job.send();
      await eventually(() => job.asked('worker', '1.1')[1] && job.asked('reviewer', '2')[0]);
      hanging = false;
      return { job, run };
    }

    async function assertResumesWithoutRedoing(job: ScriptedTasks) {
      await Promise.all(job.server.requests.map(({ closed }) => closed));
      await job.finish();
      const turns = (task: string) => job.asked('worker', task).map(({ turn }) => turn);
      assert.deepEqual(
        [turns('1'), turns('1.1'), turns('2')],
        [
          [0, 1],
          [0, 1, 1],
          [0, 1],
        ],
      );
      assert.deepEqual(await job.project.changes(), ['added b', 'added x']);
      assert.ok((await job.tasks()).every(({ restarts }) => restarts === 0));
    }

    it('stops the whole tree, and resumes it', async () => {
      const { job, run } = await busyJob();
      await job.workspace.runs.stop(job.session);
      assert.equal((await run).status, 'paused');
      await assertResumesWithoutRedoing(job);
    });

    it("stops the whole tree when another window stops a worker's session", async () => {
      const { job, run } = await busyJob();
      await (await job.project.secondWindow()).runs.stop(await job.worker('1.1'));
      assert.equal((await run).status, 'paused');
      await assertResumesWithoutRedoing(job);
    });

    it('brings the whole tree back after the window closes', async () => {
      const { job, run } = await busyJob();
      await job.project.reopen();
      await run;
      assert.equal((await job.project.view()).status, 'interrupted');
      await assertResumesWithoutRedoing(job);
    });

    it("refuses a second run of the tree, also through a worker's session", async () => {
      const { job } = await busyJob();
      const other = await job.project.secondWindow();
      await assert.rejects(other.runs.resume(await job.worker('1.1'), job.options), { code: 'busy' });
    });

    it('calls off every task, and leaves the architect free', async () => {
      const { job, run } = await busyJob();
      assert.equal(await job.workspace.tasks.callOff(job.session), 3);
      await run;
      assert.deepEqual(await job.stages(), ['called-off', 'called-off', 'called-off']);
      assert.equal((await job.send('Never mind.')).status, 'completed');
      assert.deepEqual([await job.locks(), await job.project.changes()], [[], []]);
    });
  });

  describe('under a budget', () => {
    const costly = (path: string): Move => ({
      calls: [write(path, 'x')],
      usage: { inputTokens: 9e4, outputTokens: 1e4 },
    });
    const play = {
      architect: [delegate('A', 'B')],
      workers: ({ task }: { task: string }) => [1, 2, 3, 4].map((step) => costly(`${task}-${step}`)),
    };

    it("counts every agent's steps", async () => {
      const job = await ScriptedTasks.open({}, play);
      const { status, reason } = await job.send('Go.', { budget: { steps: 4 } });
      assert.deepEqual([status, job.server.requests.length], ['paused', 4]);
      assert.match(reason!, /4 steps/);
      await job.finish();
      assert.equal((await job.project.changes()).length, 8);
    });

    it("counts every agent's tokens", async () => {
      const job = await ScriptedTasks.open({}, play, { tasks: { workers: 1 }, contextTokens: 1e6 });
      const { status, reason } = await job.send('Go.', { budget: { tokens: 550_000 } });
      assert.equal(status, 'paused');
      assert.match(reason!, /tokens/);
      assert.equal(job.asked('worker').filter(({ turn }) => turn < 4).length, 6);
    });

    it('ends every request when the time is up', async () => {
      const job = await ScriptedTasks.open({}, { ...play, workers: () => [endless] });
      await job.send('Go.', { budget: { steps: 1 } });
      const options = { ...job.options, budget: { minutes: 0.005 } };
      const { status, reason } = await job.workspace.runs.resume(job.session, options);
      assert.equal(status, 'paused');
      assert.match(reason!, /minutes/);
      await Promise.all(job.server.requests.map(({ closed }) => closed));
    });
  });
});
