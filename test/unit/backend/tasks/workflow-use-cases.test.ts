import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { RunOptions } from '../../../../src/extension/modules/chat/backend';
import type { Node } from '../../../support/folders';
import { agentsScript, approveAll, askerOf, report, type AgentsPlay } from '../../../support/tasks';
import { closeProjects, edit, node, Project, read, serveModel, write } from '../../../support/workspace';

const at = (name: string) => `.greenroom/workflows/${name}`;
const phases = (...each: string[]) =>
  `phases:\n${each.map((keys) => `  - { prompt: 'Do {{goal}}', name: ${keys} }\n`).join('')}`;
const BUILT_IN = ['plan-implement-verify', 'reproduce-fix-verify'];

async function begin(name: string, tree: Record<string, Node>, play: AgentsPlay, more: Partial<RunOptions> = {}) {
  const user = await Project.open(tree);
  const server = await serveModel(agentsScript(play));
  const options = { model: server.access(), ...more };
  const session = (user.session = await user.workspace.workflows.start(name, 'the job'));
  return {
    user,
    server,
    resume: async () => (await user.workspace.runs.resume(session, options)).status,
    finish: async () => (await approveAll(user.workspace, session, options)).status,
    gate: async () => (await user.view()).gate!.id,
    stages: async () => (await user.workspace.tasks.list(session)).map(({ phase, stage }) => `${phase} ${stage}`),
    execution: async () => (await user.workspace.workflows.executions())[0]!,
    briefOf: (task: string) =>
      server.requests.map(askerOf).findLast((asker) => asker.duty === 'worker' && asker.task === task)!.brief,
  };
}

describe("A project's workflows", () => {
  afterEach(closeProjects);

  it('are listed with the built-in ones, which they replace, and without staged ones', async () => {
    const user = await Project.open({
      [at('Plan-Implement-Verify.yml')]: `\uFEFFdescription: Ours\n${phases('a', 'b')}`.replaceAll('\n', '\r\n'),
      [at('wide.json')]: {
        hex: Buffer.from('\uFEFF{"phases": [{"name": "prüfen", "prompt": "p"}]}', 'utf16le').toString('hex'),
      },
      [at('notes.md')]: 'No workflow.',
    });
    await user.agent(write(at('staged.yaml'), phases('a')));
    const [ours, builtIn, ...others] = await user.workspace.workflows.list();
    assert.deepEqual(ours, {
      name: 'Plan-Implement-Verify',
      path: at('Plan-Implement-Verify.yml'),
      description: 'Ours',
      phases: ['a', 'b'],
    });
    assert.deepEqual([builtIn!.path, builtIn!.phases], [undefined, ['reproduce', 'fix', 'verify']]);
    assert.deepEqual(others, [{ name: 'wide', path: at('wide.json'), phases: ['prüfen'] }]);
  });

  it('are each listed with their own problem', async () => {
    const user = await Project.open({
      [at('binary.yaml')]: { hex: '000102030000ff' },
      [at('fine.yaml')]: phases('a'),
      [at('folder.yaml/a')]: '',
      [at('twice.json')]: '{}',
      [at('twice.yaml')]: phases('a'),
      [at('typo.yaml')]: phases('a', 'b, gates: person'),
    });
    const problems = new Map((await user.workspace.workflows.list()).map(({ name, problem }) => [name, problem]));
    assert.deepEqual(
      [...problems.keys()].filter((name) => !problems.get(name)),
      ['fine', ...BUILT_IN],
    );
    assert.match(problems.get('twice')!, /twice\.json: .*twice\.yaml has the same name/);
    assert.match(problems.get('typo')!, /typo\.yaml, line 3: there is no key "gates"/);
  });

  it('come from every root, and from the earlier of two', async () => {
    const tree = {
      [`web/${at('x.yaml')}`]: phases('web'),
      [`api/${at('X.json')}`]: '{',
      [`api/${at('y.yaml')}`]: phases('api'),
    };
    const user = await Project.open(tree, ['web', 'api']);
    assert.deepEqual((await user.workspace.workflows.list()).slice(BUILT_IN.length), [
      { name: 'x', path: `web/${at('x.yaml')}`, phases: ['web'] },
      { name: 'y', path: `api/${at('y.yaml')}`, phases: ['api'] },
    ]);
  });

  it('leave no session behind when the name, the file or the goal is wrong', async () => {
    const { workflows, sessions } = (await Project.open({ [at('bad.yaml')]: 'phases: 1' })).workspace;
    await assert.rejects(workflows.start('plan-implement', 'x'), {
      code: 'not-found',
      message: /nearest is plan-impl/,
    });
    await assert.rejects(workflows.start('bad', 'x'), { code: 'misconfigured', message: /bad\.yaml, line 1/ });
    await assert.rejects(workflows.start(BUILT_IN[0]!, ' \n'), { code: 'invalid', message: /needs a goal/ });
    await assert.rejects(workflows.start(BUILT_IN[0]!, 'x'.repeat(20_001)), { code: 'invalid', message: /in a file/ });
    assert.equal((await sessions.list()).length, 1);
    assert.deepEqual(await workflows.executions(), []);
  });
});

