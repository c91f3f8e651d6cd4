/*
 * The table `records`.
 *
 * 1. A row names its stream and that stream's kind, so that a repair can place it without a head.
 * 2. `data` is the record's JSON and then its searchable text, packed as one value. The text repeats parts of the JSON,
 *    so it adds little.
 * 3. `id` rises through the whole store, and is the text's number in the search index. One that the index has passed is
 *    never used again, so a term that outlives its text can never lead to another.
 */
import type { RecordRange, StoredRecord, StreamHead, StreamKind } from '../../state-store';
import { storeDamaged } from '../../store-errors';
import { passesChecksum, withChecksum } from '../checksum';
import { pack, unpack } from '../compression';
import type { SqliteConnection, Row } from '../connection';
import { readHead } from './heads';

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
  const select = (source: string, ...values: Row): StoredRecord[] =>
    db
      .run(
        `SELECT ${recordColumns} FROM ${source} stream = ? AND position > ? AND position <= ?
         ORDER BY position ${range.newestFirst ? 'DESC' : 'ASC'} LIMIT ?`,
        ...[...values, id, after, through, limit],
      )
      .map((row) => verified(db, id, row));

  if (range.types) {
    // A single query would sort all the matches before its limit. Left to itself, SQLite walks the whole stream.
    return [...new Set(range.types)]
      .flatMap((type) => select('records INDEXED BY records_by_type WHERE type = ? AND', type))
      .sort((a, b) => (range.newestFirst ? b.position - a.position : a.position - b.position))
      .slice(0, limit);
  }
  const records = select('records WHERE');
  for (let index = 0; index < limit; index++) {
    const position = range.newestFirst ? through - index : after + 1 + index;
    if (records[index]?.position !== position) throw storeDamaged(db.file, `record ${position} of ${id} is missing`);
  }
  return records;
}

/** Removes all of a stream's records. */
export function deleteRecords(db: SqliteConnection, id: string): void {
  db.run('DELETE FROM records WHERE stream = ?', id);
}

function verified(db: SqliteConnection, id: string, row: Row): StoredRecord {
  const found = recordOf(row);
  if (found?.owner.id !== id) throw storeDamaged(db.file, `record ${String(row[2])} of ${id} fails its checksum`);
  return found.record;
}
