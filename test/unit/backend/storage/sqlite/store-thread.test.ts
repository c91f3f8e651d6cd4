import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import {
  examineStore,
  openStoreInWorker,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/store-thread';
import { makeFolder } from '../../../../support/folders';
import { storeContract } from '../store-contract';
import { overwrite } from './outsider';
import { step, wholeSteps, withStore } from './workload';

describe('openStoreInWorker', () => {
  storeContract((folder) => openStoreInWorker(join(folder, 'new', 'greenroom.sqlite')));
});

describe('examineStore', () => {
  it('repairs a store that cannot be opened, which can then be opened and backed up', async () => {
    const file = join(makeFolder(), 'greenroom.sqlite');
    await withStore(file, (store) => store.append(step('a', 1)));
    overwrite(file, 0, Buffer.alloc(100));
    await assert.rejects(openStoreInWorker(file), { code: 'damaged' });

    assert.ok(fs.existsSync((await examineStore(file)).keptAside!));
    const store = await openStoreInWorker(file);
    await store.backup(`${file}.copy`);
    await store.close();
    assert.equal(await withStore(`${file}.copy`, (copy) => wholeSteps(copy, 'a')), 1);
  });
});
