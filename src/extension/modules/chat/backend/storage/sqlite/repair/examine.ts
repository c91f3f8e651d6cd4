/*
 * 1. A healthy store, and one from a newer release, are only read.
 * 2. A durable copy of a damaged store is set aside first. Then one rename puts the salvaged store in its place. So
 *    after a crash at any point the store is either as it was or wholly repaired.
 */
import fs from 'node:fs';
import { GreenroomError, hasCode, systemCode } from '../../../model/errors';
import { copyDurably } from '../../durable-files';
import { withLock } from '../../lock/file-lock';
import { withoutSuspension } from '../../lock/suspension';
import { explainFileError } from '../../store-errors';
import type { SqliteConnection } from '../connection';
import { startPageIo, type PageIo } from '../page-io';
import { connect, createStore, draftOf, lockOf, storeFileAt, storeExists } from '../store-file';
import type { Examination } from './examination';
import { queriedRows, type FoundRow } from './found-rows';
import { problemsIn } from './problems';
import { salvage } from './salvage';
import { scannedRows } from './scanned-rows';
import { Survey } from './survey';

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
