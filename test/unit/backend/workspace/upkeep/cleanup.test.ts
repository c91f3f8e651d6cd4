import assert from 'node:assert/strict';
import fs from 'node:fs';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { openMemoryStore } from '../../../../../src/extension/modules/chat/backend/storage/memory-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, command, Project, serveModel, write } from '../../../../support/workspace';
import { noise } from '../../storage/appends';

describe('cleanup', () => {
  afterEach(closeProjects);

  it('spares what is pinned, unflushed, needed by a fork or changed since the preview', async () => {
    const project = await Project.open();
    const { sessions, history, upkeep } = project.workspace;
    await project.agent(write('a.txt', 'a'));
    const [parent, late, old] = [await sessions.create(), await sessions.create(), await sessions.create()];
    const [pinned, fork] = [await history.fork(parent), await history.fork(old)];
    await sessions.pin(pinned, true);
    assert.deepEqual((await upkeep.previewCleanup({ olderThanDays: 1 })).sessions, []);

    const preview = await upkeep.previewCleanup({ maxBytes: 0 });
    assert.deepEqual(Object.fromEntries(preview.spared.map(({ id, why }) => [id, why])), {
      [project.session]: 'it has changes that are not flushed',
      [parent]: 'a fork needs it',
      [pinned]: 'it is pinned',
    });
    await sessions.rename(late, 'Wanted');
    const outcome = await upkeep.cleanUp('job', preview);
    assert.deepEqual(
      [outcome.sessions, outcome.spared].map((list) => list.map(({ id }) => id)),
      [[fork, old], [late]],
    );
    assert.equal(await project.staged('a.txt'), 'a');
  });

  it('counts truly once a fork is kept: what it was forked from stays, even through a deleted session', async () => {
    const { workspace, session: parent } = await Project.open();
    const { sessions, history, upkeep } = workspace;
    const [between, other] = [await history.fork(parent), await sessions.create()];
    const fork = await history.fork(between);
    await sessions.delete(between);

    const plan = await upkeep.narrowCleanup(await upkeep.previewCleanup({ maxBytes: 0 }), [fork]);

    assert.deepEqual(
      [plan.sessions, plan.spared].map((list) => list.map(({ id }) => id)),
      [[other], [parent]],
    );
    assert.deepEqual((await upkeep.cleanUp('job', plan)).sessions, plan.sessions);
  });

  it('does not list the other sessions again for each one that it removes', async () => {
    const location = await locateWorkspace({ kind: 'at', path: makeFolder(), home: makeFolder() });
    const memory = openMemoryStore();
    let listed = 0;
    const list: StateStore['list'] = async (...query) => {
      const heads = await memory.list(...query);
      listed += heads.length;
      return heads;
    };
    const workspace = await assembleWorkspace({ location, store: { ...memory, list }, host: {} });
    for (let count = 0; count < 30; count++) await workspace.sessions.create();
    const { sessions } = await workspace.upkeep.previewCleanup({ olderThanDays: 0 });
    listed = 0;
    assert.equal((await workspace.upkeep.cleanUp('job', { sessions: sessions.slice(0, 20) })).sessions.length, 20);
    assert.ok(listed <= 30, `${listed} summaries`);
    await workspace.close();
  });

  it('spares a session that is running and one that waits at a gate', async () => {
    const { workspace, session: waiting } = await Project.open();
    const server = await serveModel((_, index) =>
      index === 0 ? { calls: [command('ls', { outside_sandbox: true })] } : { hold: new Promise(() => undefined) },
    );
    const running = await workspace.sessions.create();
    await workspace.runs.send(waiting, { text: 'Go.' }, { model: server.access() });
    void workspace.runs.send(running, { text: 'Go.' }, { model: server.access() });
    await server.received(2);
    const { sessions, spared } = await workspace.upkeep.previewCleanup({ maxBytes: 0 });
    assert.deepEqual([sessions, spared.map(({ id }) => id)], [[], [waiting, running]]);
  });

  it('shrinks the file and erases the text, with another window attached', async () => {
    const project = await Project.open();
    const other = await project.secondWindow();
    await project.agent(write('zanzibar.txt', noise('text', 200_000).toString('hex')));
    await project.flushAll();
    const { store } = await project.workspace.info();
    const preview = await project.workspace.upkeep.previewCleanup({ olderThanDays: 0 });
    const { bytes, storeBytes } = await project.workspace.upkeep.cleanUp('job', preview);

    assert.equal(fs.statSync(store).size, storeBytes);
    assert.ok(bytes > 400_000 && Math.abs(bytes - preview.bytes) < bytes / 10);
    assert.ok([store, `${store}.redo`].every((file) => !fs.readFileSync(file).includes('zanzibar')));
    assert.deepEqual(await other.history.search('zanzibar'), []);
    await other.sessions.create();
    assert.equal((await project.workspace.sessions.list()).length, 1);
  });
});
