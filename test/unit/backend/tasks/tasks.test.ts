import assert from 'node:assert/strict';
import { delegate, report } from '../../../support/tasks';
import { closeProjects, command, node, read, write, type Call } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

describe('a delegated task', () => {
  afterEach(closeProjects);

  it('has a number, an owner, a role, a phase and times, and goes from pending to completed', async () => {
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('Build the cart', { goal: 'Test the cart', role: 'tester', depends_on: [1] })],
        workers: { 1: [write('cart', 'code\n')], 2: [write('cart.test', 'test\n')] },
      },
    );
    await job.start();
    assert.deepEqual(
      (await job.tasks()).map(({ id, owner, role, phase, status }) => [id, owner, role, phase, status]),
      [
        ['1', 'worker-1', 'worker', 'phase 1', 'in-progress'],
        ['2', 'tester-2', 'tester', 'phase 2', 'pending'],
      ],
    );

    await job.finish();
    const tasks = await job.tasks();
    const times = tasks.flatMap(({ startedAt, endedAt }) => [startedAt!, endedAt!]);
    assert.deepEqual([tasks[1]!.createdAt, ...times].sort(), [tasks[1]!.createdAt, ...times]);
    assert.deepEqual(
      tasks.map(({ status, changed }) => [status, changed]),
      [
        ['completed', ['cart']],
        ['completed', ['cart.test']],
      ],
    );
  });

  it("starts its worker from the task and the architect's staged files, and not from the chat", async () => {
    const task = { goal: 'Add tax', scope: 'Only the cart', deliverables: 'A tax line', evidence: 'A passing run' };
    const job = await ScriptedTasks.open(
      {},
      { architect: [write('cart', 'staged by the architect\n'), delegate(task)], workers: { 1: [read('cart')] } },
    );
    await job.send('My cat is called Biscuit.');
    for (const text of Object.values(task)) assert.ok(job.asked('worker')[0]!.brief.includes(text), text);
    assert.doesNotMatch(JSON.stringify(job.asked('worker').at(-1)!.request.body), /Biscuit/);
    assert.match(job.results('worker')[0]!, /staged by the architect/);
  });

  it('keeps its input and expected output whatever its worker reports', async () => {
    const rewriting: Call = { ...report(), args: { ...(report().args as object), goal: 'Nap', deliverables: 'Nap' } };
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate({ goal: 'Add tax', deliverables: 'A tax line' })], workers: { 1: [rewriting] } },
    );
    await job.start();
    assert.equal((await job.task('1')).goal, 'Add tax');
    assert.match(await job.card('1'), /A tax line/);
    assert.doesNotMatch(await job.card('1'), /Nap/);
  });

  it('brings its report to its card and to the architect, with the commands that really ran', async () => {
    const fields = { changes: 'Added tax', decisions: 'Rounded up', evidence: 'All green', deviations: 'No VAT' };
    const failing = node('process.exit(37)');
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('Add tax')],
        workers: {
          1: [command(failing, { outside_sandbox: true }), command('never', { outside_sandbox: true }), report(fields)],
        },
      },
      { allowedCommands: [failing] },
    );
    await job.start();
    await job.deny('1');
    await job.advance();
    const card = await job.card('1');
    for (const text of [...Object.values(fields), failing]) assert.ok(card.includes(text), text);
    assert.match(card.replace(failing, ''), /exit\D*37/i);
    assert.doesNotMatch(card, /never/);

    await job.finish();
    assert.match(job.results('architect')[0]!, /Added tax/);
  });

  it('is not handed in by a worker that only talks: it is told to report', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: { 1: [{ text: 'All done!' }] } },
    );
    await job.start();
    assert.match(job.asked('worker').at(-1)!.request.messages.at(-1)!.text, /submit_report/);
    assert.deepEqual(await job.stages(), ['at-gate']);
  });

  it('fails if its worker never does anything but talk', async () => {
    const talking = () => Array.from({ length: 200 }, () => ({ text: 'All done!' }));
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: talking },
      { tasks: { restarts: 1 } },
    );
    assert.equal((await job.send()).status, 'completed');
    assert.deepEqual(await job.stages(), ['failed']);
  });

  it('names its agent on messages, decisions and edits', async () => {
    const decide: Call = {
      tool: 'record_decision',
      args: { title: 'Rounding', choice: 'Up', reasoning: 'The law.', alternatives: [] },
    };
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: { 1: [decide, write('tax', '1')] } },
    );
    await job.start();
    await job.finish();
    await job.project.flushAll();
    const { sessions, history } = job.workspace;
    const [brief] = (await sessions.transcript(await job.worker('1'))).items.filter((item) => item.kind === 'user');
    assert.equal(brief!.agent, 'architect');
    assert.equal((await history.decisions({ kind: 'decision' }))[0]!.by, 'worker-1');
    assert.equal((await history.artifacts('tax'))[0]!.agent, 'worker-1');
  });

  it('is numbered on from those of earlier calls, also when two calls come in one reply', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [[delegate('A', 'B'), delegate('C', { goal: 'D', depends_on: [1] })]] },
    );
    await job.start();
    await job.finish();
    assert.deepEqual(
      (await job.tasks()).map(({ id, goal, dependsOn, stage }) => [id + goal, dependsOn, stage]),
      [
        ['1A', [], 'merged'],
        ['2B', [], 'merged'],
        ['3C', [], 'merged'],
        ['4D', ['3'], 'merged'],
      ],
    );
  });

  it('is not created from bad arguments, and the architect is told why', async () => {
    const calls = [
      delegate(),
      delegate(' '),
      delegate({ goal: 'A', depends_on: [1] }),
      delegate({ goal: 'A', depends_on: [2] }, { goal: 'B', depends_on: [1] }),
      delegate({ goal: 'A', depends_on: [7] }),
      delegate({ goal: 'A', depends_on: [0] }),
      delegate({ goal: 'A', corrects: 9 }),
      { tool: 'delegate', args: { tasks: 'A' } },
      report(),
    ];
    const job = await ScriptedTasks.open({}, { architect: [calls] });
    assert.equal((await job.send()).status, 'completed');
    assert.deepEqual(
      job.results('architect').map((result) => result.startsWith('Error: ')),
      calls.map(() => true),
    );
    assert.deepEqual(await job.tasks(), []);
  });
});
