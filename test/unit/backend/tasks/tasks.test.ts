import assert from 'node:assert/strict';
import { delegate, report } from '../../../support/tasks';
import { closeProjects, command, node, read, write, type Call } from '../../../support/workspace';
import { ScriptedTasks } from './scripted-tasks';

describe('a delegated task', () => {
  afterEach(closeProjects);

  it('has a number, an owner, a role, a phase and times, and goes from pending to completed', async () => {
    const hive = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('Build the cart', { goal: 'Test the cart', role: 'tester', depends_on: [1] })],
        workers: { 1: [write('cart', 'code\n')], 2: [write('cart.test', 'test\n')] },
      },
    );
    await hive.start();
    assert.deepEqual(
      (await hive.tasks()).map(({ id, owner, role, phase, status }) => [id, owner, role, phase, status]),
      [
        ['1', 'worker-1', 'worker', 'phase 1', 'in-progress'],
        ['2', 'tester-2', 'tester', 'phase 2', 'pending'],
      ],
    );

    await hive.finish();
    const tasks = await hive.tasks();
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
    const hive = await ScriptedTasks.open(
      {},
      { architect: [write('cart', 'staged by the architect\n'), delegate(task)], workers: { 1: [read('cart')] } },
    );
    await hive.send('My cat is called Biscuit.');
    for (const text of Object.values(task)) assert.ok(hive.asked('worker')[0]!.brief.includes(text), text);
    assert.doesNotMatch(JSON.stringify(hive.asked('worker').at(-1)!.request.body), /Biscuit/);
    assert.match(hive.results('worker')[0]!, /staged by the architect/);
  });

  it('keeps its input and expected output whatever its worker reports', async () => {
    const rewriting: Call = { ...report(), args: { ...(report().args as object), goal: 'Nap', deliverables: 'Nap' } };
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate({ goal: 'Add tax', deliverables: 'A tax line' })], workers: { 1: [rewriting] } },
    );
    await hive.start();
    assert.equal((await hive.task('1')).goal, 'Add tax');
    assert.match(await hive.card('1'), /A tax line/);
    assert.doesNotMatch(await hive.card('1'), /Nap/);
  });

  it('brings its report to its card and to the architect, with the commands that really ran', async () => {
    const fields = { changes: 'Added tax', decisions: 'Rounded up', evidence: 'All green', deviations: 'No VAT' };
    const failing = node('process.exit(37)');
    const hive = await ScriptedTasks.open(
      {},
      {
        architect: [delegate('Add tax')],
        workers: {
          1: [command(failing, { outside_sandbox: true }), command('never', { outside_sandbox: true }), report(fields)],
        },
      },
      { allowedCommands: [failing] },
    );
    await hive.start();
    await hive.deny('1');
    await hive.advance();
    const card = await hive.card('1');
    for (const text of [...Object.values(fields), failing]) assert.ok(card.includes(text), text);
    assert.match(card.replace(failing, ''), /exit\D*37/i);
    assert.doesNotMatch(card, /never/);

    await hive.finish();
    assert.match(hive.results('architect')[0]!, /Added tax/);
  });

  it('is not handed in by a worker that only talks: it is told to report', async () => {
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: { 1: [{ text: 'All done!' }] } },
    );
    await hive.start();
    assert.match(hive.asked('worker').at(-1)!.request.messages.at(-1)!.text, /submit_report/);
    assert.deepEqual(await hive.stages(), ['at-gate']);
  });

  it('fails if its worker never does anything but talk', async () => {
    const talking = () => Array.from({ length: 200 }, () => ({ text: 'All done!' }));
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: talking },
      { tasks: { restarts: 1 } },
    );
    assert.equal((await hive.send()).status, 'completed');
    assert.deepEqual(await hive.stages(), ['failed']);
  });

  it('names its agent on messages, decisions and edits', async () => {
    const decide: Call = {
      tool: 'record_decision',
      args: { title: 'Rounding', choice: 'Up', reasoning: 'The law.', alternatives: [] },
    };
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate('Add tax')], workers: { 1: [decide, write('tax', '1')] } },
    );
    await hive.start();
    await hive.finish();
    await hive.project.flushAll();
    const { sessions, history } = hive.workspace;
    const [brief] = (await sessions.transcript(await hive.worker('1'))).items.filter((item) => item.kind === 'user');
    assert.equal(brief!.agent, 'architect');
    assert.equal((await history.decisions({ kind: 'decision' }))[0]!.by, 'worker-1');
    assert.equal((await history.artifacts('tax'))[0]!.agent, 'worker-1');
  });

  it('is numbered on from those of earlier calls, also when two calls come in one reply', async () => {
    const hive = await ScriptedTasks.open(
      {},
      { architect: [[delegate('A', 'B'), delegate('C', { goal: 'D', depends_on: [1] })]] },
    );
    await hive.start();
    await hive.finish();
    assert.deepEqual(
      (await hive.tasks()).map(({ id, goal, dependsOn, stage }) => [id + goal, dependsOn, stage]),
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
    const hive = await ScriptedTasks.open({}, { architect: [calls] });
    assert.equal((await hive.send()).status, 'completed');
    assert.deepEqual(
      hive.results('architect').map((result) => result.startsWith('Error: ')),
      calls.map(() => true),
    );
    assert.deepEqual(await hive.tasks(), []);
  });
});
