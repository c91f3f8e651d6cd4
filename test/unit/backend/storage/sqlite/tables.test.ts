import assert from 'node:assert/strict';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { makeFolder } from '../../../../support/folders';
import { append, noise, record } from '../appends';
import { byHand } from './outsider';
import { withStore } from './workload';

describe('the table of records', () => {
  it('holds a message and its searchable text in less than the message, as zlib that other programs read', async () => {
    const file = join(makeFolder(), 'store');
    const text = `Zoë ${noise('message', 1000).toString('hex')}`;
    const message = record({ text });
    await withStore(file, async (store) => {
      await store.append(append('a', 0, { records: [{ ...message, text }] }));
      assert.deepEqual(await store.read('a'), [{ ...message, position: 1 }]);
    });
    const [[size, data]] = await byHand(file, (db) => db.run('SELECT json_bytes, data FROM records'));
    assert.ok(data instanceof Uint8Array && data.length < text.length * 0.7);
    assert.equal(inflateSync(data).toString('utf8', 0, Number(size)), message.data);
  });
});
