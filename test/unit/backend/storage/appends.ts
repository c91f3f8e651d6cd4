import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeToSpool } from '../../../../src/extension/modules/chat/backend/storage/spool';
import type { Append, NewRecord, StateStore } from '../../../../src/extension/modules/chat/backend/storage/state-store';
import { openScratch } from '../../../../src/extension/modules/chat/backend/system/files';

/** A record that holds `value`. */
export function record(value: unknown, type = 'note'): NewRecord {
  return { type, version: 1, at: 1_700_000_000_000, data: JSON.stringify(value) };
}

/** A record that a search finds by `text`. */
export function said(text: string): NewRecord {
  return { ...record(0), text };
}

/** An append of one record, unless `rest` says otherwise. */
export function append(id: string, expected: number, rest: Partial<Append> = {}): Append {
  const records = [record(`${id} ${expected + 1}`)];
  return { id, kind: 'session', expected, updatedAt: 1, summary: '{"title":"t"}', records, blobs: [], ...rest };
}

/** Gives a store these appends in one spool. */
export async function appendAll(store: StateStore, appends: readonly Append[]) {
  const spool = openScratch(join(tmpdir(), 'greenroom-spool'));
  try {
    for (const each of appends) writeToSpool(spool, each);
    await store.appendAll(spool);
  } finally {
    fs.closeSync(spool);
  }
}

/** Bytes that look random and do not compress, and are the same for the same seed. */
export function noise(seed: string, length: number) {
  return createHash('shake256', { outputLength: length }).update(seed).digest();
}
