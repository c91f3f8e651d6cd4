/* The changes that span the tables. Each runs inside a transaction that holds the store's write lock. */
import {
  checkDeletion,
  checkPosition,
  checkValues,
  headAfter,
  positionedRecords,
  spareSnapshots,
} from '../append-rules';
import type { Append } from '../state-store';
import type { PostgresConnection } from './connection';
import { readHead } from './reads';
import { checksumOf, streamKey } from './rows';
import { indexTexts } from './search';

/** Bytes are read back as hexadecimal text, which must fit in one string. */
const MOST_BYTES = 128 * 1024 * 1024;

/** Stores an append as a part of `change`, or throws if the stream is not where its writer saw it. */
export async function appendToStream(db: PostgresConnection, append: Append, change: number): Promise<void> {
  checkValues(append, MOST_BYTES);
  checkPosition(append, await readHead(db, append.id));
  const { id, kind, position, updatedAt, summary } = headAfter(append);
  await Promise.all([
    db.rows(
      `INSERT INTO ${db.schema}.streams VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (stream)
       DO UPDATE SET (position, updated_at, summary, change, turn) = ($4, $5, $6, $7, excluded.turn)`,
      streamKey(id),
      Buffer.from(id),
      kind,
      position,
      updatedAt,
      Buffer.from(summary),
      change,
    ),
    ...writeRecords(db, append),
    ...writeBlobs(db, append),
    ...indexTexts(db, append),
  ]);
  if (append.snapshot !== undefined) await writeSnapshot(db, id, position, Buffer.from(append.snapshot));
}

/** Removes a stream and all that only it holds. False if there was no such stream. */
export async function deleteStream(
  db: PostgresConnection,
  id: string,
  change: number,
  expected?: number,
): Promise<boolean> {
  const head = await readHead(db, id);
  checkDeletion(id, head?.position ?? 0, expected);
  if (!head) return false;
  const [{ schema }, stream] = [db, streamKey(id)];
  await Promise.all([
    db.rows(
      `DELETE FROM ${schema}.blobs WHERE hash IN (SELECT hash FROM ${schema}.holdings WHERE stream = $1)
       AND NOT EXISTS (SELECT 1 FROM ${schema}.holdings WHERE hash = blobs.hash AND stream <> $1)`,
      stream,
    ),
    ...['holdings', 'texts', 'snapshots', 'records', 'streams'].map((table) =>
      db.rows(`DELETE FROM ${schema}.${table} WHERE stream = $1`, stream),
    ),
    db.rows(`INSERT INTO ${schema}.deletions VALUES ($1, $2)`, change, Buffer.from(id)),
  ]);
  return true;
}

function writeRecords(db: PostgresConnection, append: Append): Promise<unknown>[] {
  const stream = streamKey(append.id);
  return positionedRecords(append).map(({ position, type, version, at, data }) => {
    const bytes = Buffer.from(data);
    const checksum = checksumOf([append.id, position, type, version, at], bytes);
    return db.rows(
      `INSERT INTO ${db.schema}.records VALUES ($1, $2, $3, $4, $5, $6, $7)`,
      stream,
      position,
      Buffer.from(type),
      version,
      at,
      bytes,
      checksum,
    );
  });
}

/** A copy that is there already is replaced only if it is damaged. */
function writeBlobs(db: PostgresConnection, { id, blobs }: Append): Promise<unknown>[] {
  return blobs.flatMap(({ hash, bytes }) => [
    db.rows(
      `INSERT INTO ${db.schema}.blobs VALUES ($1, $2) ON CONFLICT (hash) DO UPDATE SET bytes = $2 WHERE blobs.bytes <> $2`,
      hash,
      bytes,
    ),
    db.rows(`INSERT INTO ${db.schema}.holdings VALUES ($1, $2) ON CONFLICT DO NOTHING`, streamKey(id), hash),
  ]);
}

async function writeSnapshot(db: PostgresConnection, id: string, position: number, data: Buffer): Promise<void> {
  const stream = streamKey(id);
  const [, all] = await Promise.all([
    db.rows(
      `INSERT INTO ${db.schema}.snapshots VALUES ($1, $2, $3, $4)
       ON CONFLICT (stream, position) DO UPDATE SET (data, checksum) = ($3, $4)`,
      stream,
      position,
      data,
      checksumOf([id, position], data),
    ),
    db.rows<{ position: number }>(`SELECT position FROM ${db.schema}.snapshots WHERE stream = $1`, stream),
  ]);
  const spare = spareSnapshots(all.map((row) => row.position));
  await db.rows(`DELETE FROM ${db.schema}.snapshots WHERE stream = $1 AND position = ANY ($2)`, stream, spare);
}
