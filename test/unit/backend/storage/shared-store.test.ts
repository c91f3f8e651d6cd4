import assert from 'node:assert/strict';
import { openStoreInFolder, shareStore } from '../../../../src/extension/modules/chat/backend/storage/shared-store';
import { makeFolder } from '../../../support/folders';

describe('a shared store', () => {
  it('is opened once for a place, and closed with its last user', async () => {
    const folder = makeFolder();
    const [first, second] = await Promise.all([
      openStoreInFolder('json', folder),
      openStoreInFolder('json', `${folder}/.`),
    ]);
    assert.equal(first.store, second.store);
    await first.close();
    assert.deepEqual(await second.store.list('session'), []);
    await second.close();
    await assert.rejects(second.store.list('session'), { message: /closed/ });
  });

  it('is tried again after it failed to open', async () => {
    for (const message of ['first', 'second']) {
      await assert.rejects(
        shareStore('place', () => Promise.reject(new Error(message))),
        { message },
      );
    }
  });
});
