/* What the frozen fixtures of the stores on servers hold. Those never change, so neither may this. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { blobOf } from '../../../../src/extension/modules/chat/backend/events/blob';
import { CallPermissions } from '../../../../src/extension/modules/chat/backend/storage/permissions';
import type { StateStore } from '../../../../src/extension/modules/chat/backend/storage/state-store';
import { contentsOf, copyOf, frozen } from '../../../support/frozen';
import { append, appendAll, assertHolds, noise, record, said, versions } from './appends';
import { withStore } from './sqlite/workload';

const blob = blobOf(noise('sample', 40));
const saved = 'saved-state:"Zoë"';
const text = 'Café getUserName 数据库 =>';
const records = [said(text), record(blob.hash, 'file'), record('last')];

/** Stores one of everything: an import, a plain append, a blob, a snapshot, a deletion and a permission. */
export async function writeSample(store: StateStore) {
  await appendAll(store, [
    append('a', 0, { records: records.slice(0, 2), blobs: [blob], snapshot: '{"n":2}' }),
    append('gone', 0),
  ]);
  await store.append(append('a', 2, { records: records.slice(2), updatedAt: 2 }));
  await store.append(append(saved, 0, { kind: 'saved-state' }));
  await store.delete('gone');
  await new CallPermissions(store).allow('lines', ['npm test']);
}

/** Checks that a store holds what `writeSample` stored, and the history since v2, and can be added to and shrunk. */
export async function checkSample(store: StateStore, version: string) {
  const history = version === 'v1' ? [] : await withStore(copyOf(join(frozen, version, 'store.sqlite')), contentsOf);
  const others = (await contentsOf(store)).filter(({ head }) => head.id !== 'a' && head.id !== saved);
  assert.deepEqual(others, history);
  const head = { id: 'a', kind: 'session', position: 3, updatedAt: 2, summary: '{"title":"t"}' };
  assert.deepEqual(await store.head('a'), head);
  assert.equal((await store.head(saved))?.kind, 'saved-state');
  assert.deepEqual((await new CallPermissions(store).read()).lines, ['npm test']);
  for (const query of ['cafe', 'caf', 'user', 'getusername', '据库', '=>'])
    assert.equal((await store.search(query)).find(({ stream }) => stream === 'a')?.snippet, text, query);

  const edited = versions('later', 2e4, 2);
  await store.append(append('a', 3, { blobs: edited }));
  await store.shrink();
  await assertHolds(store, edited);
  assert.deepEqual(
    await store.read('a', { through: 3 }),
    records.map(({ type, version, at, data }, index) => ({ position: index + 1, type, version, at, data })),
  );
  assert.deepEqual(await store.snapshot('a'), { position: 2, data: '{"n":2}' });
  assert.deepEqual(Buffer.from(await store.blob(blob.hash)), Buffer.from(blob.bytes));
}
