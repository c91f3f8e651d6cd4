/*
 * Reading and writing the rows of each table.
 *
 * 1. Every append and deletion takes the store's next change number. A stream has a row in `streams` or in `deletions`,
 *    never in both.
 * 2. A row of `records` names its stream and that stream's kind, so that a repair can place it without a head.
 * 3. A record's `data` is its JSON and then its searchable text, packed as one value. The text repeats parts of the
 *    JSON, so it adds little.
 * 4. A record's `id` rises through the whole store, and is its text's number in the search index. An id that was indexed
 *    is never used again, so a term that outlives its text cannot lead to another text.
 * 5. `holdings` says which streams keep each row of `blobs` alive.
 * 6. Values are packed as in an SQLite Archive, so that the `sqlite3` shell's `sqlar_uncompress(bytes, size)` reads them.
 */
import { crc32, deflateSync, inflateSync } from 'node:zlib';
import type { SqlValue } from 'sql.js';
import { limits } from '../../../../../../shared/limits';
import { hashOf } from '../../events/blob';
import { baseOf, loadBlob, type BlobLookup } from '../blob-deltas';
import type { RecordRange, Snapshot, StoredRecord, StreamHead, StreamKind, SummaryFilter } from '../state-store';
import { missingBlob, storeDamaged } from '../store-errors';
import { spareSnapshots } from '../store-rules';
import type { Row, SqliteConnection } from './connection';

/** The columns of `streams`, in order. */
export const headColumns = 'change, id, kind, position, updated_at, summary, checksum';

/** The head in a row of `streams`. Only a repair looks at its checksum. */
export function headOf([, id, kind, position, updatedAt, summary]: Row): StreamHead {
  return {
    id: String(id),
    kind: kind as StreamKind,
    position: Number(position),
    updatedAt: Number(updatedAt),
    summary: String(summary),
  };
}

/** The head of the stream `id`, if it exists. */
export function readHead(db: SqliteConnection, id: string): StreamHead | undefined {
  return db.run(`SELECT ${headColumns} FROM streams WHERE id = ?`, id).map(headOf)[0];
}

/** The heads of one kind, most recently updated first. */
export function listHeads(db: SqliteConnection, kind: StreamKind, { has, lacks }: SummaryFilter = {}): StreamHead[] {
  const query = `SELECT ${headColumns} FROM streams
    WHERE kind = ?1 AND (?2 IS NULL OR instr(summary, ?2)) AND (?3 IS NULL OR NOT instr(summary, ?3))
    ORDER BY updated_at DESC, change DESC`;
  return db.run(query, kind, has ?? null, lacks ?? null).map(headOf);
}

/** Sets a stream's head, as the newest change. */
export function writeHead(db: SqliteConnection, { id, kind, position, updatedAt, summary }: StreamHead): void {
  const row = withChecksum([lastChange(db) + 1, id, kind, position, updatedAt, summary]);
  db.run('INSERT OR REPLACE INTO streams VALUES (?, ?, ?, ?, ?, ?, ?)', ...row);
  db.run('DELETE FROM deletions WHERE stream = ?', id);
}

/** Removes a stream's head, if it has one, as the newest change. */
export function deleteHead(db: SqliteConnection, id: string): void {
  db.run('INSERT OR REPLACE INTO deletions SELECT ?, id FROM streams WHERE id = ?', lastChange(db) + 1, id);
  db.run('DELETE FROM streams WHERE id = ?', id);
}

/** The number of the newest change. */
export function lastChange(db: SqliteConnection): number {
  return db.number(
    'SELECT max(ifnull((SELECT max(change) FROM streams), 0), ifnull((SELECT max(change) FROM deletions), 0))',
  );
}

/** The streams that were appended to or deleted after `change`. */
export function changedSince(db: SqliteConnection, change: number): string[] {
  return db
    .run('SELECT id FROM streams WHERE change > ?1 UNION ALL SELECT stream FROM deletions WHERE change > ?1', change)
    .map(([id]) => String(id));
}

/** The columns of `records` after `id`, in order. */
export const recordColumns = 'stream, kind, position, type, version, at, json_bytes, text_bytes, data, checksum';

type RecordRow = readonly [string, StreamKind, number, string, number, number, number, number, Uint8Array, number];

/** The stream that a record belongs to. */
export type RecordStream = Pick<StreamHead, 'id' | 'kind'>;

/** What a row of `records` holds. */
export interface StreamRecord {
  readonly owner: RecordStream;
  readonly record: StoredRecord;
  /** Empty if no search finds the record. */
  readonly text: string;
}

