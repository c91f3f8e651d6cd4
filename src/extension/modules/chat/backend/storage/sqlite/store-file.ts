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
import { GreenroomError } from '../../../../../../shared/errors';
import { copyDurably, syncFile, syncFolder, syncPath } from '../../system/files';
import { storeDamaged } from '../store-errors';
import { SqliteConnection } from './connection';
import { pageSize, PlainFile } from './page-file';
import type { PageIo } from './page-io';
import { redoLogOf } from './redo-log';
import { searchSchema } from './search-index';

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

/** Opens a store that exists, finishing the recovery from a crash. */
export function connect(io: PageIo, file: string): SqliteConnection {
  // SQLite would take an empty file for a new database.
  if (fs.statSync(file).size <= 1) throw storeDamaged(file, 'the file is empty');
  const db = new SqliteConnection(io, file);
  try {
    checkFormat(db);
    db.script(settings);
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

/** "Grnm", in the file's header: what tells a store from any other SQLite file. */
const applicationId = 0x47726e6d;

/** A store's version is the number of these that it has had. Add to the end; never change one that was released. */
export const migrations: readonly string[] = [
  `PRAGMA application_id = ${applicationId};
   CREATE TABLE streams (
     change INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, position INTEGER NOT NULL,
     updated_at INTEGER NOT NULL, summary TEXT NOT NULL, checksum INTEGER NOT NULL
   );
   CREATE TABLE deletions (change INTEGER PRIMARY KEY, stream TEXT NOT NULL UNIQUE);
   CREATE TABLE records (
     id INTEGER PRIMARY KEY, stream TEXT NOT NULL, kind TEXT NOT NULL, position INTEGER NOT NULL, type TEXT NOT NULL,
     version INTEGER NOT NULL, at INTEGER NOT NULL, json_bytes INTEGER NOT NULL, text_bytes INTEGER NOT NULL,
     data BLOB NOT NULL, checksum INTEGER NOT NULL, UNIQUE (stream, position)
   );
   CREATE INDEX records_by_type ON records (stream, type, position);
   CREATE TABLE snapshots (
     stream TEXT NOT NULL, position INTEGER NOT NULL, size INTEGER NOT NULL, data BLOB NOT NULL,
     checksum INTEGER NOT NULL, UNIQUE (stream, position)
   );
   CREATE TABLE blobs (hash TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, bytes BLOB NOT NULL);
   CREATE TABLE holdings (stream TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (stream, hash)) WITHOUT ROWID;
   CREATE INDEX holdings_by_hash ON holdings (hash);
   ${searchSchema}`,
  '-- A row of `blobs` may be a delta. No table changes.',
];

/** Throws unless the database is a store that this release can use. */
export function checkFormat(db: SqliteConnection): void {
  const version = db.number('PRAGMA user_version');
  if (db.number('PRAGMA application_id') !== applicationId || version < 1) {
    throw storeDamaged(db.file, 'it is not a Greenroom store');
  }
  if (version > migrations.length) {
    throw new GreenroomError(
      'too-new',
      `The store ${db.file} has format ${version}, and this release reads up to ${migrations.length}. ` +
        'It was not changed. Update Greenroom to open it.',
    );
  }
}

/** Applies the steps that the database has not had, in order and in one transaction, after a backup. */
export function migrate(db: SqliteConnection, steps = migrations): void {
  const version = db.number('PRAGMA user_version');
  if (version >= steps.length) return;
  if (version > 0) copyDurably(db.file, ...backupNames(db.file, version));
  db.transaction(() => {
    for (const step of steps.slice(version)) db.script(step);
    db.script(`PRAGMA user_version = ${steps.length}`);
  });
}

/** Removes the copies that `migrate` made or began, which keep sessions that were deleted since. */
export function removeMigrationBackups(file: string): void {
  for (let version = 1; version < migrations.length; version++) {
    for (const name of backupNames(file, version)) fs.rmSync(name, { force: true });
  }
}

function backupNames(file: string, version: number): [whole: string, partial: string] {
  return [`${file}.format-${version}`, `${file}.format-${version}.partial`];
}
