import { GreenroomError } from '../../model/errors';
import { copyDurably } from '../durable-files';
import { storeDamaged } from '../store-errors';
import type { SqliteConnection } from './connection';
import { searchSchema } from './search/indexing';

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
  if (version > 0) {
    const backup = `${db.file}.format-${version}`;
    copyDurably(db.file, backup, `${backup}.partial`);
  }
  db.transaction(() => {
    for (const step of steps.slice(version)) db.script(step);
    db.script(`PRAGMA user_version = ${steps.length}`);
  });
}
