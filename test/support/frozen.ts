import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { blobsNamedBy } from '../../src/extension/modules/chat/backend/storage/archive';
import type { StateStore } from '../../src/extension/modules/chat/backend/storage/state-store';
import { historyIn } from '../../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { makeFolder } from './folders';

export const fixtures = path.join(__dirname, '../fixtures');

/** Holds a folder of sample files for each release that changed a format, such as `v1`. */
export const frozen = path.join(fixtures, 'frozen');

/** The names of those folders. */
export const frozenVersions = () => fs.readdirSync(frozen);

/** Stands in a fixture for the folder that its paths started with. */
export const FOLDER = '<folder>';

/** JSON text with `to` in place of `from`, each as a JSON string would spell it. */
export function withFolder(json: string, from: string, to: string) {
  const spelled = (text: string) => JSON.stringify(text).slice(1, -1);
  return json.replaceAll(spelled(from), () => spelled(to));
}

/** A sample that is text. Those after v1 are compressed. */
export function frozenText(version: string, name: string) {
  const file = path.join(frozen, version, name);
  return (version === 'v1' ? fs.readFileSync(file) : gunzipSync(fs.readFileSync(`${file}.gz`))).toString();
}

/** A copy of a sample to open, since opening a store writes beside it. */
export function copyOf(sample: string) {
  const copy = path.join(makeFolder(), path.basename(sample));
  fs.cpSync(sample, copy, { recursive: true });
  return copy;
}

/** Each session and saved state of a store, by id, with its last snapshot and the blobs that it names. */
export async function contentsOf(store: StateStore) {
  const streams = [];
  for (const head of (await historyIn(store)).sort((a, b) => (a.id < b.id ? -1 : 1))) {
    const [records, snapshot] = [await store.read(head.id), await store.snapshot(head.id)];
    const blobs = [];
    for await (const { bytes } of blobsNamedBy(store, records, new Set())) blobs.push(Buffer.from(bytes));
    streams.push({ head, records, snapshot, blobs });
  }
  return streams;
}
