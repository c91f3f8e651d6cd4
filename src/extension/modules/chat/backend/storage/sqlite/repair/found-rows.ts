import type { SqliteConnection, Row } from '../connection';
import { blobColumns } from '../tables/blobs';
import { headColumns } from '../tables/heads';
import { recordColumns } from '../tables/records';
import { snapshotColumns } from '../tables/snapshots';

/** The tables of a store. */
export type Table = 'streams' | 'records' | 'snapshots' | 'blobs' | 'deletions' | 'holdings';

/** A row as it was found, which may be damaged. */
export interface FoundRow {
  readonly table: Table;
  readonly row: Row;
}

/** Each table's columns. No two tables with row ids have the same number, which is how a stray row is told apart. */
export const columnsOf: ReadonlyMap<Table, string> = new Map<Table, string>([
  ['streams', headColumns],
  ['records', recordColumns],
  ['snapshots', snapshotColumns],
  ['blobs', blobColumns],
  ['deletions', 'change, stream'],
  ['holdings', 'stream, hash'],
]);

/** Every row of a database whose structure is sound. */
export function* queriedRows(db: SqliteConnection): Generator<FoundRow> {
  // Fails if the one index that queries insist on is gone, which SQLite's own check does not mind.
  db.run('SELECT type FROM records INDEXED BY records_by_type LIMIT 1');
  for (const [table, columns] of columnsOf) {
    for (const row of db.each(`SELECT ${columns} FROM ${table}`)) yield { table, row };
  }
}
