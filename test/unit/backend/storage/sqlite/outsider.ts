import fs from 'node:fs';
import { SqliteConnection } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/connection';
import { startPageIo } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/page-io';

/** Uses the database `file` directly, as a person with an SQLite shell would. */
export async function byHand<T>(file: string, use: (db: SqliteConnection) => T) {
  const db = new SqliteConnection(await startPageIo(), file);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

/** Overwrites part of a file. */
export function overwrite(file: string, offset: number, bytes: Buffer) {
  const contents = fs.readFileSync(file);
  bytes.copy(contents, offset);
  fs.writeFileSync(file, contents);
}
