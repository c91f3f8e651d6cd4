import assert from 'node:assert/strict';
import fs from 'node:fs';
import { mock } from 'node:test';
import {
  doctor,
  MANY_STAGED_FILES,
  openWorkspaceInWorker,
  type TranscriptItem,
} from '../../../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { assembleWorkspace } from '../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { closeProjects, edit, eventually, Project, read, serveModel, write } from '../../../support/workspace';

describe('sessions', () => {
  afterEach(closeProjects);

  it('are listed by when they were last worked on, found by a prefix, renamed and deleted', async () => {
    const project = await Project.open();
    const { sessions } = project.workspace;
    const second = await sessions.create('Second');
    await project.agent(write('a', 'x'));
    await sessions.rename(second, ' Re\nnamed ');
    assert.deepEqual(
      (await sessions.list()).map(({ title, stagedFiles }) => [title, stagedFiles]),
      [
        ['Go on.', 1],
        ['Re named', 0],
      ],
    );
    assert.deepEqual([await sessions.find(), await sessions.find(second.slice(0, 8))], [project.session, second]);
    await sessions.delete(project.session);
    assert.deepEqual(await sessions.totals(), { sessions: 1, stagedFiles: 0 });
    await assert.rejects(sessions.get(project.session), { code: 'not-found' });
  });

  it('are listed from their summaries when at rest, just as their logs would show them', async () => {
    const project = await Project.open({ a: 'old\n' });
    const { sessions, history } = project.workspace;
    await project.agent(write('b', 'new\n'));
    await project.flushAll();
    const fork = await history.fork(project.session);
    await sessions.pin(fork, true);
    const staging = await sessions.create('Staging');
    const server = await serveModel([{ calls: [write('a', 'new\n')] }]);
    await project.workspace.runs.send(staging, { text: 'Go.' }, { model: server.access() });
    project.save({ a: 'mine\n' });
    const location = await locateWorkspace(project.query);
    const store = await openSqliteStore(location.store);
    const counted = await assembleWorkspace({ location, store, host: {} });
    const head = mock.method(store, 'head');

    try {
      const views = await counted.sessions.list();
      assert.deepEqual(new Set(head.mock.calls.map((call) => call.arguments[0])), new Set([staging]));
      assert.deepEqual(views, await Promise.all([staging, fork, project.session].map((id) => sessions.get(id))));
      assert.deepEqual([views[0]!.conflicts, views[2]!.undoable], [1, true]);
    } finally {
      await counted.close();
    }
  });

  it('that stage many files are counted from their summaries in an estimate, and only there', async () => {
    const project = await Project.open();
    const { sessions } = project.workspace;
    await project.agent(...Array.from({ length: MANY_STAGED_FILES + 1 }, (_, number) => write(`f${number}`, 'x')));
    const small = await sessions.create('Small');
    const server = await serveModel([{ calls: [write('f0', 'x'), write('g', 'x')] }]);
    await project.workspace.runs.send(small, { text: 'Go.' }, { model: server.access() });
    project.save({ f0: 'x' });
    const counts = async (estimate: boolean) => [
      ...(await sessions.list({ estimate })).map(({ stagedFiles }) => stagedFiles),
      (await sessions.totals({ estimate })).stagedFiles,
    ];

    assert.deepEqual(await Promise.all([counts(true), counts(false)]), [
      [1, 51, 52],
      [1, 50, 51],
    ]);
  });

  it('that several windows add at once all survive, and every window hears of them', async () => {
    const project = await Project.open();
    const windows = [await project.secondWindow(), await project.secondWindow()];
    const ids = await Promise.all([...windows, ...windows].map(({ sessions }) => sessions.create()));
    const heard = (id: string) =>
      project.events.filter((event) => event.type === 'changed' && event.sessions.includes(id));
    await eventually(() => ids.every((id) => heard(id).length >= 3));
    assert.equal((await project.workspace.sessions.list()).length, 5);
  });

  it('are still there after 40 days', async () => {
    const project = await Project.open();
    const { now } = Date;
    Date.now = () => now() - 40 * 24 * 3600 * 1000;
    const old = await project.workspace.sessions.create('Old').finally(() => (Date.now = now));
    await project.reopen();
    assert.equal((await project.workspace.sessions.list()).at(-1)!.id, old);
  });

  it('follow a renamed folder, with their staged paths', async () => {
    const project = await Project.open({ a: 'old' });
    await project.agent(edit('a', 'old', 'new'));
    const renamed = `${project.folder}-renamed`;
    fs.renameSync(project.folder, renamed);
    project.query = { kind: 'at', path: renamed, home: project.query.home };
    await project.reopen();
    await project.flushAll();
    assert.equal(fs.readFileSync(`${renamed}/a`, 'utf8'), 'new');
  });

  it('stay listed with an error when one is unreadable, and open again after the doctor', async () => {
    const project = await Project.open({ a: 'old' });
    await project.agent(edit('a', 'old', 'new'), read('a'));
    const healthy = await project.workspace.sessions.create('Healthy');
    const { store } = await project.workspace.info();
    const damaged = Buffer.from(fs.readFileSync(store, 'latin1').replaceAll('Edited a at', 'Edxted a at'), 'latin1');
    fs.writeFileSync(store, damaged);
    await project.reopen();

    const [first, second] = await project.workspace.sessions.list();
    assert.deepEqual([first!.status, second!.status, second!.title], ['idle', 'damaged', 'Go on.']);
    assert.match(second!.reason!, /greenroom doctor/);
    assert.deepEqual((await project.workspace.flushes.flush(healthy)).written, []);

    const report = await doctor(project.query);
    assert.deepEqual([report.ok, fs.readFileSync(report.keptAside!)], [false, damaged]);
    await project.reopen();
    await project.agent();
    assert.deepEqual([await project.staged('a'), (await doctor(project.query)).ok], ['new', true]);
  });

  it('from a newer release are listed but not opened', async () => {
    const project = await Project.open();
    const store = await openSqliteStore((await project.workspace.info()).store);
    const records = [{ type: 'session-created', version: 99, at: 1, data: '{}' }];
    await store.append({ id: 'future', kind: 'session', expected: 0, records, blobs: [], summary: '{}', updatedAt: 1 });
    await store.close();
    assert.match((await project.workspace.sessions.get('future')).reason!, /newer Greenroom/);
  });

  it('can only be browsed in an untrusted workspace', async () => {
    const project = await Project.open();
    await project.agent(write('a', 'x'));
    await project.reopen({ readOnly: true });
    assert.deepEqual(await project.changes(), ['added a']);
    for (const change of [
      project.accept,
      project.flush,
      () => project.agent(),
      () => project.workspace.sessions.delete(project.session),
    ]) {
      await assert.rejects(change(), /not trusted/);
    }
  });

  it('show a long transcript in pages that add up to the whole', async () => {
    const project = await Project.open({ a: 'x' });
    const server = await serveModel(
      Array.from({ length: 60 }, (_, step) => ({ text: `Step ${step}`, calls: [write('a', `${step}`)] })),
    );
    await project.workspace.runs.send(project.session, { text: 'Go.' }, { model: server.access() });
    await project.reopen();
    const pages: (readonly TranscriptItem[])[] = [];
    for (let before: string | undefined = undefined; pages.length === 0 || before !== undefined;) {
      const page = await project.workspace.sessions.transcript(project.session, { before, limit: 15 });
      pages.unshift(page.items);
      before = page.earlier;
    }
    assert.ok(pages.every((page) => page.length <= 17));
    assert.deepEqual(
      [pages.flat(), pages.flat().length, await project.staged('a')],
      [await project.transcript(), 122, '59'],
    );
  });

  it('work the same from a thread of their own, errors included', async () => {
    const project = await Project.open({ a: 'saved' });
    project.type('a', 'typed');
    const workspace = await openWorkspaceInWorker({ query: project.query }, { files: project.editors });
    assert.equal((await workspace.review.read(project.session, 'a', 'staged'))!.text, 'typed');
    await assert.rejects(workspace.flushes.undo(project.session), { name: 'GreenroomError', code: 'not-found' });
    await workspace.close();
    await assert.rejects(workspace.sessions.list(), /closed/);
  });
});

