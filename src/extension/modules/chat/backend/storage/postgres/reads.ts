/* Each read is one statement, so it takes one round trip and sees one moment. */
import { hashOf } from '../../model/blob';
import type { RecordRange, Snapshot, StoredRecord, StreamHead, StreamKind } from '../state-store';
import { missingBlob } from '../store-errors';
import type { PostgresConnection } from './connection';
import { damaged } from './postgres-errors';
import { checksumOf, streamKey } from './rows';

interface HeadRow {
  readonly id: Buffer;
  readonly kind: StreamKind;
  readonly position: number;
  readonly updated_at: number;
  readonly summary: Buffer;
}

interface CheckedRow {
  readonly position: number;
  readonly data: Buffer;
  readonly checksum: number;
}

interface RecordRow extends CheckedRow {
  readonly type: Buffer;
  readonly version: number;
  readonly at: number;
}

const LARGEST_INTEGER = 2 ** 31 - 1;

/** The head of the stream `id`, if it exists. */
export async function readHead(db: PostgresConnection, id: string): Promise<StreamHead | undefined> {
  return (await db.rows<HeadRow>(`SELECT * FROM ${db.schema}.streams WHERE stream = $1`, streamKey(id))).map(headOf)[0];
}

/** The heads of one kind, most recently updated first. */
export async function listHeads(db: PostgresConnection, kind: StreamKind): Promise<StreamHead[]> {
  const query = `SELECT * FROM ${db.schema}.streams WHERE kind = $1 ORDER BY updated_at DESC, turn DESC`;
  return (await db.rows<HeadRow>(query, kind)).map(headOf);
}

/** The records in `range`, each one verified. */
export async function readRecords(
  db: PostgresConnection,
  id: string,
  range: RecordRange = {},
): Promise<StoredRecord[]> {
  const [after, through, limit] = [bounded(range.after ?? 0), bounded(range.through), bounded(range.limit)];
  const order = `ORDER BY position ${range.newestFirst ? 'DESC' : 'ASC'}`;
  const rows = await db.rows<{ last: number } & (RecordRow | { position: null })>(
    `SELECT last, found.* FROM (SELECT position AS last FROM ${db.schema}.streams WHERE stream = $1) head LEFT JOIN (
       SELECT position, type, version, at, data, checksum FROM ${db.schema}.records
       WHERE stream = $1 AND position > $2 AND position <= $3 AND ($5::bytea[] IS NULL OR type = ANY ($5))
       ${order} LIMIT $4
     ) found ON true ${order}`,
    streamKey(id),
    after,
    through,
    limit,
    range.types?.map((type) => Buffer.from(type)),
  );
  const records = rows.flatMap((row) => (row.position === null ? [] : verified(db, id, row)));
  const end = Math.min(through, rows[0]?.last ?? 0);
  for (let index = 0; !range.types && index < Math.min(limit, end - after); index++) {
    const position = range.newestFirst ? end - index : after + 1 + index;
    if (records[index]?.position !== position) throw damaged(db.address, `record ${position} of ${id} is missing`);
  }
  return records;
}

/** The newest intact snapshot at or before `through`. */
export async function readSnapshot(
  db: PostgresConnection,
  id: string,
  through?: number,
): Promise<Snapshot | undefined> {
  const [row] = await db.rows<CheckedRow>(
    `SELECT * FROM ${db.schema}.snapshots WHERE stream = $1 AND position <= $2 ORDER BY position DESC LIMIT 1`,
    streamKey(id),
    bounded(through),
  );
  if (!row) return undefined;
  const { position, data, checksum } = row;
  if (checksum === checksumOf([id, position], data)) return { position, data: data.toString() };
  return position > 0 ? readSnapshot(db, id, position - 1) : undefined;
}

/** The verified bytes of a blob. */
export async function readBlob(db: PostgresConnection, hash: string): Promise<Uint8Array> {
  const query = `SELECT bytes FROM ${db.schema}.holdings LEFT JOIN ${db.schema}.blobs USING (hash) WHERE hash = $1 LIMIT 1`;
  const [row] = hash.includes('\0') ? [] : await db.rows<{ bytes: Buffer | null }>(query, hash);
  if (!row) throw missingBlob(db.address.name, hash);
  if (row.bytes && hashOf(row.bytes) === hash) return row.bytes;
  throw damaged(db.address, `the content ${hash} is unreadable`);
}

function headOf({ id, kind, position, updated_at: updatedAt, summary }: HeadRow): StreamHead {
  return { id: id.toString(), kind, position, updatedAt, summary: summary.toString() };
}

function verified(db: PostgresConnection, id: string, row: RecordRow): StoredRecord {
  const { position, version, at, data, checksum } = row;
  const type = row.type.toString();
  if (checksum !== checksumOf([id, position, type, version, at], data))
    throw damaged(db.address, `record ${position} of ${id} fails its checksum`);
  return { position, type, version, at, data: data.toString() };
}

function bounded(number = Infinity): number {
  return Math.floor(Math.min(Math.max(number, 0), LARGEST_INTEGER));
}
