import assert from 'node:assert/strict';
import type { Workspace } from '../../../../src/extension/modules/chat/backend';
import { delegate, report, review } from '../../../support/tasks';
import { closeProjects, edit, write } from '../../../support/workspace';
import { openMortal, type Fate } from './mortal-workspace';
import { ScriptedTasks } from './scripted-tasks';

/** A resume stores these anew, so to die of them would be to get nowhere. */
const REPEATED = ['run-started', 'response-streamed'];
const afterEveryStep: Fate = ({ records }) =>
  records.every(({ type }) => REPEATED.includes(type)) ? undefined : 'after';

/** Resumes the job until the end of its run is stored, in a new workspace for each append. */
async function crawl({ project, session, options }: ScriptedTasks) {
  for (;;) {
    const { workspace } = await openMortal(project.query, afterEveryStep);
    await workspace.runs.resume(session, options);
    await workspace.close();
    const { status } = await project.view();
    if (status !== 'interrupted') return status;
  }
}

async function statusesOfAgents({ tasks, sessions }: Workspace, session: string) {
  const agents = (await tasks.list(session)).flatMap(({ worker, reviewers }) => [worker!, ...reviewers]);
  return Promise.all(agents.map(async (agent) => (await sessions.get(agent)).status));
}

describe('a job with tasks that is killed after every append', () => {
  afterEach(closeProjects);

  it('asks for each step once, and leaves no agent interrupted', async () => {
    const job = await ScriptedTasks.open(
      { a: 'END' },
      {
        architect: [delegate('A')],
        workers: { 1: [edit('a', 'END', 'one END'), report(), edit('a', 'END', 'two END')] },
        reviewers: ({ brief }) => [brief.includes('two END') ? review() : review('request_changes', 'More.')],
      },
    );
    await job.send('Go.', { budget: { steps: 0 } });
    assert.equal(await crawl(job), 'waiting');
    await job.approve('1');
    assert.equal(await crawl(job), 'completed');
    assert.equal(await job.project.staged('a'), 'one two END');
    assert.deepEqual(
      (['architect', 'worker', 'reviewer'] as const).map((duty) => job.asked(duty).map(({ turn }) => turn)),
      [
        [0, 1],
        [0, 1, 2, 3],
        [0, 0],
      ],
    );
    assert.deepEqual(await statusesOfAgents(job.workspace, job.session), ['completed', 'completed', 'completed']);
  });

  it('has a corrective task lock the files that it took over', async () => {
    const job = await ScriptedTasks.open(
      {},
      { architect: [delegate('A'), delegate({ goal: 'Again', corrects: 1 })], workers: { 1: [write('a', 'A')] } },
    );
    await job.start();
    await job.deny('1');
    assert.equal(await crawl(job), 'waiting');
    assert.deepEqual([(await job.task('2')).changed, await job.locks()], [['a'], ['2 a']]);
  });
});
