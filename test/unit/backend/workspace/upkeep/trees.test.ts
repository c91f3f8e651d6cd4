import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { initialState } from '../../../../../src/extension/modules/chat/backend/events/session-state';
import { deleteSession } from '../../../../../src/extension/modules/chat/backend/storage/forks';
import { SessionLog } from '../../../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { doctor } from '../../../../../src/extension/modules/chat/backend/workspace/doctor';
import { makeFolder } from '../../../../support/folders';
import { approveAll, delegate } from '../../../../support/tasks';
import { closeProjects, write, type Project } from '../../../../support/workspace';
import { ScriptedTasks } from '../../tasks/scripted-tasks';
import { archiveOf, changes, elsewhere, exported, ids, importing, tree } from './archives';

const BOTH = ['added 1.txt', 'added 2.txt'];

/** Task 1 is merged, and task 2 waits at its gate. */
async function halfDone() {
  const job = await ScriptedTasks.open(tree, {
    architect: [delegate('One', 'Two')],
    workers: ({ task }) => [write(`${task}.txt`, `by task ${task}\n`)],
  });
  await job.start();
  await job.approve('1');
  await job.advance();
  return job;
}

async function withLog<Result>({ workspace }: Project, use: (log: SessionLog) => Promise<Result>) {
  const store = await openSqliteStore((await workspace.info()).store);
  return use(new SessionLog(store)).finally(() => store.close());
}

const streams = (project: Project) => withLog(project, async (log) => (await log.store.list('session')).length);

async function finish(project: Project, { options }: ScriptedTasks) {
  assert.equal((await approveAll(project.workspace, project.session, options)).status, 'completed');
  assert.deepEqual(await project.changes(), BOTH);
}

const unattended = {
  number: 1,
  goal: 'One',
  role: 'worker',
  phase: 'build',
  dependsOn: [],
  approver: 'reviewer' as const,
};
const delegated = {
  type: 'tasks-delegated' as const,
  origin: { kind: 'workflow' as const, name: 'job', goal: 'Do it' },
  tasks: [unattended],
};

