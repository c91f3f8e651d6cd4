import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openStoreInWorker } from '../../storage/sqlite/store-thread';
import type { StateStore } from '../../storage/state-store';
import { writeNew } from '../upkeep/new-target';
import { copyHistory } from './copy-history';

/** The spool, the redo log and the copy itself. */
const COPIES = 3;
const SLACK_BYTES = 16 * 1024 * 1024;

/** Backs up any store as a SQLite file, which `relink` takes. It is put together under `scratch`, if that has room. */
export function backUpAsSqlite(store: StateStore, file: string, scratch: string): Promise<void> {
  return writeNew(file, async (draft) => {
    const { bavail, bsize } = fs.statfsSync(scratch);
    const hasRoom = bavail * bsize > COPIES * (await store.usage()).bytes + SLACK_BYTES;
    const folder = fs.mkdtempSync(join(hasRoom ? scratch : tmpdir(), 'backup-'));
    try {
      const copy = await openStoreInWorker(join(folder, 'copy.sqlite'));
      await copyHistory(store, copy, join(folder, 'spool'))
        .then(() => copy.backup(draft))
        .finally(() => copy.close());
    } finally {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  });
}
