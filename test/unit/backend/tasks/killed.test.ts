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

/** Resumes the hive until the end of its run is stored, in a new workspace for each append. */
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

describe('a hive that is killed after every append', () => {
  afterEach(closeProjects);

  it('asks for each step once, and leaves no agent interrupted', async () => {
    const hive = await ScriptedTasks.open(
      { a: 'END' },
      {
        architect: [delegate('A')],
        workers: { 1: [edit('a', 'END', 'one END'), report(), edit('a', 'END', 'two END')] },
        reviewers: ({ brief }) => [brief.includes('two END') ? review() : review('request_changes', 'More.')],
      },
    );
    await hive.send('Go.', { budget: { steps: 0 } });
    assert.equal(await crawl(hive), 'waiting');
    await hive.approve('1');
    assert.equal(await crawl(hive), 'completed');
    assert.equal(await hive.project.staged('a'), 'one two END');
    assert.deepEqual(
      (['architect', 'worker', 'reviewer'] as const).map((duty) => hive.asked(duty).map(({ turn }) => turn)),
      [
        [0, 1],
        [0, 1, 2, 3],
        [0, 0],
      ],
    );
    assert.deepEqual(await statusesOfAgents(hive.workspace, hive.session), ['completed', 'completed', 'completed']);
  });

  it('has a corrective task lock the files that it took over', async () => {
    const hive = await ScriptedTasks.open(
      {},
      { architect: [delegate('A'), delegate({ goal: 'Again', corrects: 1 })], workers: { 1: [write('a', 'A')] } },
    );
    await hive.start();
    await hive.deny('1');
    assert.equal(await crawl(hive), 'waiting');
    assert.deepEqual([(await hive.task('2')).changed, await hive.locks()], [['a'], ['2 a']]);
  });
});
