import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { locateWorkspace, relinkWorkspace } from '../../../src/extension/modules/chat/backend/registry/registry';
import { SessionLog } from '../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { Checkout } from '../../../src/extension/modules/chat/backend/vfs/flush/checkout';
import { fileOperations } from '../../../src/extension/modules/chat/backend/vfs/flush/disk-writer';
import { assembleWorkspace, openWorkspace } from '../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { moveStore } from '../../../src/extension/modules/chat/backend/workspace/stores/change-store';
import { makeFolder, readTree, type Node } from '../../support/folders';
import { closeProjects, command, edit, node, read, serveModel, write, type Call } from '../../support/workspace';
import { useDatabase } from './database';

describe('checkouts that share a history', () => {
  const database = useDatabase();
  const before = { 'a.txt': 'a\n', 'b.txt': 'b\n' };
  const after = { 'a.txt': 'A\n', 'b.txt': 'B\n' };
  const changes = [read('a.txt'), read('b.txt'), write('a.txt', 'A\n'), write('b.txt', 'B\n')];
  afterEach(closeProjects);

  /** A folder and a home of its own. */
  function machine(tree: Record<string, Node> = before) {
    const place = { folder: makeFolder(tree), home: makeFolder() };
    async function open({ url = database.url(), operations = fileOperations } = {}) {
      const location = await locateWorkspace(query());
      const local = database.keep(await openSqliteStore(location.store));
      const checkout = new Checkout(location.store, 'elsewhere');
      const store = await database.open(url);
      const workspace = await assembleWorkspace({ location, store, local, checkout, operations, host: {} });
      return { ...database.keep(workspace), local, store };
    }
    const query = () => ({ kind: 'at', path: place.folder, home: place.home }) as const;
    return { place, query, open, tree: () => readTree(place.folder) };
  }

  async function start(workspace: Awaited<ReturnType<typeof assembleWorkspace>>, calls: Call[]) {
    const options = { model: (await serveModel([{ calls }])).access() };
    const session = await workspace.sessions.create();
    await workspace.runs.send(session, { text: 'Go.' }, options);
    return { session, options };
  }

  /** A session whose next step is a command that has been approved. */
  async function approveCommand(workspace: Awaited<ReturnType<typeof assembleWorkspace>>) {
    const started = await start(workspace, [command(node('1'), { outside_sandbox: true })]);
    await workspace.gates.approve((await workspace.gates.list())[0].id);
    return started;
  }

  it('leave a half-written flush to its own, which recovers it even under another name', async () => {
    const [first, second] = [machine(), machine(after)];
    let renames = 0;
    const rename = (from: string, to: string) =>
      renames++ === 0 ? fileOperations.rename(from, to) : Promise.reject(new Error('The disk is gone'));
    const failing = await first.open({ operations: { ...fileOperations, rename } });
    const { session } = await start(failing, changes);
    await assert.rejects(failing.flushes.flush(session, { all: true }), /Putting the files back failed too/);
    await database.closeAll();

    const there = await second.open();
    const foreign = { code: 'busy', message: /Another checkout began a flush/ };
    await assert.rejects(there.flushes.flush(session), foreign);
    await assert.rejects(there.review.reject(session, { all: true }), foreign);
    await assert.rejects(there.sessions.delete(session), foreign);
    assert.deepEqual(second.tree(), after);
    const fork = await there.history.fork((await there.checkpoints.list(session)).at(-1)!.id);
    assert.equal((await there.review.read(fork, 'a.txt', 'staged'))?.text, 'A\n');
    await there.flushes.flush(fork);

    fs.renameSync(first.place.folder, (first.place.folder += '-renamed'));
    assert.match((await (await first.open()).info()).notices.join(), /was rolled back/);
    assert.deepEqual([first.tree(), second.tree()], [before, after]);
  });

  it('own a flush that another write overtook, but no copy of it at another place', async () => {
    const first = machine({});
    const workspace = await first.open();
    const { session } = await start(workspace, [write('a.txt', 'A\n'), write('b.txt', 'B\n')]);
    const log = new SessionLog(await database.open());
    const append = workspace.store.append.bind(workspace.store);
    workspace.store.append = async (change) => {
      if (change.records.some(({ type }) => type === 'flush-started')) {
        workspace.store.append = append;
        await log.append(session, { type: 'checkpoint-made', reason: 'flush', label: 'Overtaking' });
      }
      return append(change);
    };
    await workspace.flushes.flush(session, { all: true });
    assert.equal(workspace.store.append, append);
    await workspace.flushes.undo(session);
    assert.deepEqual(first.tree(), {});

    const [intent] = await log.events(session, { types: ['flush-started'] });
    fs.writeFileSync(path.join(first.place.folder, 'a.txt'), 'A\n');
    for (const target of [session, await workspace.sessions.create()]) await log.append(target, intent);
    await first.open();
    assert.deepEqual(first.tree(), { 'a.txt': 'A\n' });
  });

  it('keep a flush exclusive on its machine while its connection is lost, and then record it', async () => {
    const [proxy, store, first] = [await database.proxy(), await database.open(), machine()];
    const seen: boolean[] = [];
    async function rename(from: string, to: string) {
      proxy.goDown();
      while (await store.isLeased('flush'));
      seen.push(await workspace.local.isLeased('flush'));
      proxy.isDown = false;
      await fileOperations.rename(from, to);
    }
    const workspace = await first.open({ url: proxy.route(database.url()), operations: { ...fileOperations, rename } });
    const { session } = await start(workspace, changes);
    await workspace.flushes.flush(session, { all: true });
    assert.deepEqual([seen, first.tree(), (await workspace.review.get(session)).files], [[true, true], after, []]);
  });

  it('ask again for a command that was approved, even for always, in another', async () => {
    const [here, there] = [await machine().open(), await machine().open()];
    const { session, options } = await start(here, [
      command(node('require("fs").writeFileSync("ran", "")'), { outside_sandbox: true }),
    ]);
    await here.gates.approve((await here.gates.list())[0].id, { always: true });
    assert.equal((await there.runs.resume(session, options)).status, 'waiting');
    await there.gates.approve((await there.gates.list())[0].id);
    assert.equal((await there.runs.resume(session, options)).status, 'completed');
    assert.equal((await there.review.get(session)).files[0].path, 'ran');
  });

  it("take over no other's open flush or approval with a restored backup, and can still undo a flush", async () => {
    const [colleague, mine] = [machine(), machine({ ...after, 'c.txt': 'C\n' })];
    const rename = (from: string, to: string) =>
      to.endsWith('c.txt') || colleague.tree()['a.txt'] === 'a\n'
        ? fileOperations.rename(from, to)
        : Promise.reject(new Error('The disk is gone'));
    const there = await colleague.open({ operations: { ...fileOperations, rename } });
    const approved = await approveCommand(there);
    const [finished, halfWritten] = [await start(there, [write('c.txt', 'C\n')]), await start(there, changes)];
    await there.flushes.flush(finished.session, { all: true });
    await assert.rejects(there.flushes.flush(halfWritten.session, { all: true }), /Putting the files back failed too/);

    const backup = path.join(makeFolder(), 'backup.sqlite');
    await (await mine.open()).backup(backup);
    await relinkWorkspace(mine.query(), backup);
    const here = database.keep(await openWorkspace({ query: mine.query() }));
    await assert.rejects(here.flushes.flush(halfWritten.session), /Another checkout began a flush/);
    assert.equal((await here.runs.resume(approved.session, approved.options)).status, 'waiting');
    await here.flushes.undo(finished.session);
    assert.deepEqual(mine.tree(), after);
  });

  it('keep their own approvals, and no others, when they move the history to SQLite', async () => {
    const mine = machine();
    const [foreign, own] = [await approveCommand(await machine().open()), await approveCommand(await mine.open())];
    await moveStore({ query: mine.query(), folder: mine.place.folder, setting: database.url(), store: 'sqlite' });
    const here = database.keep(await openWorkspace({ query: mine.query() }));
    assert.equal((await here.runs.resume(foreign.session, foreign.options)).status, 'waiting');
    assert.equal((await here.runs.resume(own.session, own.options)).status, 'completed');
  });

  it('check their own files before a flush, whatever passed in another', async () => {
    const [first, second] = [machine({ ...before, fine: '' }), machine()];
    const [here, there] = [await first.open(), await second.open()];
    const { session } = await start(here, changes);
    const verify = node('require("fs").statSync("fine")');
    await here.review.accept(session, { all: true });
    assert.equal((await here.flushes.verify(session, verify)).state, 'passed');
    assert.equal((await there.flushes.flush(session, { verify })).unverified?.state, 'failed');
    assert.deepEqual(second.tree(), before);
  });

  it("take no other's hard link for their own, and write nothing over other content", async () => {
    const [first, apart, changed] = [machine(), machine({ ...before, twin: 'a\n' }), machine({ 'a.txt': 'other\n' })];
    fs.linkSync(path.join(first.place.folder, 'a.txt'), path.join(first.place.folder, 'twin'));
    const { session } = await start(await first.open(), [read('a.txt'), edit('a.txt', 'a', 'A')]);
    const here = await apart.open();
    await here.review.accept(session, { all: true });
    assert.deepEqual((await (await changed.open()).flushes.flush(session)).conflicts, ['a.txt']);
    await here.flushes.flush(session);
    assert.deepEqual(
      [apart.tree(), changed.tree()],
      [{ ...before, 'a.txt': 'A\n', twin: 'a\n' }, { 'a.txt': 'other\n' }],
    );
  });
});
