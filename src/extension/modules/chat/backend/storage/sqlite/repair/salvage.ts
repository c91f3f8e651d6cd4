import type { NewRecord } from '../../state-store';
import type { SqliteConnection } from '../connection';
import { indexLongTail } from '../search/indexing';
import { blobIn, holdBlob, writeBlob } from '../tables/blobs';
import { writeHead } from '../tables/heads';
import { hasRecord, recordOf, writeRecord } from '../tables/records';
import { snapshotOf, writeSnapshot } from '../tables/snapshots';
import type { FoundRow } from './found-rows';
import type { Survey } from './survey';

/** What stands in for an unreadable record, so that the later ones keep their positions. */
const lost: Omit<NewRecord, 'at'> = { type: 'lost', version: 1, data: '{}' };

/** Fills the empty store `db` with the intact ones among `rows`, which `survey` has seen. */
export function salvage(db: SqliteConnection, survey: Survey, rows: Iterable<FoundRow>): void {
  const saved = new Set<string>();
  for (const stream of [...survey.streams.values()].sort((a, b) => a.change - b.change)) {
    const head = stream.salvagedHead;
    if (!head) continue;
    saved.add(head.id);
    writeHead(db, head);
    for (const position of stream.gaps(head.position)) writeRecord(db, head, { ...lost, position, at: head.updatedAt });
    for (const hash of stream.blobs) if (survey.blobs.has(hash)) holdBlob(db, head.id, hash);
  }
  for (const found of rows) {
    // A blob is kept even if no holder is known: it may be the holding that was lost.
    if (found.table === 'blobs' || saved.has(String(found.row[0]))) copyIfIntact(db, found);
  }
  // The index has no checksums, so it is built again from the records.
  indexLongTail(db);
}

function copyIfIntact(db: SqliteConnection, { table, row }: FoundRow): void {
  const id = String(row[0]);
  if (table === 'records') {
    const found = recordOf(row);
    if (!found || hasRecord(db, id, found.record.position)) return;
    writeRecord(db, found.owner, { ...found.record, text: found.text });
  } else if (table === 'snapshots') {
    const snapshot = snapshotOf(row);
    if (snapshot) writeSnapshot(db, id, snapshot);
  } else if (table === 'blobs') {
    const blob = blobIn(row);
    if (blob) writeBlob(db, blob);
  }
}
