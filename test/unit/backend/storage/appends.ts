import { createHash } from 'node:crypto';
import type { Append, NewRecord } from '../../../../src/extension/modules/chat/backend/storage/state-store';

/** A record that holds `value`. */
export function record(value: unknown, type = 'note'): NewRecord {
  return { type, version: 1, at: 1_700_000_000_000, data: JSON.stringify(value) };
}

/** An append of one record, unless `rest` says otherwise. */
export function append(id: string, expected: number, rest: Partial<Append> = {}): Append {
  const records = [record(`${id} ${expected + 1}`)];
  return { id, kind: 'session', expected, updatedAt: 1, summary: '{"title":"t"}', records, blobs: [], ...rest };
}

/** Bytes that look random and do not compress, and are the same for the same seed. */
export function noise(seed: string, length: number) {
  return createHash('shake256', { outputLength: length }).update(seed).digest();
}
