/* The table `blobs`, and `holdings`, which says which streams keep each blob alive. */
import { hashOf, type Blob } from '../../../model/blob';
import { storeDamaged, missingBlob } from '../../store-errors';
import { pack, unpack } from '../compression';
import type { SqliteConnection, Row } from '../connection';

/** The columns of `blobs`, in order. */
export const blobColumns = 'hash, size, bytes';

/** What a row of `blobs` holds, or undefined if its bytes do not have its hash. */
export function blobIn([hash, size, packed]: Row): Blob | undefined {
  const bytes = unpack(size, packed);
  return bytes && hashOf(bytes) === hash ? { hash, bytes } : undefined;
}

/** The verified bytes of a blob. */
export function readBlob(db: SqliteConnection, hash: string): Uint8Array {
  const row = blobRow(db, hash);
  const blob = row && blobIn(row);
  // A copy, because zlib can return a slice of a larger buffer, all of which would be sent to another thread.
  if (blob) return new Uint8Array(blob.bytes);
  if (row || db.number('SELECT 1 FROM holdings WHERE hash = ? LIMIT 1', hash)) {
    throw storeDamaged(db.file, `the content ${hash} is unreadable`);
  }
  throw missingBlob(db.file, hash);
}

/** Stores a blob, unless an intact copy is there already. */
export function writeBlob(db: SqliteConnection, { hash, bytes }: Blob): void {
  const row = blobRow(db, hash);
  if (!row || !blobIn(row)) db.run('INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)', hash, bytes.length, pack(bytes));
}

/** Keeps a blob for as long as the stream `id` lives. */
export function holdBlob(db: SqliteConnection, id: string, hash: string): void {
  db.run('INSERT OR IGNORE INTO holdings VALUES (?, ?)', id, hash);
}

/** Lets go of a stream's blobs, and removes those that no other stream holds. */
export function releaseBlobs(db: SqliteConnection, id: string): void {
  db.run(
    `DELETE FROM blobs WHERE hash IN (SELECT hash FROM holdings WHERE stream = ?1)
     AND NOT EXISTS (SELECT 1 FROM holdings WHERE hash = blobs.hash AND stream <> ?1)`,
    id,
  );
  db.run('DELETE FROM holdings WHERE stream = ?', id);
}

function blobRow(db: SqliteConnection, hash: string): Row | undefined {
  return db.run(`SELECT ${blobColumns} FROM blobs WHERE hash = ?`, hash)[0];
}
