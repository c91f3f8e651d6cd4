import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { append, record } from '../appends';

/** Adds so many records without a text that a SQLite store indexes all that it has. */
export async function indexTail(store: StateStore) {
  const records = Array.from({ length: 256 }, () => record(0));
  await store.append(append('filler', (await store.head('filler'))?.position ?? 0, { records }));
}
