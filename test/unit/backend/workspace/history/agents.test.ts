import assert from 'node:assert/strict';
import { delegate, report, review } from '../../../../support/tasks';
import { closeProjects, edit, read, write } from '../../../../support/workspace';
import { byHand } from '../../storage/sqlite/outsider';
import { ScriptedTasks } from '../../tasks/scripted-tasks';

const decide = {
  tool: 'record_decision',
  args: { title: 'Name', choice: 'lighthouse', reasoning: 'Short.', alternatives: [] },
};

/** Task 1 is denied and corrected by task 2, whose changes are flushed with one of the architect's own. */
async function corrected() {
  const job = await ScriptedTasks.open(
    {},
    {
      architect: [
        delegate('Write the list'),
        delegate({ goal: 'Fix the list', corrects: 1 }),
        write('own.txt', 'own\n'),
      ],
      workers: {
        1: [[write('list.txt', 'kept\nwrong\n'), decide], report({ decisions: 'Plain text, for the wombat.' })],
        2: [read('list.txt'), edit('list.txt', 'wrong', 'right')],
      },
      reviewers: { 2: [review('approve', 'Fit for a quokka.')] },
    },
  );
  await job.start();
  await job.deny('1', 'The second line is off.');
  await job.advance();
  await job.approve('2', 'Better.');
  await job.finish();
  await job.project.flushAll();
  return job;
}

describe('the history of a session with agents', () => {
  afterEach(closeProjects);

  it('names the agent of every decision, search hit, line and version', async () => {
    const job = await corrected();
    const { history, sessions } = job.workspace;
    const { title } = await job.project.view();

    const decisions = await history.decisions({ session: job.session });
    assert.deepEqual(
      decisions.map((each) => [each.kind, each.agent, each.kind === 'decision' ? each.choice : each.comment]),
      [
        ['approval', 'worker-2', 'Better.'],
        ['denial', 'worker-1', 'The second line is off.'],
        ['decision', 'worker-1', 'Plain text, for the wombat.'],
        ['decision', 'worker-1', 'lighthouse'],
      ],
    );
    assert.equal(decisions.at(-1)!.by, 'worker-1');
    assert.deepEqual(await history.decisions(), decisions);

    const [hit] = (await history.search('wombat')).filter(({ kind }) => kind === 'report');
    assert.deepEqual([hit.agent, hit.session, hit.title], ['worker-1', await job.worker('1'), title]);
    assert.notDeepEqual((await sessions.transcript(hit.session, { before: hit.place })).items, []);
    const reviews = (await history.search('quokka')).filter(({ kind }) => kind === 'review');
    assert.deepEqual(
      reviews.map(({ agent }) => agent),
      ['reviewer-2'],
    );

    const origins = [
      await history.why('list.txt', 1),
      await history.why('list.txt', 2),
      await history.why('own.txt', 1),
    ];
    assert.deepEqual(
      origins.map((each) => each.author === 'agent' && [each.agent, each.task?.id, each.session, each.prompt]),
      [
        ['worker-1', '1', await job.worker('1'), 'Split the job.'],
        ['worker-2', '2', await job.worker('2'), 'Split the job.'],
        [undefined, undefined, job.session, 'Split the job.'],
      ],
    );
    assert.ok(origins[0].author === 'agent' && origins[0].decisions.some(({ subject }) => subject === 'Name'));
    assert.deepEqual(
      (await history.artifacts()).map(({ path, agent, task }) => [path, agent, task]),
      [
        ['list.txt', 'worker-2', { id: '2', phase: 'phase 1', title: 'Fix the list' }],
        ['own.txt', 'agent', undefined],
      ],
    );

    job.project.session = await sessions.create();
    assert.match((await job.project.agent({ tool: 'recall', args: { query: 'lighthouse' } }))[0], /worker-1/);
  });

  it('still finds a review when the log of its worker is damaged', async () => {
    const job = await corrected();
    const { project } = job;
    const [worker, { store }] = [await job.worker('2'), await project.workspace.info()];
    await project.workspace.close();
    await byHand(store, (db) => db.run(`UPDATE records SET data = '0' WHERE stream = ? AND position = 2`, worker));
    await project.reopen();
    const reviews = (await project.workspace.history.search('quokka')).filter(({ kind }) => kind === 'review');
    assert.deepEqual(
      reviews.map(({ agent }) => agent),
      ['reviewer-2'],
    );
  });

  it('follows a line through a task that was delegated further', async () => {
    const job = await ScriptedTasks.open(
      {},
      {
        architect: [delegate({ goal: 'Split it', role: 'architect' })],
        workers: { 1: [delegate('Write it')], '1.1': [write('deep.txt', 'deep\n')] },
      },
    );
    await job.start();
    await job.finish();
    await job.project.flushAll();
    const [origin, [artifact]] = [
      await job.workspace.history.why('deep.txt', 1),
      await job.workspace.history.artifacts(),
    ];
    assert.ok(origin.author === 'agent');
    assert.deepEqual([origin.agent, origin.task?.id, artifact.agent], ['worker-1.1', '1.1', 'worker-1.1']);
  });

  it("keeps a task's credit and its approval in a fork, once the workers have gone with the original", async () => {
    const job = await corrected();
    const { history, sessions } = job.workspace;
    const fork = await history.fork(job.session);
    assert.equal((await history.decisions({ session: fork })).length, 4);
    await sessions.delete(job.session);

    const origin = await history.why('list.txt', 2);
    assert.deepEqual(origin.author === 'agent' && [origin.agent, origin.session], ['worker-2', fork]);
    assert.deepEqual(
      (await history.decisions()).map(({ kind, subject }) => `${kind} ${subject}`),
      ['approval Task 2: Fix the list', 'denial Task 1: Write the list'],
    );
    assert.deepEqual(await history.search('lighthouse'), []);
  });

  it("refuses to fork or restore an agent's session, and reports no overlap with it", async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [write('a.txt', 'a\n'), delegate('Add')], workers: { 1: [write('b.txt', 'b\n')] } },
    );
    await job.start();
    const { history, review, sessions } = job.workspace;
    const worker = await job.worker('1');
    const place = (await sessions.transcript(worker)).items.find((item) => item.place)!.place!;
    for (const attempt of [
      () => history.fork(worker),
      () => history.fork(place),
      () => history.previewRestore(place),
    ]) {
      await assert.rejects(attempt, { code: 'refused', message: /worker-1/ });
    }
    for (const session of [job.session, worker]) {
      assert.deepEqual(
        (await review.get(session)).files.flatMap(({ alsoStagedBy }) => alsoStagedBy),
        [],
      );
    }
  });
});