describe('A run of a workflow', () => {
  afterEach(closeProjects);

  it('takes its phases in order and its branches side by side, whatever becomes of the file', async () => {
    const flow = phases('join, depends_on: [left, right]', 'base, depends_on: []', 'left', 'right, depends_on: [base]');
    const run = await begin('W', { [at('w.yaml')]: flow }, { workers: ({ task }) => [write(`${task}.txt`, task)] });
    const { user } = run;
    assert.equal((await user.view()).resumable, true);
    user.save({ [at('w.yaml')]: phases('other') });
    assert.equal(await run.resume(), 'waiting');
    assert.deepEqual(await run.stages(), ['base at-gate', 'left depending', 'right depending', 'join depending']);

    fs.rmSync(user.file('.greenroom'), { recursive: true });
    await user.reopen();
    await user.workspace.gates.approve(await run.gate());
    assert.equal(await run.resume(), 'waiting');
    assert.deepEqual(await run.stages(), ['base merged', 'left at-gate', 'right at-gate', 'join depending']);
    const { status, completedPhases, currentPhases } = await run.execution();
    assert.deepEqual([status, completedPhases, currentPhases], ['open', ['base'], ['left', 'right']]);

    assert.equal(await run.finish(), 'completed');
    const ended = await run.execution();
    assert.deepEqual([ended.workflow, ended.goal, ended.status], ['w', 'the job', 'completed']);
    assert.deepEqual(
      ended.phases.map(({ artifacts }) => artifacts),
      [['1.txt'], ['2.txt'], ['3.txt'], ['4.txt']],
    );
    assert.deepEqual(user.tree(), {});
  });

  it('retries a phase that misses a deliverable, then blocks until it is resumed', async () => {
    const flow = phases('docs, gate: reviewer, deliverables: ["*.txt", "docs/*.md"]', 'next, gate: reviewer');
    const run = await begin(
      'w',
      { [at('w.yaml')]: flow },
      { workers: { 1: [write('a.txt', 'a')], 4: [write('docs/a.md', 'a')] } },
    );
    assert.equal(await run.resume(), 'paused');
    assert.deepEqual(await run.stages(), ['docs unmet', 'next depending', 'docs unmet']);
    assert.equal((await run.execution()).status, 'blocked');
    assert.match((await run.user.view()).reason!, /docs\/\*\.md/);
    assert.deepEqual(await run.user.changes(), []);

    await run.user.reopen();
    assert.equal(await run.resume(), 'completed');
    assert.deepEqual(await run.stages(), ['docs unmet', 'next merged', 'docs unmet', 'docs merged']);
    assert.deepEqual(
      (await run.execution()).phases[0]!.artifacts.filter((path) => path !== 'docs'),
      ['a.txt', 'docs/a.md'],
    );
  });

  it("goes through unattended where the gates are the reviewer's, and flushes nothing", async () => {
    const flow = phases('a, gate: reviewer', 'b, gate: reviewer');
    const run = await begin('w', { [at('w.yaml')]: flow }, { workers: { 2: [write('b.txt', 'b')] } });
    assert.equal(await run.resume(), 'completed');
    for (const { approval } of await run.user.workspace.tasks.list(run.user.session))
      assert.match(approval!.by, /^reviewer/);
    assert.equal(await run.user.staged('b.txt'), 'b');
    assert.equal(fs.existsSync(run.user.file('b.txt')), false);
  });

  it('has a denied phase corrected before the next one starts', async () => {
    const workers = { 1: [write('a.txt', 'red\n')], 3: [read('a.txt'), edit('a.txt', 'red', 'blue')] };
    const run = await begin('w', { [at('w.yaml')]: phases('a', 'b') }, { workers });
    await run.resume();
    await run.user.workspace.gates.deny(await run.gate(), 'Make it blue.');
    assert.equal(await run.resume(), 'waiting');
    assert.deepEqual(await run.stages(), ['a denied', 'b depending', 'a at-gate']);
    assert.match(run.briefOf('3'), /Make it blue\./);
    assert.equal(await run.finish(), 'completed');
    assert.equal(await run.user.staged('a.txt'), 'blue\n');
  });

  it('goes on from its last checkpoint without redoing what was merged by then', async () => {
    let attempts = 0;
    const workers = { 1: [write('a.txt', 'a')], 2: [() => write('b.txt', `attempt ${++attempts}`)] };
    const run = await begin('w', { [at('w.yaml')]: phases('a, gate: reviewer', 'b') }, { workers });
    await run.resume();
    await run.user.workspace.checkpoints.restore((await run.execution()).lastCheckpoint!);
    assert.equal((await run.user.view()).gate, undefined);
    const before = run.server.requests.length;
    assert.equal(await run.finish(), 'completed');
    assert.deepEqual([...new Set(run.server.requests.slice(before).map((each) => askerOf(each).task))], ['2']);
    assert.deepEqual([await run.user.staged('a.txt'), await run.user.staged('b.txt')], ['a', 'attempt 2']);
  });

  it('is listed before older ones, and also when it was called off or forked', async () => {
    const { user, resume, execution } = await begin('w', { [at('w.yaml')]: phases('a, gate: reviewer', 'b') }, {});
    await resume();
    const fork = await user.workspace.history.fork((await execution()).lastCheckpoint!);
    await user.workspace.tasks.callOff(user.session);
    const later = await user.workspace.workflows.start('w', 'another job');
    const executions = await user.workspace.workflows.executions();
    assert.equal(executions[0]!.session, later);
    assert.deepEqual(
      new Map(executions.map(({ session, status }) => [session, status])),
      new Map([
        [later, 'open'],
        [fork, 'open'],
        [user.session, 'called-off'],
      ]),
    );
  });
});

