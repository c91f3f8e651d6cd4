import assert from 'node:assert/strict';
import { delegate, report, review } from '../../../support/tasks';
import { closeProjects, command, edit, node, read, remove, write } from '../../../support/workspace';
import { failure, ScriptedTasks } from './scripted-tasks';

const architect = [delegate({ goal: 'Add tax', deliverables: 'A tax line' })];

describe('the reviewer', () => {
  afterEach(closeProjects);

  it("sees the task, the report, the diff, and the result of verify on the task's files", async () => {
    const verify = node(`console.log('saw ' + require('fs').readFileSync('a')); process.exit(1)`);
    const job = await ScriptedTasks.open(
      { a: 'net\n' },
      {
        architect: [write('other', 'inherited\n'), ...architect],
        workers: { 1: [edit('a', 'net', 'gross'), report({ decisions: 'Rounded up' })] },
      },
      { verify },
    );
    await job.start();
    const { brief } = job.asked('reviewer')[0]!;
    for (const seen of [/Add tax/, /A tax line/, /Rounded up/, /^-net$/m, /^\+gross$/m, /saw gross/, /fail/i]) {
      assert.match(brief, seen);
      assert.match(await job.card('1'), seen);
    }
    assert.doesNotMatch(brief, /inherited/);
    assert.deepEqual(job.project.tree(), { a: 'net\n' });
  });

  it("reads the worker's files, and can change nothing", async () => {
    const changing = [
      write('a', 'mine'),
      edit('a', 'gross', 'mine'),
      remove('a'),
      command('echo'),
      delegate('X'),
      report(),
    ];
    const job = await ScriptedTasks.open(
      { a: 'net\n' },
      { architect, workers: { 1: [edit('a', 'net', 'gross')] }, reviewers: { 1: [[read('a'), ...changing]] } },
      { allowedCommands: 'all' },
    );
    await job.start();
    const [reading, ...refusals] = job.results('reviewer');
    assert.match(reading!, /gross/);
    for (const [index, { tool }] of changing.entries()) {
      assert.match(refusals[index]!, /^Error/, tool);
      assert.ok(!job.asked('reviewer')[0]!.request.tools.includes(tool), tool);
    }
    await job.finish();
    assert.equal(await job.project.staged('a'), 'gross\n');
  });

  it('cannot be played by the worker', async () => {
    const job = await ScriptedTasks.open({}, { architect, workers: { 1: [review()] } });
    await job.start();
    assert.match(job.results('worker')[0]!, /^Error/);
    assert.equal(job.asked('reviewer').length, 1);
  });

  it('sends requested changes back to the worker, and reviews the result', async () => {
    const job = await ScriptedTasks.open(
      { a: 'net\n' },
      {
        architect,
        workers: { 1: [edit('a', 'net', 'gros'), report(), edit('a', 'gros', 'gross')] },
        reviewers: ({ brief }) => [
          /^\+gross$/m.test(brief) ? review() : review('request_changes', 'Mind the spelling.'),
        ],
      },
    );
    await job.start();
    assert.match(job.told('worker'), /Mind the spelling/);
    assert.equal((await job.task('1')).reviewers.length, 2);
    await job.finish();
    assert.equal(await job.project.staged('a'), 'gross\n');
  });

  it('sends a task back a bounded number of times, and then the person decides', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect, reviewers: () => [review('request_changes', 'Never good enough.')] },
      { tasks: { reviewRounds: 2 } },
    );
    await job.start();
    assert.deepEqual([job.asked('worker').length, await job.stages()], [3, ['at-gate']]);
    assert.match(await job.card('1'), /Never good enough/);
  });

  it('leaves the task to the person if it keeps failing', async () => {
    const job = await ScriptedTasks.open({}, { architect, reviewers: () => [failure] }, { tasks: { restarts: 1 } });
    await job.start();
    assert.deepEqual([job.asked('reviewer').length, await job.stages()], [2, ['at-gate']]);
    assert.match(await job.card('1'), /out of order/);
  });

  it('sees the edits that follow a report in the same reply, if they are made at all', async () => {
    const job = await ScriptedTasks.open({}, { architect, workers: { 1: [[report(), write('late', 'smuggled\n')]] } });
    await job.start();
    await job.finish();
    assert.equal((await job.project.staged('late')) !== undefined, job.told('reviewer').includes('smuggled'));
  });
});
