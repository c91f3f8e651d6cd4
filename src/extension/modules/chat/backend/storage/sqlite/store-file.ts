/*
 * How a store's file comes to be. The caller holds the store's lock.
 *
 * 1. A store is built under another name and renamed into place, so the file is never a half-made store.
 * 2. Hence a file that is not a whole store is damaged, and only a repair replaces it.
 * 3. A redo log belongs to one file. That file is synced, and the log durably gone, before another takes the name.
 */
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { syncFile, syncFolder, syncPath } from '../durable-files';
import { storeDamaged } from '../store-errors';
import { SqliteConnection } from './connection';
import { checkFormat, migrate } from './migrations';
import { pageSize, PlainFile } from './page-file';
import type { PageIo } from './page-io';
import { redoLogOf } from './redo-log';

// The file makes commits atomic, in SQLite's place. Deleted rows are overwritten, so that they are really gone and a
// repair cannot bring them back.
const settings = `
  PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;`;

/** The one name of a store that may be reached through a link, so that it has one lock and one log. */
export function storeFileAt(file: string): string {
  return fs.existsSync(file) ? fs.realpathSync(file) : resolve(file);
}

/** The name of the lock that guards the store `file`. */
export function lockOf(file: string): string {
  return `${file}.lock`;
}

/** Where a file is prepared before it takes its place beside the store `file`. */
export function draftOf(file: string): string {
  return `${file}.draft`;
}

/** Whether there is anything to open. An empty file counts only if its log shows that it was once a store. */
export function storeExists(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats !== undefined && (stats.size > 0 || fs.existsSync(redoLogOf(file)));
}

/** Opens a store that exists, finishing the recovery from a crash and bringing it up to this release's format. */
export function connect(io: PageIo, file: string): SqliteConnection {
  // SQLite would take an empty file for a new database.
  if (fs.statSync(file).size <= 1) throw storeDamaged(file, 'the file is empty');
  const db = new SqliteConnection(io, file);
  try {
    checkFormat(db);
    db.script(settings);
    migrate(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Puts a new store at `file` in one step, with the rows that `fill` gives it. */
export function createStore(io: PageIo, file: string, fill?: (db: SqliteConnection) => void): void {
  const draft = draftOf(file);
  fs.rmSync(draft, { force: true });
  try {
    const db = new SqliteConnection(io, draft, PlainFile.create(draft));
    try {
      db.script(`PRAGMA page_size = ${pageSize}; PRAGMA auto_vacuum = INCREMENTAL; ${settings}`);
      migrate(db);
      // SQLite only needs this number to change with the schema. A random start marks each store's header as its own,
      // so that no other store's redo log is taken for this one's.
      db.script(`PRAGMA schema_version = ${randomInt(2 ** 30)}`);
      if (fill) db.transaction(() => fill(db));
    } finally {
      db.close();
    }
    if (fs.existsSync(file)) syncFile(file);
    fs.rmSync(redoLogOf(file), { force: true });
    syncFolder(dirname(file));
    fs.renameSync(draft, file);
    syncPath(file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