describe('The built-in workflow', () => {
  afterEach(closeProjects);

  it('plan-implement-verify hands on a plan that changes no file, and needs no verify command', async () => {
    const workers = { 1: [report({ changes: 'First add a.txt.' })], 2: [write('src/.a.txt', 'a')] };
    const run = await begin('plan-implement-verify', {}, { workers });
    assert.equal(await run.finish(), 'completed');
    assert.deepEqual(await run.stages(), ['plan merged', 'implement merged', 'verify merged']);
    for (const task of ['2', '3']) assert.match(run.briefOf(task), /: the job.*First add a\.txt\./s);
    await run.user.flushAll();
    assert.equal(fs.readFileSync(run.user.file('src/.a.txt'), 'utf8'), 'a');
  });

  it('reproduce-fix-verify wants a test that fails first, and passes after the fix', async () => {
    const workers = {
      1: [write('expected.txt', 'wrong')],
      4: [read('expected.txt'), write('expected.txt', 'right')],
      2: [read('actual.txt'), write('actual.txt', 'right')],
    };
    const verify = node(
      `process.exit(+(fs.readFileSync('actual.txt', 'utf8') !== fs.readFileSync('expected.txt', 'utf8')))`,
    );
    const run = await begin('reproduce-fix-verify', { 'actual.txt': 'wrong' }, { workers }, { verify });
    assert.equal(await run.finish(), 'completed');
    assert.deepEqual(await run.stages(), ['reproduce unmet', 'fix merged', 'verify merged', 'reproduce merged']);
    assert.equal(await run.user.staged('actual.txt'), 'right');
  });
});
