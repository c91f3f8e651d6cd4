import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { FileLock, withLock } from '../../../../../src/extension/modules/chat/backend/system/file-lock';
import { makeFolder } from '../../../../support/folders';
import { killProcesses, startProcess, until } from './processes';

const contender = join(__dirname, 'contender.ts');

describe('withLock', () => {
  let folder: string;
  let path: string;
  const tryLock = (timeoutMs?: number) => withLock(path, () => 'ran', timeoutMs);

  beforeEach(() => {
    folder = makeFolder();
    path = join(folder, 'a folder with a long name '.repeat(6).trim(), 'lock');
  });
  afterEach(killProcesses);

  it('makes its folders, passes on what the work returns or throws, and is free afterwards', async () => {
    await assert.rejects(
      withLock(path, () => Promise.reject(new Error('no'))),
      { message: 'no' },
    );
    assert.equal(await tryLock(0), 'ran');
  });

  it('admits one holder at a time within a process', async () => {
    const steps: string[] = [];
    const work = async () => {
      steps.push('in');
      await nextTurn();
      steps.push('out');
    };
    await Promise.all(Array.from({ length: 30 }, () => withLock(path, work)));
    assert.equal(steps.join(''), 'inout'.repeat(30));
  });

  it('admits one holder at a time among processes', async () => {
    const counter = join(folder, 'counter');
    fs.writeFileSync(counter, '0');
    const counters = [1, 2, 3, 4].map(() => startProcess(contender, 'count', path, counter));
    await Promise.all(counters.map(({ said }) => said('ready')));
    for (const { child } of counters) child.send('go');
    assert.deepEqual(await Promise.all(counters.map(({ exited }) => exited)), [0, 0, 0, 0]);
    assert.equal(fs.readFileSync(counter, 'utf8'), '400');
  });

  it('excludes another thread, until that thread is ended', async () => {
    const worker = new Worker(contender, { argv: ['hold', path], stdout: true });
    await until(() => new FileLock(path).isHeld());
    await assert.rejects(tryLock(0), { code: 'busy' });
    await worker.terminate();
    assert.equal(await tryLock(), 'ran');
  });

  it('times out with a message while another process holds it, and is free once that is killed', async () => {
    const holder = startProcess(contender, 'hold', path);
    await holder.said('holding');
    await assert.rejects(tryLock(50), { code: 'busy', message: /Waited 0.05 s for the lock .*lock, which another/ });
    await holder.kill();
    assert.equal(await tryLock(), 'ran');
  });

  it('lets a waiter in between the turns of a holder that never rests', async () => {
    await startProcess(contender, 'hog', path).said('hogging');
    for (let turn = 0; turn < 10; turn++) assert.equal(await tryLock(), 'ran');
  });

  it('lets a waiter in although its queue of calls never empties', async () => {
    const lock = new FileLock(path);
    let isDone = false;
    const keepCalling = async () => {
      while (!isDone) await lock.run(() => undefined);
    };
    const callers = [keepCalling(), keepCalling()];
    await lock.run(() => undefined);
    assert.equal(await tryLock().finally(() => (isDone = true)), 'ran');
    await Promise.all(callers);
    await lock.close();
  });

  it('does not keep a process alive', async () => {
    const holder = startProcess(contender, 'hold-and-end', path);
    assert.equal(await holder.exited, 0);
    assert.deepEqual(holder.lines, ['holding']);
  });

  it('explains a path that cannot be a lock', async () => {
    path = join(makeFolder({ file: '' }), 'file', 'lock');
    await assert.rejects(tryLock(), { code: 'io', message: /Can't use the lock/ });
  });

  it('runs the calls on one instance in order, and still excludes after its folder was deleted', async () => {
    const lock = new FileLock(path);
    const order: number[] = [];
    await Promise.all([1, 2, 3].map((call) => lock.run(() => order.push(call))));
    assert.deepEqual(order, [1, 2, 3]);
    fs.rmSync(path, { recursive: true });
    await lock.run(() => assert.rejects(tryLock(0), { code: 'busy' }));
    await lock.close();
  });

  (process.platform === 'linux' ? describe : describe.skip)('on Linux', () => {
    it('is not taken from a stopped holder, even when its socket can queue no more probes', async () => {
      const holder = startProcess(contender, 'hold', path);
      await holder.said('holding');
      holder.child.kill('SIGSTOP');
      for (let probe = 0; probe < 600; probe++) assert.ok(await new FileLock(path).isHeld());
      await assert.rejects(tryLock(50), { code: 'busy' });
    });

    it('clears away what killed processes left', async () => {
      const dead = [startProcess(contender, 'idle', path), startProcess(contender, 'idle', path)];
      await Promise.all(dead.map(({ said }) => said('idle')));
      await startProcess(contender, 'hold', path).said('holding');
      await killProcesses();
      await tryLock();
      assert.equal(fs.existsSync(path), false);
    });
  });
});
