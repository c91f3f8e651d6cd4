import { resolve } from 'node:path';
import { readSpool } from '../archive/spool';
import { FileLeases } from '../lock/leases';
import { releaseReserve } from '../reserve';
import { isDiskFull } from '../store-errors';
import { backUp } from './backup';
import { SqliteChangeFeed } from './change-feed';
import type { SqliteConnection } from './connection';
import { checkFormat } from './migrations';
import { startPageIo } from './page-io';
import { searchIndex } from './search/search-index';
import { SharedDatabase } from './shared-database';
import { cutOffFreePages, deleteWithLittleRoom, measureUsage, shrink, shrinkWithLittleRoom } from './space';
import type { SqliteStateStore } from './sqlite-state-store';
import { storeFileAt } from './store-file';
import { appendToStream, deleteStream } from './streams';
import { readBlob } from './tables/blobs';
import { listHeads, readHead } from './tables/heads';
import { readRecords } from './tables/records';
import { readSnapshot } from './tables/snapshots';

export type { SqliteStateStore };

/** Opens the store at `path`, creating it if there is none. Its work blocks the calling thread. */
export async function openSqliteStore(path: string): Promise<SqliteStateStore> {
  const file = storeFileAt(path);
  const database = new SharedDatabase(await startPageIo(), file, (db) => feed.observe(db));
  const feed: SqliteChangeFeed = new SqliteChangeFeed(file, (work) => database.transaction(work));
  const leases = new FileLeases(file);
  const upkeep = (work: (db: SqliteConnection) => void): Promise<void> =>
    database.exclusively((db) => {
      checkFormat(db);
      work(db);
    });
  const ifDiskIsFull = (retry: () => Promise<void>) => (error: unknown) => {
    if (!isDiskFull(error)) throw error;
    releaseReserve(file);
    return retry();
  };
  const deleteOnFullDisk = async (id: string, expected?: number): Promise<void> => {
    await upkeep((db) => deleteWithLittleRoom(db, id, expected));
    // The deletion stands, and must not look failed. A cleanup does the rest, or says why it cannot.
    await upkeep(cutOffFreePages).catch(() => undefined);
  };
  try {
    await database.transaction(() => undefined);
  } catch (error) {
    await database.close();
    throw error;
  }
  return {
    append: (append) => database.transaction((db) => appendToStream(db, append)),
    read: (id, range) => database.transaction((db) => readRecords(db, id, range)),
    snapshot: (id, through) => database.transaction((db) => readSnapshot(db, id, through)),
    blob: (hash) => database.transaction((db) => readBlob(db, hash)),
    head: (id) => database.transaction((db) => readHead(db, id)),
    list: (kind) => database.transaction((db) => listHeads(db, kind)),
    appendAll: (spool) =>
      database.transaction((db) => {
        for (const append of readSpool(spool)) appendToStream(db, append);
      }),
    delete: (id, expected) =>
      database
        .transaction((db) => deleteStream(db, id, expected))
        .catch(ifDiskIsFull(() => deleteOnFullDisk(id, expected))),
    search: (query, options) => database.transaction((db) => searchIndex(db, query, options)),
    usage: () => database.transaction(measureUsage),
    shrink: () => upkeep(shrink).catch(ifDiskIsFull(() => upkeep(shrinkWithLittleRoom))),
    backup: (target) => database.transaction(() => backUp(file, resolve(target))),
    watch: (listener) => feed.listeners.add(listener),
    lease: (name, waitMs) => leases.take(name, waitMs),
    isLeased: (name) => leases.isHeld(name),
    async close() {
      feed.listeners.clear();
      // A lease may be what entitles a write under way, so it outlasts that write.
      await database.close();
      await leases.close();
    },
  };
}
