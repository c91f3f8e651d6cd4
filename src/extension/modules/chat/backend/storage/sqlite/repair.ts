/*
 * The repair behind `doctor`: survey every row, name what is damaged, and salvage the rest into a new store.
 *
 * 1. A healthy store, and one from a newer release, are only read.
 * 2. A durable copy of a damaged store is set aside first. Then one rename puts the salvaged store in its place. So
 *    after a crash at any point the store is either as it was or wholly repaired.
 */
import fs from 'node:fs';
import { GreenroomError, hasCode, systemCode } from '../../../../../../shared/errors';
import { quotable } from '../../../../../../shared/visible';
import { withLock } from '../../system/file-lock';
import { copyDurably } from '../../system/files';
import { withoutSuspension } from '../../system/suspension';
import type { NewRecord, StreamHead, StreamKind } from '../state-store';
import { explainFileError } from '../store-errors';
import type { Row, SqliteConnection } from './connection';
import { startPageIo, type PageIo } from './page-io';
import { queriedRows, scannedRows, type FoundRow } from './repair-scan';
import { indexLongTail } from './search-index';
import { connect, createStore, draftOf, lockOf, storeExists, storeFileAt } from './store-file';
import {
  blobIn,
  hasRecord,
  headOf,
  holdBlob,
  passesChecksum,
  recordOf,
  snapshotOf,
  writeBlob,
  writeHead,
  writeRecord,
  writeSnapshot,
} from './tables';
import { reclaimBlobs } from './writes';

/** What examining a store found and did. */
export interface Examination {
  /** One sentence for each damage. Empty if the store is healthy, or does not exist. */
  problems: string[];
  /** Where the original is now, if a salvaged store has taken its place. */
  keptAside?: string;
}

/** SQLite compares the search index with its content table, which is empty by design, so a sound store gets this too. */
const INDEX_MISMATCH = 'malformed inverted index for FTS4 table main.search_index';

/** What is wrong with a store, and how to read what is left of it. */
interface Diagnosis {
  readonly problems: string[];
  readonly survey: Survey;
  rows(): Iterable<FoundRow>;
}

/** Checks all of the store at `path`, in the calling thread, and repairs it if it is damaged. */
export async function examine(path: string): Promise<Examination> {
  const file = storeFileAt(path);
  const io = await startPageIo();
  try {
    if (!storeExists(file)) return { problems: [] };
    return await withoutSuspension(() => withLock(lockOf(file), () => examineLocked(io, file)));
  } catch (error) {
    if (hasCode(error, 'too-new')) return { problems: [error.message] };
    if (process.platform === 'win32' && systemCode(error) === 'EPERM') {
      throw new GreenroomError('busy', `Can't replace ${file} while it is open. Close Greenroom's windows and retry.`);
    }
    throw explainFileError(file, error);
  }
}

function examineLocked(io: PageIo, file: string): Examination {
  const diagnosis = diagnose(io, file);
  if (diagnosis.problems.length === 0) return { problems: [] };
  const keptAside = nameAside(file);
  copyDurably(file, keptAside, draftOf(file));
  createStore(io, file, (db) => salvage(db, diagnosis.survey, diagnosis.rows()));
  return { problems: diagnosis.problems, keptAside };
}

/** A file of sound structure is queried, as a scan might find rows that another program deleted without erasing. */
function diagnose(io: PageIo, file: string): Diagnosis {
  let rows = (): Iterable<FoundRow> => whileOpen(io, file, queriedRows);
  let fault: string;
  try {
    const verdicts = [...whileOpen(io, file, (db) => db.run('PRAGMA integrity_check(2)').flat())];
    const verdict = verdicts.find((each) => each !== INDEX_MISMATCH) ?? 'ok';
    if (verdict === 'ok') {
      const survey = new Survey(rows());
      return { problems: problemsIn(survey), survey, rows };
    }
    fault = String(verdict).replace(/^\*\*\*.*\n/, '');
  } catch (error) {
    if (!hasCode(error, 'damaged')) throw error;
    fault = String(error.cause);
  }
  rows = () => scannedRows(file);
  const survey = new Survey(rows());
  const reported = fault.replace(/\p{Cc}+/gu, ' ');
  return { problems: [`The file's structure is damaged (${reported}).`, ...problemsIn(survey)], survey, rows };
}

