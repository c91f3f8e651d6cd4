import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { blobOf, type Blob } from '../../../../src/extension/modules/chat/backend/events/blob';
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

/** A file that does not compress, and then `edits` versions of it, each with a line inserted into the one before. */
export function versions(seed: string, length: number, edits: number): Blob[] {
  const all = [blobOf(noise(seed, length))];
  for (let edit = 1; edit <= edits; edit++) {
    const { hash, bytes } = all[edit - 1];
    const at = noise(`${seed} ${edit}`, 4).readUInt32BE() % bytes.length;
    const edited = Buffer.concat([bytes.subarray(0, at), Buffer.from(`line ${edit}\n`), bytes.subarray(at)]);
    all.push({ ...blobOf(edited), similar: [hash] });
  }
  return all;
}

/** Checks that a store gives back each of these blobs. */
export async function assertHolds(store: StateStore, blobs: readonly Blob[]) {
  for (const { hash, bytes } of blobs) assert.ok(Buffer.from(bytes).equals(await store.blob(hash)), hash);
}