describe('an archive of a session with agents', () => {
  afterEach(closeProjects);

  it('resumes elsewhere without redoing work, and asks again for an approval that was not used', async () => {
    const job = await halfDone();
    await job.approve('2');
    const [file, there] = [await exported(job.project, job.session), await elsewhere(job.project)];
    assert.deepEqual([await changes(there, file), await changes(there, file)], [['added'], ['unchanged']]);
    assert.deepEqual(await changes(job.project, file), ['unchanged']);
    assert.deepEqual(fs.readFileSync(await exported(there)), fs.readFileSync(file));

    const asked = job.asked('worker').length + job.asked('reviewer').length;
    assert.equal((await there.workspace.runs.resume(there.session, job.options)).status, 'waiting');
    assert.deepEqual(await there.changes(), ['added 1.txt']);
    await finish(there, job);
    assert.equal(job.asked('worker').length + job.asked('reviewer').length, asked);
  });

  it('becomes a whole separate tree if only a worker has diverged', async () => {
    const job = await halfDone();
    const there = await elsewhere(job.project);
    await importing(there, await exported(job.project));
    await there.workspace.gates.deny((await there.view()).gate!.id, 'No.');
    await job.approve('2');
    await job.workspace.checkpoints.create(job.session);
    const file = await exported(job.project);

    const [copy] = (await importing(there, file)).sessions;
    assert.equal(copy.divergedFrom, job.session);
    assert.deepEqual([await changes(there, file), await streams(there)], [['unchanged'], 10]);
    await there.workspace.sessions.delete(job.session);
    there.session = copy.id;
    assert.match(await there.workspace.tasks.card(copy.id, '1'), /by task 1/);
    await finish(there, job);
  });

  it('of a fork holds the agents that had finished, under the ids that their session gets', async () => {
    const job = await halfDone();
    const there = await elsewhere();
    await importing(there, archiveOf([[job.session, [{ type: 'session-created', title: 'Another' }]]]));
    const fork = await job.workspace.history.fork(job.session);
    await importing(there, await exported(job.project, fork));
    assert.equal(await streams(there), 5);

    const [first] = await there.workspace.tasks.list(fork);
    assert.notEqual(first.worker, await job.worker('1'));
    assert.equal((await there.workspace.sessions.get(first.worker!)).agent?.name, 'worker-1');
    assert.deepEqual(await changes(there, await exported(job.project, fork)), ['unchanged', 'unchanged']);
    there.session = fork;
    await finish(there, job);
  });

  it('leaves to a person what a reviewer could have approved, and adds nothing to such a job here', async () => {
    const job = await ScriptedTasks.open(tree, { workers: { 1: [write('1.txt', '1\n')] } });
    await withLog(job.project, (log) => log.append(job.session, delegated));
    const there = await elsewhere(job.project);
    await importing(there, await exported(job.project));
    assert.equal((await there.workspace.runs.resume(there.session, job.options)).status, 'waiting');
    assert.deepEqual(await there.changes(), []);

    const [copy] = (await importing(job.project, await exported(there))).sessions;
    assert.equal(copy.divergedFrom, job.session);
    assert.equal((await job.workspace.runs.resume(copy.id, job.options)).status, 'waiting');
    assert.equal((await job.resume()).status, 'completed');
    const [approval] = await job.workspace.history.decisions({ session: job.session });
    assert.deepEqual([approval.kind, approval.by], ['approval', 'reviewer-1']);
  });

  it("cannot make a session that is here a task's worker, nor hold an agent outside its tree", async () => {
    const [top, agent, other] = ['a', 'b', 'c'].map((letter) => letter.repeat(12));
    const created = { type: 'session-created' };
    const started = (worker: string) => [created, delegated, { type: 'task-started', task: 1, worker }];
    const work = { ...initialState.work, overlay: [], seen: [], shown: [] };
    const fork = (session: string) => ({ type: 'session-forked', title: 'T', from: { session, position: 1 }, work });
    const worker = (session: string) => ({ ...fork(session), post: { duty: 'work', agent: 'worker-1', task: [1] } });
    const there = await elsewhere();
    const local = await there.workspace.sessions.create();

    const cases: [Parameters<typeof archiveOf>[0], RegExp][] = [
      [[[agent, [worker(local)]]], /does not follow/],
      [
        [
          [top, [created]],
          [agent, [worker(local)]],
        ],
        /does not follow/,
      ],
      [
        [
          [top, [created]],
          [other, [created]],
          [agent, [worker(top)]],
        ],
        /does not follow/,
      ],
      [
        [
          [top, started(agent)],
          [agent, [worker(top)]],
          [other, [fork(agent)]],
        ],
        /does not hold/,
      ],
      [
        [
          [top, started(agent)],
          [agent, [worker(top), { type: 'session-hidden' }]],
        ],
        /out of place/,
      ],
      [
        [
          [top, started(agent)],
          [other, started(agent)],
        ],
        /another session as its agent/,
      ],
      [[[top, started(top)]], /another session as its agent/],
      [[[top, started('../x')]], /bad session id/],
      [[[top, [created, { type: 'paths-locked', task: 1, paths: ['../x'] }]]], /has the path/],
      [[[top, [created, { type: 'gate-opened', kind: 'task', subject: 'Task 1', hash: '' }]]], /misstates/],
    ];
    for (const [sessions, message] of cases) await assert.rejects(importing(there, archiveOf(sessions)), { message });
    assert.deepEqual(await ids(there), [local]);

    const [{ id }] = (await importing(there, archiveOf([[top, started(local)]]))).sessions;
    const { delegation } = (await withLog(there, (log) => log.state(id))).work;
    assert.notEqual(delegation!.tasks[0].worker, local);
  });

  it('is matched by a readable export that names each agent', async () => {
    const job = await halfDone();
    const { path } = await job.workspace.upkeep.exportReadable('job', join(makeFolder(), 'out'), job.session);
    const text = (name: string) => fs.readFileSync(join(path, name), 'utf8');
    const { sessions } = JSON.parse(text('state/current.json')) as {
      sessions: { agent?: string; transcript: string }[];
    };
    assert.deepEqual(sessions.flatMap(({ agent }) => agent ?? []).sort(), [
      'reviewer-1',
      'reviewer-2',
      'worker-1',
      'worker-2',
    ]);
    assert.match(text(sessions.find(({ agent }) => agent === 'worker-2')!.transcript), /## architect[^]*2\.txt/);
    assert.match(text('decisions/approvals.json'), /"agent": "worker-1"/);
  });
});

describe('doctor, on a session with agents', () => {
  afterEach(closeProjects);

  it("names a worker whose staged content is lost, and keeps one whose summary is lost from the user's list", async () => {
    const job = await halfDone();
    const worker = await job.worker('2');
    await withLog(job.project, async (log) => {
      const entry = (await log.state(worker)).work.overlay.get('2.txt')!;
      const staged = { kind: 'file' as const, hash: '0'.repeat(64), size: 1 };
      const { position } = await log.append(worker, { type: 'overlay-changed', entries: [{ ...entry, staged }] });
      const head = (await log.store.head(worker))!;
      await log.store.append({ ...head, summary: '{}', expected: position, records: [], blobs: [] });
    });
    assert.match((await doctor(job.project.query)).problems.join(), /\(worker-2\): the staged content of 2\.txt/);
    assert.deepEqual(await ids(job.project), [job.session]);
  });
});

describe('removing a session with agents', () => {
  afterEach(closeProjects);

  it('takes them along, and leaves a fork what they merged', async () => {
    const job = await halfDone();
    const { project, workspace } = job;
    await assert.rejects(workspace.sessions.delete(await job.worker('1')), { code: 'refused' });
    const fork = await workspace.history.fork(job.session);
    await workspace.sessions.delete(job.session);
    await workspace.upkeep.cleanUp('job', { sessions: [] });
    project.session = fork;
    assert.deepEqual([await streams(project), await project.staged('1.txt')], [2, 'by task 1\n']);
    await finish(project, job);
    await workspace.sessions.delete(fork);
    assert.equal(await streams(project), 0);
  });

  it('leaves one that can be resumed and deleted, wherever it is cut off', async () => {
    const job = await halfDone();
    const file = await exported(job.project);
    for (let done = 1; done <= 4; done++) {
      const there = await elsewhere(job.project);
      await importing(there, file);
      await withLog(there, async (log) => {
        const remove = log.store.delete.bind(log.store);
        let left = done;
        log.store.delete = (id) => (left-- > 0 ? remove(id) : Promise.reject(new Error('Cut off')));
        await assert.rejects(deleteSession(log, there.session), /Cut off/);
      });
      await finish(there, job);
      await there.workspace.sessions.delete(there.session);
      assert.equal(await streams(there), 0);
    }
  });

  it('by a cleanup counts them as one, and never while tasks are open', async () => {
    const job = await halfDone();
    const { upkeep } = job.workspace;
    const preview = () => upkeep.previewCleanup({ olderThanDays: 0 });
    const open = await preview();
    assert.deepEqual([open.sessions, open.spared.map(({ why }) => why)], [[], ['it has unfinished tasks']]);
    await job.finish();
    await job.project.flushAll();
    const ended = await preview();
    assert.deepEqual([ended.sessions.map(({ id }) => id), ended.spared], [[job.session], []]);
    await upkeep.cleanUp('job', ended);
    assert.equal(await streams(job.project), 0);
  });
});