describe('checkpoints', () => {
  afterEach(closeProjects);

  it('are made at every turn, before a flush, and on request', async () => {
    const project = await Project.open();
    await project.agent(write('a', 'x'));
    await project.flushAll();
    await project.workspace.checkpoints.create(project.session, 'Mine');
    const listed = await project.workspace.checkpoints.list(project.session);
    assert.deepEqual(
      listed.map(({ reason, label }) => `${reason}: ${label}`),
      ['turn: Before “Go on.”', 'turn: After “Go on.”', 'flush: Before flush', 'manual: Mine'],
    );
  });

  it('bring back the conversation, the staged files and the decisions, and a restore can be undone', async () => {
    const project = await Project.open();
    const { checkpoints } = project.workspace;
    await project.agent(write('a', 'first'), write('b', 'first'));
    await project.accept((await project.hunks())[0]!.id);
    const [id, review] = [await checkpoints.create(project.session), await project.review()];
    await project.agent(write('a', 'second'), write('c', 'second'));

    await checkpoints.restore(id);
    await project.reopen();
    assert.deepEqual({ ...(await project.review()), lastStep: review.lastStep }, review);
    await project.agent();
    assert.doesNotMatch(JSON.stringify([project.lastRequest.messages, await project.transcript()]), /second/);

    const beforeRestore = (await project.workspace.checkpoints.list(project.session)).find(
      ({ reason }) => reason === 'restore',
    )!;
    await project.workspace.checkpoints.restore(beforeRestore.id);
    assert.deepEqual([await project.staged('a'), project.tree()], ['second', {}]);
    await assert.rejects(project.workspace.checkpoints.restore(`${project.session}-1`), { code: 'not-found' });
  });
});
