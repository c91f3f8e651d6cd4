/* Uses a lock from another process or thread, in the way that its first argument names. */
import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FileLock, withLock } from '../../../../../src/extension/modules/chat/backend/system/file-lock';
import { readyAndGo } from './processes';

const [role, path, counter] = process.argv.slice(2);
const stayAlive = () => setInterval(() => undefined, 1000);

async function main() {
  const lock = new FileLock(path);
  switch (role) {
    case 'hold':
      stayAlive();
    // falls through
    case 'hold-and-end':
      await lock.take(60_000);
      return console.log('holding');
    case 'idle':
      stayAlive();
      await lock.run(() => undefined);
      return console.log('idle');
    case 'hog':
      await lock.run(() => console.log('hogging'));
      for (;;) await lock.run(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20));
    case 'count':
      await readyAndGo();
      for (let round = 0; round < 100; round++) await withLock(path, increment);
  }
}

async function increment() {
  const count = Number(fs.readFileSync(counter, 'utf8'));
  await nextTurn();
  fs.writeFileSync(counter, String(count + 1));
}

void main();
