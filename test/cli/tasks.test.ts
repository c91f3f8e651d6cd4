import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskView } from '../../src/extension/modules/chat/backend';
import { agentsScript, askerOf, delegate, report, type AgentsPlay } from '../support/tasks';
import { call, cleanUp, lines, never, Project } from './project';

type Gate = { id: string; task: string };

describe('the CLI, on tasks', () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  const play = (job: AgentsPlay) => project.model(agentsScript(job));
  const text = async (args: string[], code = 0) => (await project.run(args, code)).stdout;
  const tasks = (): Promise<TaskView[]> => project.json(['tasks']);
  const stages = async () => (await tasks()).map(({ stage }) => stage);
  const gateOf = async (task: string) => (await tasks()).find(({ id }) => id === task)!.gate!;
  const twoFiles = {
    architect: [delegate('Write b', 'Write c')],
    workers: { 1: [call.write('b.txt', 'bee\n')], 2: [call.write('c.txt', 'sea\n')] },
  };

  it('lists every open gate, and stages only the approved task', async () => {
    const { server, options } = await play(twoFiles);
    const { stdout, stderr } = await project.run(['run', 'Go', ...options, '--json'], 3);
    const { status, gates } = JSON.parse(stdout) as { status: string; gates: Gate[] };
    assert.deepEqual([status, gates.map(({ task }) => task)], ['waiting', ['1', '2']]);
    assert.deepEqual(await project.json(['gates']), gates);
    const [first, second] = gates as [Gate, Gate];
    for (const shown of [stderr, await text(['status']), await text(['gates'])]) {
      assert.match(shown, RegExp(`worker-1.*gate ${first.id}[^]*worker-2.*gate ${second.id}[^]*tasks 1[^]* diff`));
    }
    assert.match(await text(['tasks', '1']), /Write b[^]*As asked\.[^]*Looks right\.[^]*\+bee/);
    assert.equal((await project.json(['tasks', '9'], 1)).error.code, 'not-found');

    await project.run(['approve', first.id, '--always'], 2);
    assert.match(await text(['approve', first.id]), /gates[^]*resume/);
    await project.run(['deny', second.id, '--comment', 'Not the sea']);
    assert.match(await text(['resume']), /Task 1 was approved[^]*Done\.\n/);
    assert.match(await text(['show']), /✗ delegate 2 tasks: not every task/);
    assert.deepEqual(await stages(), ['merged', 'denied']);
    assert.match(server.requests.at(-1)!.messages.at(-1)!.text, /Not the sea/);
    assert.deepEqual(await project.staged(), ['b.txt']);
    assert.deepEqual(project.tree(), { 'a.txt': lines });
  });

  it("shows a task's card before asking on a terminal, and does not ask twice about what was put off", async () => {
    const { options } = await play({ ...twoFiles, architect: [delegate('Write b', 'Write c', 'Think')] });
    const running = project.start(['run', 'Go', ...options], { terminal: true, env: { NO_COLOR: '1' } });
    await running.answer('Approve it?', 'y');
    await running.answer('Approve it?', 'n', 2);
    await running.answer('What should change?', 'Not the sea');
    await running.answer('Approve it?', '', 3);
    const { code, stderr } = await running.ended;
    assert.equal(code, 3);
    assert.match(stderr, /\+bee[^]*Approve it\?[^]*\+sea[^]*Approve it\?/);
    assert.deepEqual(await stages(), ['merged', 'denied', 'at-gate']);
    assert.equal((await tasks())[1]?.approval?.comment, 'Not the sea');
  });

  it("keeps what workers say out of the progress, and shows it and the task's own changes under their sessions", async () => {
    const { options } = await play({
      architect: [call.write('plan.txt', 'plan\n'), delegate('Write b')],
      workers: { 1: [{ text: 'Muttering.', calls: [call.write('b.txt', 'bee\n')] }] },
    });
    const progress = await text(['run', 'Go', ...options], 3);
    assert.match(
      progress,
      /plan\.txt\n.*delegate.*\nworker-1 started task 1[^]*task 1 \(worker-1\) waiting for approval/,
    );
    assert.doesNotMatch(progress, /Muttering|delegate[^]*delegate/);
    const worker = ['--session', (await tasks())[0]!.worker!];
    assert.match(await text(['show', ...worker]), /worker-1, on task 1[^]*From architect[^]*Muttering/);
    assert.deepEqual(await project.staged(...worker), ['b.txt']);
    for (const command of ['diff', 'status']) assert.doesNotMatch(await text([command, ...worker]), /plan\.txt|flush/);
    await project.run(['flush', '--all', ...worker], 1);
    await project.run(['approve', await gateOf('1')]);
    assert.equal((await project.json(['resume', ...worker])).session, (await project.json(['sessions']))[0].id);
  });

  it('says so when a task is given up on, while the run goes on', async () => {
    const idle = Array(4).fill({ text: 'Hm.' });
    const { options } = await play({ architect: [delegate('Write b')], workers: { 1: idle } });
    const { stdout, stderr } = await project.run(['run', 'Go', ...options]);
    assert.match(stderr, /^Task 1 was given up on\. It stopped without calling submit_report\.\n$/);
    assert.match(stdout, /Done\./);
  });

  it('shows a card without its markup on a terminal, and fits lanes and next steps to a narrow one', async () => {
    const work = [call.write('b.txt', '**bee**\\n\n'), report({ changes: '1. Renamed `a_b` to **c**' })];
    const { options } = await play({ architect: [delegate('Write b')], workers: { 1: work } });
    await project.run(['run', 'Go', ...options], 3);
    const narrow = { terminal: true, columns: 50, env: { NO_COLOR: '1' } };
    const card = (await project.run(['tasks', '1'], 0, narrow)).stdout;
    for (const line of ['- Owner: worker-1', '> 1. Renamed `a_b` to **c**', '+**bee**\\n']) {
      assert.ok(card.split('\n').includes(line), card);
    }
    const status = (await project.run(['status'], 0, narrow)).stdout.split('\n');
    const fitted = status.filter((line) => /tokens|greenroom/.test(line));
    assert.deepEqual([fitted.length, fitted.filter(({ length }) => length > 50)], [10, []]);
  });

  it("says whose command waits, and checks each task with the user's command", async () => {
    const { options } = await play({
      architect: [delegate('Greet')],
      workers: { 1: [call.command('echo hi', { outside_sandbox: true }), call.write('b.txt', 'bee\n')] },
    });
    assert.match(await text(['run', 'Go', ...options], 3), /worker-1 is waiting to run this command.*\n {2}echo hi/);
    await project.run(['approve', await gateOf('1')]);
    await project.run(['resume', '--verify', 'node -p 6*7'], 3);
    assert.match(await text(['tasks', '1']), /echo hi[^]*node -p 6\*7[^]*42/);
  });

  it('shows locks and lanes, releases a lock, and calls tasks off', async () => {
    const write = (content: string) => [call.write('b.txt', content)];
    const { options } = await play({ ...twoFiles, workers: { 1: write('one\n'), 2: write('two\n') } });
    await project.run(['run', 'Go', ...options, '--max-workers', '1'], 3);
    assert.deepEqual(await stages(), ['at-gate', 'locked-out']);
    assert.match(await text(['status']), /tokens\n {2}architect[^]*worker-1 .*█[^]*b\.txt +task 1.*wanted by task 2/);
    assert.equal((await project.json(['status'])).monitor.locks[0].path, 'b.txt');
    assert.equal((await project.json(['locks', '--release', 'b.txt']))[0].task, '1');
    assert.deepEqual(await project.json(['locks']), []);

    await project.run(['tasks', '1', '--call-off'], 2);
    assert.equal((await project.json(['tasks', '--call-off'])).calledOff, 2);
    assert.deepEqual([await stages(), await project.json(['gates'])], [['called-off', 'called-off'], []]);
  });

  it('names the agent and the task in the history', async () => {
    const work = [call.write('b.txt', 'bee\n'), report({ decisions: 'Chose honeycomb.' })];
    const { options } = await play({ architect: [delegate('Write b')], workers: { 1: work } });
    await project.run(['run', 'Go', ...options], 3);
    await project.run(['approve', await gateOf('1')]);
    await project.run(['resume']);
    await project.run(['flush', '--all']);
    assert.match(await text(['search', 'honeycomb']), /report.*worker-1/);
    assert.match(await text(['decisions']), /by worker-1[^]*honeycomb/);
    for (const args of [['artifacts'], ['why', 'b.txt:1']]) assert.match(await text(args), /worker-1.*task 1/);
  });

  it('pauses the whole tree on Ctrl+C, and after kill -9 redoes nothing that was finished', async () => {
    let isStuck = true;
    const { server, options } = await play({
      architect: [delegate('Write b', 'Write c')],
      workers: { ...twoFiles.workers, 2: [...twoFiles.workers[2], () => (isStuck ? { hold: never } : report())] },
    });
    const asked = (task: string) => server.requests.map(askerOf).filter((asker) => asker.task === task);
    const stuck = async (times: number) => {
      while (asked('2').filter(({ turn }) => turn === 1).length < times) await sleep(20);
    };
    const first = await project.spawn(['run', 'Go', ...options]);
    await first.printed('(gate ');
    await project.run(['approve', await gateOf('1')]);
    await Promise.all([first.printed('Task 1 was approved'), stuck(1)]);
    first.child.kill('SIGKILL');
    await first.ended;
    assert.equal((await project.json(['status'])).status, 'interrupted');
    assert.deepEqual(await stages(), ['merged', 'halted']);

    const second = await project.spawn(['resume', '--json']);
    await stuck(2);
    second.child.kill('SIGINT');
    const { code, stdout } = await second.ended;
    // Windows has no signals to send: there, `kill` ends the process outright.
    if (process.platform !== 'win32') assert.deepEqual([code, JSON.parse(stdout).status], [3, 'paused']);

    isStuck = false;
    await project.run(['approve', (await project.json(['resume'], 3)).gates[0].id]);
    await project.run(['resume']);
    const turns = (task: string) => asked(task).map(({ duty, turn }) => `${duty} ${turn}`);
    assert.deepEqual(turns('1'), ['worker 0', 'worker 1', 'reviewer 0']);
    assert.deepEqual(turns('2'), ['worker 0', 'worker 1', 'worker 1', 'worker 1', 'reviewer 0']);
    assert.deepEqual(await project.staged(), ['b.txt', 'c.txt']);
  });
});