/** The file is closed again before it is replaced, as Windows requires. */
function* whileOpen<T>(io: PageIo, file: string, read: (db: SqliteConnection) => Iterable<T>): Generator<T> {
  const db = connect(io, file);
  try {
    yield* read(db);
  } finally {
    db.close();
  }
}

function nameAside(file: string): string {
  const dated = `${file}.damaged-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}Z`;
  let name = dated;
  for (let count = 2; fs.existsSync(name); count++) name = `${dated}-${count}`;
  return name;
}

/** What was found of one stream. */
class SurveyedStream {
  /** The newest intact head, and its change number. */
  head?: StreamHead;
  change = 0;
  hasBadHead = false;
  isDeleted = false;
  /** From the intact records. */
  kind?: StreamKind;
  lastAt = 0;
  readonly records = new Set<number>();
  readonly badRecords = new Set<number>();
  readonly snapshots = new Set<number>();
  readonly badSnapshots = new Set<number>();
  readonly blobs = new Set<string>();

  constructor(readonly id: string) {}

  /** The head that the stream will have after a repair; undefined if there is nothing to save. */
  get salvagedHead(): StreamHead | undefined {
    const kind = this.head?.kind ?? this.kind;
    if (kind === undefined || (this.isDeleted && !this.head)) return undefined;
    let position = this.head?.position ?? 0;
    for (const known of [...this.records, ...this.snapshots]) position = Math.max(position, known);
    if (position === this.head?.position) return this.head;
    while (this.badRecords.has(position + 1)) position++;
    return { id: this.id, kind, position, updatedAt: this.lastAt, summary: '{}' };
  }

  /** The positions up to `end` that have no intact record. */
  gaps(end: number): number[] {
    return Array.from({ length: end }, (_, index) => index + 1).filter((position) => !this.records.has(position));
  }
}

/** Which of a store's rows are intact. It keeps none of their contents, so a store of any size fits. */
class Survey {
  readonly streams = new Map<string, SurveyedStream>();
  /** Each intact row of `blobs`, with its base if it is a delta. */
  readonly bases = new Map<string, string | undefined>();
  readonly badBlobs = new Set<string>();

  constructor(rows: Iterable<FoundRow>) {
    for (const found of rows) this.add(found);
  }

  /** The hashes of a blob and its bases. Empty unless all of them are intact, so that the blob can be read. */
  chainOf(first: string): string[] {
    const chain: string[] = [];
    for (let hash: string | undefined = first; hash !== undefined; hash = this.bases.get(hash)) {
      if (!this.bases.has(hash) || chain.includes(hash)) return [];
      chain.push(hash);
    }
    return chain;
  }

  private add({ table, row }: FoundRow): void {
    switch (table) {
      case 'streams':
        this.addHead(row);
        return;
      case 'records':
        this.addRecord(row);
        return;
      case 'snapshots': {
        const stream = this.stream(row[0]);
        (snapshotOf(row) ? stream.snapshots : stream.badSnapshots).add(Number(row[1]));
        return;
      }
      case 'blobs':
        this.addBlob(row);
        return;
      case 'deletions':
        this.stream(row[1]).isDeleted = true;
        return;
      case 'holdings':
        this.stream(row[0]).blobs.add(String(row[1]));
    }
  }

  /** A scan may find a blob twice, and then a whole copy is better than a delta. */
  private addBlob(row: Row): void {
    const blob = blobIn(row);
    if (!blob) this.badBlobs.add(String(row[0]));
    else if (blob.base === undefined || !this.bases.has(blob.hash)) this.bases.set(blob.hash, blob.base);
  }

  private addHead(row: Row): void {
    const stream = this.stream(row[1]);
    const change = Number(row[0]);
    if (!passesChecksum(row)) stream.hasBadHead = true;
    else if (change > stream.change) [stream.head, stream.change] = [headOf(row), change];
  }

  private addRecord(row: Row): void {
    const stream = this.stream(row[0]);
    const found = recordOf(row);
    (found ? stream.records : stream.badRecords).add(Number(row[2]));
    if (!found) return;
    stream.kind = found.owner.kind;
    stream.lastAt = Math.max(stream.lastAt, found.record.at);
  }

