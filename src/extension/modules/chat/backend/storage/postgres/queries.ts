/*
 * The store's statements. Each read is one statement, so it takes one round trip and sees one moment. An append or a
 * deletion runs inside a transaction that holds the store's write lock.
 */
import { DELTA_MAGIC, hashesToFetch, loadBlob, storeBlobs, type BlobLookup } from '../blob-deltas';
import type {
  Append,
  RecordRange,
  Snapshot,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
  SummaryFilter,
} from '../state-store';
import { missingBlob } from '../store-errors';
import {
  checkDeletion,
  checkPosition,
  checkValues,
  headAfter,
  positionedRecords,
  spareSnapshots,
  usageOf,
} from '../store-rules';
import { damaged, type PostgresConnection } from './connection';
import { checksumOf, HISTORY_TABLES, streamKey } from './schema';
import { indexTexts } from './search';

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
/** Bytes are read back as hexadecimal text, which must fit in one string. */
const MOST_BYTES = 128 * 1024 * 1024;
const VACUUM_TIMEOUT_MS = 30 * 60_000;

/** The head of the stream `id`, if it exists. */
export async function readHead(db: PostgresConnection, id: string): Promise<StreamHead | undefined> {
  return (await db.rows<HeadRow>(`SELECT * FROM ${db.schema}.streams WHERE stream = $1`, streamKey(id))).map(headOf)[0];
}

/** The heads of one kind, most recently updated first. */
export async function listHeads(
  db: PostgresConnection,
  kind: StreamKind,
  { has = '', lacks }: SummaryFilter = {},
): Promise<StreamHead[]> {
  const query = `SELECT * FROM ${db.schema}.streams
    WHERE kind = $1 AND position($2::bytea IN summary) > 0 AND coalesce(position($3::bytea IN summary), 0) = 0
    ORDER BY updated_at DESC, turn DESC`;
  const texts = [has, lacks].map((text) => (text === undefined ? null : Buffer.from(text)));
  return (await db.rows<HeadRow>(query, kind, ...texts)).map(headOf);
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

/** The verified content of a blob. */
export async function readBlob(db: PostgresConnection, hash: string): Promise<Uint8Array> {
  const lookUp = await fetchChains(db, [hash]);
  if (!lookUp(hash)) throw missingBlob(db.address.name, hash);
  const bytes = loadBlob(hash, lookUp);
  if (bytes) return bytes;
  throw damaged(db.address, `the content ${hash} is unreadable`);
}

/** Fetches what is stored for these blobs and for all their bases. */
async function fetchChains(db: PostgresConnection, hashes: readonly string[]): Promise<BlobLookup> {
  const rows = await db.rows<{ hash: string; bytes: Buffer | null }>(
    `WITH RECURSIVE chain (hash) AS (
       SELECT unnest($1::text[])
       UNION SELECT encode(substring(bytes FROM ${DELTA_MAGIC.length + 1} FOR 32), 'hex')
       FROM chain JOIN ${db.schema}.blobs USING (hash) WHERE substring(bytes FOR ${DELTA_MAGIC.length}) = $2
     )
     SELECT hash, (SELECT bytes FROM ${db.schema}.blobs WHERE hash = chain.hash) FROM chain
     WHERE EXISTS (SELECT 1 FROM ${db.schema}.holdings WHERE hash = chain.hash)`,
    hashes.filter((hash) => !hash.includes('\0')),
    DELTA_MAGIC,
  );
  const fetched = new Map(rows.map(({ hash, bytes }) => [hash, bytes ?? new Uint8Array()]));
  return (hash) => fetched.get(hash);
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
    ...indexTexts(db, append),
  ]);
  await writeBlobs(db, append);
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

async function writeBlobs(db: PostgresConnection, { id, blobs }: Append): Promise<void> {
  if (blobs.length === 0) return;
  const upsert = `INSERT INTO ${db.schema}.blobs VALUES ($1, $2) ON CONFLICT (hash) DO UPDATE SET bytes = $2`;
  const writes: Promise<unknown>[] = [];
  const lookUp = await fetchChains(db, hashesToFetch(blobs));
  const held = storeBlobs(blobs, lookUp, (hash, stored) => writes.push(db.rows(upsert, hash, stored)));
  const hold = `INSERT INTO ${db.schema}.holdings SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`;
  await Promise.all([...writes, db.rows(hold, streamKey(id), held)]);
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

/** The room that the streams' data takes as it is stored, without the server's indexes and spare pages. */
export async function measureUsage(db: PostgresConnection): Promise<StoreUsage> {
  const { schema } = db;
  const rows = await db.rows<{ holders: Buffer[]; bytes: string }>(
    `SELECT holders, sum(bytes) AS bytes FROM (
       SELECT ARRAY[id] AS holders, bytes FROM ${schema}.streams JOIN (
         SELECT stream, pg_column_size(data) AS bytes FROM ${schema}.records
         UNION ALL SELECT stream, pg_column_size(data) FROM ${schema}.snapshots
         UNION ALL SELECT stream, pg_column_size(text) + pg_column_size(terms) FROM ${schema}.texts
       ) own USING (stream)
       UNION ALL SELECT array_agg(id), max(pg_column_size(bytes))
       FROM ${schema}.blobs JOIN ${schema}.holdings USING (hash) JOIN ${schema}.streams USING (stream) GROUP BY hash
     ) parts GROUP BY holders`,
  );
  return usageOf(rows.map(({ holders, bytes }) => ({ holders: holders.map(String), bytes: Number(bytes) })));
}

/** Rewrites the tables without what was deleted. The server passes over those that the user does not own. */
export async function shrink(db: PostgresConnection): Promise<void> {
  // A receipt matters only while the call that wrote it is under way.
  await db.rows(`DELETE FROM ${db.schema}.receipts WHERE at < now() - interval '1 day'`);
  await db.runLong(
    `VACUUM FULL ${HISTORY_TABLES.map((table) => `${db.schema}.${table}`).join(', ')}`,
    VACUUM_TIMEOUT_MS,
  );
}
