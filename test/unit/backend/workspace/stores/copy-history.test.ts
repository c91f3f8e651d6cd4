import assert from 'node:assert/strict';
import path from 'node:path';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { openJsonStore } from '../../../../../src/extension/modules/chat/backend/storage/json/json-store';
import { openMemoryStore } from '../../../../../src/extension/modules/chat/backend/storage/memory-store';
import { SessionLog } from '../../../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { copyHistory } from '../../../../../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { makeFolder } from '../../../../support/folders';
import { approveAll, delegate } from '../../../../support/tasks';
import { closeProjects, write } from '../../../../support/workspace';
import { append, record } from '../../storage/appends';
import { ScriptedTasks } from '../../tasks/scripted-tasks';

const copy = (source: StateStore, target: StateStore) => copyHistory(source, target, path.join(makeFolder(), 'spool'));
const rename = (title: string) => ({ type: 'session-renamed', title }) as const;

describe('copying a history to another store', () => {
  afterEach(closeProjects);

  it('brings a job with tasks at a gate whole: it is found, finished and flushed there, and no allowed command goes along', async () => {
    const job = await ScriptedTasks.open({}, { architect: [delegate('Zebra')], workers: { 1: [write('a', 'A')] } });
    await job.start();
    await job.approve('1');
    job.project.save({ '.greenroom/config.json': '{}' });
    await job.workspace.project.set('settings.verify', 'true');
    const location = await locateWorkspace(job.project.query);
    const [source, store] = [await openSqliteStore(location.store), await openJsonStore(makeFolder())];
    assert.equal((await copy(source, store)).sessions, 1, 'a worker and a reviewer are no sessions of their own');
    assert.deepEqual(await store.list('session'), await source.list('session'));
    assert.deepEqual([(await source.list('settings')).length, await store.list('settings')], [1, []]);
    await source.close();

    const moved = await assembleWorkspace({ location, store, host: {} });
    assert.deepEqual(await moved.history.search('zebra'), await job.workspace.history.search('zebra'));
    assert.deepEqual(await moved.gates.list(), []);
    assert.equal((await approveAll(moved, job.session, job.options)).status, 'completed');
    assert.deepEqual((await moved.flushes.flush(job.session, { all: true })).written, ['a']);
    await moved.close();
  });

  it('carries on a session that is there in part, with its snapshots, and counts what else is there', async () => {
    const [source, target] = [new SessionLog(openMemoryStore()), new SessionLog(openMemoryStore())];
    const id = await source.create({ type: 'session-created' });
    await copy(source.store, target.store);
    await target.create({ type: 'session-created' });
    for (let count = 0; count < 450; count++) await source.append(id, rename(`Title ${count}`));
    assert.deepEqual(await copy(source.store, target.store), { sessions: 1, records: 451, others: 1 });
    assert.deepEqual(await target.store.snapshot(id), await source.store.snapshot(id));
    assert.deepEqual(await target.state(id), await source.state(id));
  });

  it('reads each record of the source once, whether or not the target has it', async () => {
    const source = new SessionLog(openMemoryStore());
    const id = await source.create({ type: 'session-created' });
    const target = openMemoryStore();
    await copy(source.store, target);
    await source.append(id, rename('Later'));
    const positions: number[] = [];
    const read: StateStore['read'] = async (...args) => {
      const records = await source.store.read(...args);
      positions.push(...records.map(({ position }) => position));
      return records;
    };
    await copy({ ...source.store, read }, target);
    assert.deepEqual(positions, [1, 2]);
  });

  it('fails if the target loses a blob', async () => {
    const [source, target] = [openMemoryStore(), openMemoryStore()];
    const blob = blobOf(Buffer.from('content'));
    await source.append(append('a', 0, { kind: 'saved-state', records: [record(blob.hash)], blobs: [blob] }));
    await assert.rejects(copy(source, { ...target, blob: openMemoryStore().blob }), { code: 'damaged' });
  });

  it('copies nothing if a session has gone different ways in the two', async () => {
    const [source, target] = [new SessionLog(openMemoryStore()), new SessionLog(openMemoryStore())];
    const id = await source.create({ type: 'session-created' });
    await copy(source.store, target.store);
    await source.create({ type: 'session-created' });
    await Promise.all([source.append(id, rename('Here')), target.append(id, rename('There'))]);
    await assert.rejects(copy(source.store, target.store), { code: 'refused', message: /different histories/ });
    assert.equal((await target.summaries()).length, 1);
  });

  it('fails if the target does not give back what it was given', async () => {
    const source = new SessionLog(openMemoryStore());
    await source.create({ type: 'session-created' });
    const forgetful = Object.assign(openMemoryStore(), { appendAll: async () => undefined });
    await assert.rejects(copy(source.store, forgetful), { code: 'damaged' });
  });
});
