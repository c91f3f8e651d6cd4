/*
 * The tables `streams` and `deletions`. Every append and deletion takes the next change number, store-wide, and a
 * stream has a row in only one of the two.
 */
import type { StreamHead, StreamKind } from '../../state-store';
import { withChecksum } from '../checksum';
import type { SqliteConnection, Row } from '../connection';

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
export function listHeads(db: SqliteConnection, kind: StreamKind): StreamHead[] {
  const order = 'ORDER BY updated_at DESC, change DESC';
  return db.run(`SELECT ${headColumns} FROM streams WHERE kind = ? ${order}`, kind).map(headOf);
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
