import assert from 'node:assert/strict';
import { blobOf } from '../../../../src/extension/modules/chat/backend/events/blob';
import { openMemoryStore } from '../../../../src/extension/modules/chat/backend/storage/memory-store';
import { append, noise } from './appends';
import { storeContract } from './store-contract';

describe('openMemoryStore', () => {
  storeContract(() => Promise.resolve(openMemoryStore()), { lacks: ['keeping', 'sharing'] });

  it('is not changed by what a caller does to the bytes that it gave or got', async () => {
    const store = openMemoryStore();
    const blob = blobOf(noise('b', 9));
    await store.append(append('a', 0, { blobs: [blob] }));
    blob.bytes.fill(0);
    (await store.blob(blob.hash)).fill(0);
    assert.deepEqual(Buffer.from(await store.blob(blob.hash)), noise('b', 9));
  });
});
