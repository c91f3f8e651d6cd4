import assert from 'node:assert/strict';
import { openMemoryStore } from '../../../../src/extension/modules/chat/backend/storage/memory-store';
import { StoredList } from '../../../../src/extension/modules/chat/backend/storage/permissions';
import { append, record } from './appends';

describe('a stored list', () => {
  it('allows nothing if a newer release wrote it, and is left as it is', async () => {
    const store = openMemoryStore();
    await store.append(append('list', 0, { kind: 'settings', records: [{ ...record(['a']), version: 2 }] }));
    const list = new StoredList(store, 'list');
    assert.deepEqual(await list.read(), []);
    await assert.rejects(
      list.update(() => ['b']),
      { code: 'too-new' },
    );
    assert.equal((await store.head('list'))?.position, 1);
  });
});
