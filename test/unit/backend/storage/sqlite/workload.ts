import assert from 'node:assert/strict';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import {
  openSqliteStore,
  type SqliteStateStore,
} from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { append, noise, record } from '../appends';

/** Opens the store `file` for as long as `use` runs. */
export async function withStore<T>(file: string, use: (store: SqliteStateStore) => Promise<T>) {
  const store = await openSqliteStore(file);
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}

/** A stream's step `n`, counted from 1: two records, a blob and a snapshot, some of them larger than a page. */
export function step(id: string, n: number) {
  const text = noise(`${id} ${n}`, n % 3 === 0 ? 3000 : 300).toString('hex');
  return append(id, 2 * (n - 1), {
    records: [record(text), record(n, 'count')],
    blobs: [blobOf(noise(text, n % 2 === 0 ? 6000 : 60))],
    snapshot: `${n}`,
    summary: `${n}`,
  });
}

/** How many steps a stream holds. Fails unless each one is whole. */
export async function wholeSteps(store: StateStore, id: string) {
  const count = Number((await store.head(id))?.summary ?? 0);
  const steps = Array.from({ length: count }, (_, index) => step(id, index + 1));
  const records = steps.flatMap((each) => each.records).map((each, index) => ({ ...each, position: index + 1 }));
  assert.deepEqual(await store.read(id), records);
  assert.equal((await store.snapshot(id))?.data, steps.at(-1)?.snapshot);
  for (const { hash } of steps.flatMap(({ blobs }) => blobs)) await store.blob(hash);
  await assert.rejects(store.blob(step(id, count + 1).blobs[0].hash), { code: 'not-found' });
  return count;
}
