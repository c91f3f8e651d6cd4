import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { blobNamesIn } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openJsonStore } from '../../../../../src/extension/modules/chat/backend/storage/json/json-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { makeFolder } from '../../../../support/folders';
import { frozen, frozenVersions } from '../../../../support/frozen';
import { append, assertHolds, versions } from '../appends';
import { withStore } from '../sqlite/workload';

async function contentsOf(store: StateStore) {
  const heads = await store.list('session');
  const records = await Promise.all(heads.map(({ id }) => store.read(id)));
  const hashes = new Set(records.flat().flatMap(({ data }) => [...blobNamesIn(data)]));
  const blobs = await Promise.all([...hashes].map((hash) => store.blob(hash).then(Buffer.from, ({ code }) => code)));
  return { heads, records, blobs, hits: await store.search('lighthouse') };
}

describe('the frozen JSON stores', () => {
  for (const version of frozenVersions()) {
    it(`hold in ${version} what the SQLite store beside them holds, and can be added to`, async () => {
      const folder = makeFolder();
      fs.cpSync(join(frozen, version), folder, { recursive: true });
      const store = await openJsonStore(join(folder, 'json'));
      try {
        const found = await contentsOf(store);
        assert.deepEqual(found, await withStore(join(folder, 'store.sqlite'), contentsOf));
        assert.ok(found.hits.length > 0 && found.blobs.some(Buffer.isBuffer));
        assert.equal((await store.head('sample'))?.summary, '[\n]');
        assert.deepEqual(await store.snapshot('sample'), { position: 1, data: '{"n":1}' });
        const format = () => fs.readFileSync(join(folder, 'json/greenroom.json'), 'utf8');
        assert.equal(format(), fs.readFileSync(join(frozen, version, 'json/greenroom.json'), 'utf8'));
        const edited = versions('later', 2e4, 2);
        await store.append(append(found.heads[0].id, found.heads[0].position, { blobs: edited }));
        await assertHolds(store, edited);
        assert.deepEqual(
          [format(), new Set((await contentsOf(store)).blobs)],
          ['{"format":2}\n', new Set(found.blobs)],
        );
      } finally {
        await store.close();
      }
    });
  }
});