/** What a row of `records` holds, or undefined if it fails its checksum. */
export function recordOf(row: Row): StreamRecord | undefined {
  if (!passesChecksum(row)) return undefined;
  const [id, kind, position, type, version, at, jsonBytes, textBytes, packed] = row as RecordRow;
  const unpacked = unpack(jsonBytes + textBytes, packed);
  if (!unpacked) return undefined;
  const bytes = Buffer.from(unpacked.buffer, unpacked.byteOffset, unpacked.length);
  const data = bytes.toString('utf8', 0, jsonBytes);
  return {
    owner: { id, kind },
    record: { position, type, version, at, data },
    text: bytes.toString('utf8', jsonBytes),
  };
}

/** Stores a record at a position that is free. */
export function writeRecord(db: SqliteConnection, owner: RecordStream, record: StoredRecord): void {
  const { position, type, version, at } = record;
  const [json, text] = [Buffer.from(record.data), Buffer.from(record.text ?? '')];
  const packed = pack(Buffer.concat([json, text]));
  db.run(
    `INSERT INTO records VALUES (
       1 + max(ifnull((SELECT max(id) FROM records), 0), (SELECT through FROM search_progress)),
       ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...withChecksum([owner.id, owner.kind, position, type, version, at, json.length, text.length, packed]),
  );
}

/** Whether a stream has a record at `position`. */
export function hasRecord(db: SqliteConnection, id: string, position: number): boolean {
  return db.number('SELECT 1 FROM records WHERE stream = ? AND position = ?', id, position) === 1;
}

/** The position of a stream's last record, or 0. */
export function lastPosition(db: SqliteConnection, id: string): number {
  return db.number('SELECT max(position) FROM records WHERE stream = ?', id);
}

/** The records in `range`, each one verified. */
export function readRecords(db: SqliteConnection, id: string, range: RecordRange = {}): StoredRecord[] {
  // Only a read of all types can tell that a record is missing, for which it has to know where the stream ends.
  const end = range.types ? Number.MAX_SAFE_INTEGER : Math.max(readHead(db, id)?.position ?? 0, lastPosition(db, id));
  const after = Math.max(range.after ?? 0, 0);
  const through = Math.min(range.through ?? end, end);
  const limit = Math.max(Math.min(range.limit ?? end, through - after), 0);
  const within = 'stream = ?1 AND position > ?2 AND position <= ?3';
  const first = `ORDER BY position ${range.newestFirst ? 'DESC' : 'ASC'} LIMIT ?4`;
  const select = (where: string, ...more: Row): StoredRecord[] =>
    db
      .run(`SELECT ${recordColumns} FROM records WHERE ${where}`, id, after, through, limit, ...more)
      .map((row) => verified(db, id, row));

  if (range.types) {
    // The first of each type, and then the first of those. Left to itself, SQLite walks the whole stream.
    const ofType = `SELECT id FROM records INDEXED BY records_by_type WHERE type = wanted.value AND ${within} ${first}`;
    const ofAll = `SELECT found.id FROM json_each(?5) AS wanted CROSS JOIN records AS found ON found.id IN (${ofType})`;
    return select(`id IN (${ofAll} ${first})`, JSON.stringify([...new Set(range.types)])).sort((a, b) =>
      range.newestFirst ? b.position - a.position : a.position - b.position,
    );
  }
  const records = select(`${within} ${first}`);
  for (let index = 0; index < limit; index++) {
    const position = range.newestFirst ? through - index : after + 1 + index;
    if (records[index]?.position !== position) throw storeDamaged(db.file, `record ${position} of ${id} is missing`);
  }
  return records;
}

function verified(db: SqliteConnection, id: string, row: Row): StoredRecord {
  const found = recordOf(row);
  if (found?.owner.id !== id) throw storeDamaged(db.file, `record ${String(row[2])} of ${id} fails its checksum`);
  return found.record;
}

/** The columns of `snapshots`, in order. */
export const snapshotColumns = 'stream, position, size, data, checksum';

/** What a row of `snapshots` holds, or undefined if it fails its checksum. */
export function snapshotOf(row: Row): Snapshot | undefined {
  const [, position, size, data] = row;
  const bytes = passesChecksum(row) ? unpack(size, data) : undefined;
  return bytes && { position: Number(position), data: new TextDecoder().decode(bytes) };
}

/** The newest intact snapshot at or before `through`. */
export function readSnapshot(db: SqliteConnection, id: string, through = Infinity): Snapshot | undefined {
  const query = `SELECT ${snapshotColumns} FROM snapshots WHERE stream = ? AND position <= ? ORDER BY position DESC`;
  for (const row of db.each(query, id, through)) {
    const snapshot = snapshotOf(row);
    if (snapshot) return snapshot;
  }
  return undefined;
}

/** Stores a snapshot, in place of any at the same position. */
export function writeSnapshot(db: SqliteConnection, id: string, { position, data }: Snapshot): void {
  const bytes = Buffer.from(data);
  const row = withChecksum([id, position, bytes.length, pack(bytes)]);
  db.run('INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)', ...row);
}

/** Removes the snapshots that a stream can do without. */
export function thinSnapshots(db: SqliteConnection, id: string): void {
  const rows = db.run('SELECT position FROM snapshots WHERE stream = ?', id);
  for (const position of spareSnapshots(rows.map(([each]) => Number(each)))) {
    db.run('DELETE FROM snapshots WHERE stream = ? AND position = ?', id, position);
  }
}

/** The columns of `blobs`, in order. */
export const blobColumns = 'hash, size, bytes';

/** A row of `blobs` that is intact. A delta is no use without its `base`. */
export interface BlobRow {
  readonly hash: string;
  readonly stored: Uint8Array;
  readonly base?: string;
}

/** What a row of `blobs` holds, or undefined if it is neither the content that its hash names nor a delta for that. */
export function blobIn([name, size, packed]: Row): BlobRow | undefined {
  const [hash, stored] = [String(name), unpack(size, packed)];
  const base = stored && baseOf(hash, stored);
  return stored && (base !== undefined || hashOf(stored) === hash) ? { hash, stored, base } : undefined;
}

/** The verified content of a blob, in memory that nothing else uses. */
export function readBlob(db: SqliteConnection, hash: string): Uint8Array {
  const bytes = loadBlob(hash, blobLookup(db));
  // Small buffers share a pool.
  if (bytes && bytes.length < Buffer.poolSize) return new Uint8Array(bytes);
  if (bytes) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  throw blobLookup(db)(hash) ? storeDamaged(db.file, `the content ${hash} is unreadable`) : missingBlob(db.file, hash);
}

/** Looks blobs up in `db`. */
export function blobLookup(db: SqliteConnection): BlobLookup {
  return (hash) => {
    const [row] = db.run('SELECT size, bytes FROM blobs WHERE hash = ?', hash);
    const isKnown = row !== undefined || db.number('SELECT 1 FROM holdings WHERE hash = ? LIMIT 1', hash) === 1;
    return isKnown ? (unpack(row?.[0], row?.[1]) ?? new Uint8Array()) : undefined;
  };
}

/** Stores a blob's content or its delta, in place of any row for that hash. */
export function writeBlob(db: SqliteConnection, hash: string, stored: Uint8Array): void {
  db.run('INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)', hash, stored.length, pack(stored));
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

/** Adds a row's last column: a CRC-32 of the others, of which the last is the payload. */
function withChecksum(fields: Row): Row {
  return [...fields, checksumOf(fields)];
}

/** Whether a row is as `withChecksum` made it, which vouches for the types of its values too. */
export function passesChecksum(row: Row): boolean {
  return row.at(-1) === checksumOf(row.slice(0, -1));
}

function checksumOf(fields: Row): number {
  const payload = fields.at(-1) ?? null;
  const isBulk = typeof payload === 'string' || payload instanceof Uint8Array;
  return crc32(JSON.stringify([...fields.slice(0, -1), typeof payload]), isBulk ? crc32(payload) : 0);
}

/** Below this, the few bytes saved are not worth a call of zlib on every read. */
const LEAST_BYTES = 512;
/** Nearly as small as zlib's default, and far quicker on large values. */
const LEVEL = 4;
/** Limits what a damaged `size` can make zlib allocate. */
const MOST_CHUNK_BYTES = limits.textBytes + 1;

/** What to store for `bytes`: compressed if that saves a tenth, else as they are. Their size must be stored too. */
export function pack(bytes: Uint8Array): Uint8Array {
  if (bytes.length < LEAST_BYTES) return bytes;
  const deflated = deflateSync(bytes, { level: LEVEL });
  return deflated.length < bytes.length * 0.9 ? deflated : bytes;
}

/** The `size` bytes that `pack` was given, or undefined if the columns make no sense. */
function unpack(size: SqlValue | undefined, packed: SqlValue | undefined): Uint8Array | undefined {
  if (!(packed instanceof Uint8Array) || typeof size !== 'number') return undefined;
  if (packed.length === size) return packed;
  try {
    // With a byte to spare, zlib needs only one buffer.
    return inflateSync(packed, { maxOutputLength: size, chunkSize: Math.min(size + 1, MOST_CHUNK_BYTES) });
  } catch {
    return undefined;
  }
}
