import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { makeFolder } from '../../../../support/folders';
import { killProcesses, startProcess, until } from '../../system/lock/processes';
import { noise } from '../appends';
import { wholeSteps, withStore } from './workload';

const storeUser = join(__dirname, 'store-user.ts');
const rounds = Number(process.env.GREENROOM_KILL_ROUNDS ?? 6);

describe('a SQLite store shared by processes', () => {
  let file: string;
  beforeEach(() => (file = join(makeFolder(), 'new', 'greenroom.sqlite')));
  afterEach(killProcesses);

  it('loses no acknowledged append, and tears none, when two writers are killed again and again', async function () {
    this.timeout(rounds * 30_000);
    let acknowledged = 0;
    for (let round = 0; round < rounds; round++) {
      const writers = ['a', 'b'].map((id) => ({ id, ...startProcess(storeUser, 'write', file, id) }));
      await until(() => writers.every(({ lines }) => lines.length > 0));
      const [first, second] = round % 2 === 0 ? writers : writers.toReversed();
      const [firstDelay, secondDelay] = noise(`${round}`, 2);
      await sleep(firstDelay % 20);
      await first.kill();
      const before = second.lines.length;
      await until(() => second.lines.length > before + 1);
      await sleep(secondDelay % 10);
      await second.kill();
      for (const { id, lines } of writers) {
        const unacknowledged = (await withStore(file, (store) => wholeSteps(store, id))) - Number(lines.at(-1));
        assert.ok(unacknowledged === 0 || unacknowledged === 1, `${id} is off by ${unacknowledged}`);
        acknowledged += lines.length;
      }
      assert.deepEqual(await examine(file), { problems: [] });
    }
    this.test!.title += ` (${2 * rounds} kills, ${acknowledged} appends)`;
  });

  it('is created once when many processes open it at the same moment', async () => {
    const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
    const creators = ids.map((id) => startProcess(storeUser, 'create', file, id));
    await Promise.all(creators.map(({ said }) => said('ready')));
    for (const { child } of creators) child.send('go');
    for (const { exited } of creators) assert.equal(await exited, 0);
    for (const id of ids) assert.equal(await withStore(file, (store) => wholeSteps(store, id)), 1);
  });

  it('is watched and backed up while another process writes', async () => {
    await withStore(file, async (store) => {
      const heard: string[] = [];
      store.watch((ids) => heard.push(...ids));
      const writer = startProcess(storeUser, 'write', file, 'a');
      await until(() => heard.includes('a'));
      for (let count = 0; count < 3; count++) {
        const [copy, acknowledged] = [`${file}.${count}`, writer.lines.length];
        await store.backup(copy);
        assert.ok((await withStore(copy, (backup) => wholeSteps(backup, 'a'))) >= acknowledged);
      }
    });
  });

  it('has no journal that a plain SQLite reader would find and roll back', async () => {
    const writer = startProcess(storeUser, 'write', file, 'a');
    const seen = new Set<string>();
    await until(() => writer.lines.length > 0);
    await until(() => {
      for (const name of fs.readdirSync(dirname(file))) seen.add(name);
      return writer.lines.length > 20;
    });
    assert.deepEqual([...seen].sort(), ['greenroom.sqlite', 'greenroom.sqlite.lock', 'greenroom.sqlite.redo']);
  });

  it('is not harmed by the sqlite3 shell reading it during writes (skipped without that program)', async function () {
    if (spawnSync('sqlite3', ['-version']).error) this.skip();
    const writer = startProcess(storeUser, 'write', file, 'a');
    await until(() => writer.lines.length > 0);
    let answers = 0;
    await until(() => {
      // A read that meets a write half-way may fail; that harms only the reader.
      if (spawnSync('sqlite3', [file, 'SELECT count(*) FROM records']).status === 0) answers++;
      return answers >= 50 && writer.lines.length >= 100;
    });
    await writer.kill();
    assert.ok((await withStore(file, (store) => wholeSteps(store, 'a'))) >= writer.lines.length);
    assert.deepEqual(await examine(file), { problems: [] });
  });

  it('frees a lease when its holder is killed', async () => {
    const holder = startProcess(storeUser, 'lease', file, 'run');
    await holder.said('leased');
    await withStore(file, async (store) => {
      assert.deepEqual([await store.isLeased('run'), await store.lease('run')], [true, undefined]);
      await holder.kill();
      assert.equal(await store.isLeased('run'), false);
      assert.ok(await store.lease('run'));
    });
  });

  it('does not keep alive a process that leaves it open, watched and leased', async () => {
    assert.equal(await startProcess(storeUser, 'leave-open', file, 'run').exited, 0);
  });
});
