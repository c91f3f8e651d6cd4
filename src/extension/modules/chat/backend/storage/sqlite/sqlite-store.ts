import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { GreenroomError } from '../../../../../../shared/errors';
import { releaseReserve } from '../../system/disk-reserve';
import { copyDurably, isDiskFull } from '../../system/files';
import { FileLeases } from '../file-leases';
import { readSpool } from '../spool';
import type { Append, StateStore } from '../state-store';
import { explainFileError } from '../store-errors';
import { SqliteChangeFeed } from './change-feed';
import type { SqliteConnection } from './connection';
import { startPageIo } from './page-io';
import { searchIndex } from './search-index';
import { SharedDatabase } from './shared-database';
import { checkFormat, removeMigrationBackups, storeFileAt } from './store-file';
import { listHeads, readBlob, readHead, readRecords, readSnapshot } from './tables';
import {
  appendToStream,
  cutOffFreePages,
  deleteStream,
  deleteWithLittleRoom,
  measureUsage,
  shrink,
  shrinkWithLittleRoom,
} from './writes';

/** A store that is one SQLite file. */
export interface SqliteStateStore extends StateStore {
  /** Writes a consistent, durable copy that opens as a store. Rejects with `refused` if `target` exists. */
  backup(target: string): Promise<void>;
}

/** Opens the store at `path`, creating it if there is none. Its work blocks the calling thread. */
export async function openSqliteStore(path: string): Promise<SqliteStateStore> {
  const file = storeFileAt(path);
  const database = new SharedDatabase(await startPageIo(), file, (db) => feed.observe(db));
  const feed: SqliteChangeFeed = new SqliteChangeFeed(file, (work) => database.transaction(work));
  const leases = new FileLeases(file);
  const appendEach = (appends: Iterable<Append>): Promise<void> =>
    database.transaction(
      (db) => {
        for (const append of appends) appendToStream(db, append);
      },
      { appends: true },
    );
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
    // The deletion is stored, so it must not look failed. The next cleanup shortens the file, or says why it cannot.
    await upkeep(cutOffFreePages).catch(() => undefined);
  };
  try {
    await database.transaction(() => undefined);
  } catch (error) {
    await database.close();
    throw error;
  }
  return {
    append: (append) => appendEach([append]),
    read: (id, range) => database.transaction((db) => readRecords(db, id, range)),
    snapshot: (id, through) => database.transaction((db) => readSnapshot(db, id, through)),
    blob: (hash) => database.transaction((db) => readBlob(db, hash)),
    head: (id) => database.transaction((db) => readHead(db, id)),
    list: (kind, filter) => database.transaction((db) => listHeads(db, kind, filter)),
    appendAll: (spool) => appendEach(readSpool(spool)),
    delete: (id, expected) =>
      database
        .transaction((db) => deleteStream(db, id, expected))
        .catch(ifDiskIsFull(() => deleteOnFullDisk(id, expected))),
    search: (query, options) => database.transaction((db) => searchIndex(db, query, options)),
    usage: (options) => database.transaction((db) => measureUsage(db, options)),
    async shrink() {
      await upkeep(shrink).catch(ifDiskIsFull(() => upkeep(shrinkWithLittleRoom)));
      // They go last, so that a store which the shrink finds damaged keeps them.
      await upkeep(() => removeMigrationBackups(file));
    },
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

/** Copies the store `file` to `target`. The caller is inside a transaction, so the file is whole and at rest. */
function backUp(file: string, target: string): void {
  try {
    if (fs.lstatSync(target, { throwIfNoEntry: false })) {
      throw new GreenroomError('refused', `Can't back up to ${target}: it exists. Choose another name.`);
    }
    fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    copyDurably(file, target, join(dirname(target), `greenroom-${randomUUID()}.partial`));
  } catch (error) {
    throw explainFileError(target, error);
  }
}
