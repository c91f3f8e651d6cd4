/* The table `snapshots`. */
import { spareSnapshots } from '../../append-rules';
import type { Snapshot } from '../../state-store';
import { passesChecksum, withChecksum } from '../checksum';
import { pack, unpack } from '../compression';
import type { SqliteConnection, Row } from '../connection';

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

/** Removes all of a stream's snapshots. */
export function deleteSnapshots(db: SqliteConnection, id: string): void {
  db.run('DELETE FROM snapshots WHERE stream = ?', id);
}
