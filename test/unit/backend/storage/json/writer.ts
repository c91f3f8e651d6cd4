/* Appends to one stream of a JSON store for ever, racing other writers, and prints each step that it stored. */
import fs from 'node:fs';
import { blobOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openJsonStore } from '../../../../../src/extension/modules/chat/backend/storage/json/json-store';
import { hasCode } from '../../../../../src/shared/errors';
import { append, noise, record } from '../appends';

async function main() {
  const store = await openJsonStore(process.argv[2]);
  for (;;) {
    const position = (await store.head('a'))?.position ?? 0;
    const blobs = position % 2 === 0 ? [blobOf(noise(`${position}`, 99))] : [];
    try {
      await store.append(append('a', position, { records: [record(process.pid)], blobs }));
      fs.writeSync(1, `${position}\n`);
    } catch (error) {
      if (!hasCode(error, 'stale')) throw error;
    }
  }
}

void main();
