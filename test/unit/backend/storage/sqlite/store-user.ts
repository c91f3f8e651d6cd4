/* Uses a store from another process, in the way that its first argument names. */
import fs from 'node:fs';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { openStoreInWorker } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/store-thread';
import { readyAndGo } from '../../system/lock/processes';
import { step } from './workload';

const [role, file, id] = process.argv.slice(2);

async function main() {
  switch (role) {
    case 'write': {
      const store = await openSqliteStore(file);
      for (let n = Number((await store.head(id))?.summary ?? 0) + 1; ; n++) {
        await store.append(step(id, n));
        fs.writeSync(1, `${n}\n`);
      }
    }
    case 'create':
      await readyAndGo();
      return (await openSqliteStore(file)).append(step(id, 1));
    case 'lease':
      setInterval(() => undefined, 1000);
      await (await openStoreInWorker(file)).lease(id);
      return console.log('leased');
    case 'leave-open':
      for (const store of [await openSqliteStore(file), await openStoreInWorker(file)]) {
        store.watch(() => undefined);
        await store.lease(id);
      }
  }
}

void main();