  private stream(value: Row[number] | undefined): SurveyedStream {
    const id = String(value);
    const stream = this.streams.get(id) ?? new SurveyedStream(id);
    this.streams.set(id, stream);
    return stream;
  }
}

const maxRangesNamed = 20;

/** Each damage that a survey found, as a sentence. */
function problemsIn(survey: Survey): string[] {
  const streams = [...survey.streams.values()];
  const held = new Set(streams.flatMap((stream) => [...stream.blobs]));
  const strays = [...survey.badBlobs].filter((hash) => !survey.bases.has(hash) && !held.has(hash));
  return [
    ...streams.flatMap((stream) =>
      problemsOf(stream, survey).map((problem) => `${printableName(stream.id)}: ${problem}.`),
    ),
    ...strays.map(
      (hash) => `The stored content ${printableName(hash)} is unreadable, and no session is known to use it.`,
    ),
  ];
}

function problemsOf(stream: SurveyedStream, survey: Survey): string[] {
  const head = stream.salvagedHead;
  if (!head) {
    const { records, badRecords, snapshots, badSnapshots } = stream;
    const hasTraces = stream.hasBadHead || records.size + badRecords.size + snapshots.size + badSnapshots.size > 0;
    return hasTraces ? ['only fragments are left, too few to restore'] : [];
  }
  const records = new Set([...stream.gaps(head.position), ...stream.badRecords].filter((n) => !stream.records.has(n)));
  const snapshots = [...stream.badSnapshots].filter((position) => !stream.snapshots.has(position));
  const blobs = [...stream.blobs].filter((hash) => survey.chainOf(hash).length === 0);
  return [
    ...(head === stream.head ? [] : ['its entry in the list of sessions is unreadable']),
    ...(records.size === 0 ? [] : [`${numbered('record', [...records])} unreadable`]),
    ...snapshots.map((position) => `the snapshot at record ${position} is unreadable`),
    ...blobs.map((hash) => `the stored content ${printableName(hash)} is unreadable`),
  ];
}

/** Such as "record 3 is" or "records 3-7, 9 are". */
function numbered(noun: string, numbers: number[]): string {
  const ranges: { first: number; last: number }[] = [];
  for (const number of numbers.sort((a, b) => a - b)) {
    const range = ranges.at(-1);
    if (range?.last === number - 1) range.last = number;
    else ranges.push({ first: number, last: number });
  }
  const named = ranges.slice(0, maxRangesNamed).map(({ first, last }) => (first < last ? `${first}-${last}` : first));
  const list = named.join(', ') + (ranges.length > maxRangesNamed ? ` and others, ${numbers.length} in all,` : '');
  return numbers.length === 1 ? `${noun} ${list} is` : `${noun}s ${list} are`;
}

/** A damaged name may be any bytes, and is about to be printed. */
function printableName(name: string): string {
  return quotable(name, 200);
}

/** What stands in for an unreadable record, so that the later ones keep their positions. */
const lostRecord: Omit<NewRecord, 'at'> = { type: 'lost', version: 1, data: '{}' };

/** Fills the empty store `db` with the intact ones among `rows`, which `survey` has seen. */
function salvage(db: SqliteConnection, survey: Survey, rows: Iterable<FoundRow>): void {
  const saved = new Set<string>();
  for (const stream of [...survey.streams.values()].sort((a, b) => a.change - b.change)) {
    const head = stream.salvagedHead;
    if (!head) continue;
    saved.add(head.id);
    writeHead(db, head);
    for (const position of stream.gaps(head.position))
      writeRecord(db, head, { ...lostRecord, position, at: head.updatedAt });
    for (const hash of [...stream.blobs].flatMap((each) => survey.chainOf(each))) holdBlob(db, head.id, hash);
  }
  for (const found of rows) {
    // A blob is kept even if no holder is known: it may be the holding that was lost.
    if (found.table === 'blobs' || saved.has(String(found.row[0]))) copyIfIntact(db, survey, found);
  }
  reclaimBlobs(db);
  // The index has no checksums, so it is built again from the records.
  indexLongTail(db);
}

function copyIfIntact(db: SqliteConnection, survey: Survey, { table, row }: FoundRow): void {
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
    if (blob && blob.base === survey.bases.get(id) && survey.chainOf(id).length > 0) writeBlob(db, id, blob.stored);
  }
}
