import assert from 'node:assert/strict';
import path from 'node:path';
import { limits } from '../../../../../src/shared/limits';
import { plan } from '../../../../support/asking';
import { makeFolder, readTree } from '../../../../support/folders';
import { closeProjects, Project, serveModel, write } from '../../../../support/workspace';

describe('update_plan', () => {
  afterEach(closeProjects);
  const first = plan({ 'Write the test': 'in_progress', 'Fix the total': 'pending' });
  const firstSteps = [
    { text: 'Write the test', state: 'in_progress' },
    { text: 'Fix the total', state: 'pending' },
  ];

  it('keeps each version with its call, and the latest with the session, over a restart', async () => {
    const project = await Project.open();
    await project.agent(first, plan({ 'Write the test': 'done', 'Fix the total': 'in_progress' }));
    await project.reopen();

    const rows = (await project.transcript()).flatMap((item) => (item.kind === 'tool' ? [item] : []));
    assert.deepEqual(
      rows.map(({ subject }) => subject),
      ['0 of 2 done', '1 of 2 done'],
    );
    assert.deepEqual(rows[0]!.steps, firstSteps);
    assert.deepEqual((await project.view()).plan, rows[1]!.steps);
  });

  it("understands other agents' words for a state, and keeps a step on one line", async () => {
    const project = await Project.open();
    await project.agent(plan({ 'a\n[x] b': 'todo', c: 'In-Progress', d: 'completed' }));
    assert.deepEqual((await project.view()).plan, [
      { text: 'a [x] b', state: 'pending' },
      { text: 'c', state: 'in_progress' },
      { text: 'd', state: 'done' },
    ]);
  });

  it('refuses an unknown state, a blank step and too many steps, and keeps the plan that it had', async () => {
    const project = await Project.open();
    await project.agent(first);
    const many = Array.from({ length: limits.plan.steps + 1 }, (_, index) => [`Step ${index}`, 'pending'] as const);
    assert.match(await project.refusal(plan({ a: 'maybe' })), /pending.*in_progress.*done/);
    await project.refusal(plan({ ' ': 'pending' }));
    assert.match(await project.refusal(plan(Object.fromEntries(many))), /50/);
    assert.deepEqual((await project.view()).plan, firstSteps);
  });

  it('drops an empty plan at once, and a finished one with the next message', async () => {
    const project = await Project.open();
    await project.agent(first, plan({}));
    assert.equal((await project.view()).plan, undefined);
    await project.agent(plan({ a: 'done' }));
    assert.equal((await project.view()).plan?.length, 1);
    await project.agent();
    assert.equal((await project.view()).plan, undefined);
  });

  it('goes back with a restore, and along with a fork and both kinds of export', async () => {
    const project = await Project.open();
    const { checkpoints, history, sessions, upkeep } = project.workspace;
    await project.agent(first);
    const checkpoint = await checkpoints.create(project.session);
    await project.agent(plan({ Other: 'pending' }));

    await checkpoints.restore(checkpoint);
    const fork = await history.fork(project.session);
    const [archive, readable] = [path.join(makeFolder(), 'archive'), path.join(makeFolder(), 'readable')];
    await upkeep.exportArchive('job', archive);
    await upkeep.exportReadable('job', readable, fork);
    const other = await Project.open();
    await other.workspace.upkeep.importArchive('job', archive);

    assert.deepEqual((await project.view()).plan, firstSteps);
    assert.deepEqual((await sessions.get(fork)).plan, firstSteps);
    assert.deepEqual((await other.workspace.sessions.get(fork)).plan, firstSteps);
    assert.match(JSON.stringify(readTree(readable)), /\[>\] Write the test\\n\[ \] Fix the total/);
  });

  it('is given to the model after summaries that leave it out', async () => {
    const project = await Project.open();
    let step = 0;
    const server = await serveModel(({ tools }) => {
      if (tools.length === 0 || step === 20) return { text: 'Done.' };
      return { text: 'Thinking aloud. '.repeat(200), calls: [step++ === 0 ? first : write(`f${step}`, 'x')] };
    });

    await project.workspace.runs.send(
      project.session,
      { text: 'Go' },
      { model: server.access(), contextTokens: 12_000 },
    );

    assert.ok(server.requests.filter(({ tools }) => tools.length === 0).length >= 2);
    assert.match(server.requests.at(-1)!.messages[0]!.text, /<plan>\n\[>\] Write the test\n\[ \] Fix the total\n/);
  });
});
