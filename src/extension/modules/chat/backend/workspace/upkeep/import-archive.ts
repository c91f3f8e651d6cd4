/*
 * 1. The whole archive is checked, and what is new in it spooled to a nameless file, before the store is touched.
 * 2. One transaction then stores the spool, so a crash or a full disk leaves all of it or none.
 */
import fs from 'node:fs';
import { GreenroomError, systemCode } from '../../model/errors';
import { ArchiveReader } from '../../storage/archive/archive-reader';
import { manifestSchema } from '../../storage/archive/format';
import { openScratch } from '../../storage/durable-files';
import { explainFileError } from '../../storage/store-errors';
import type { Services } from '../services';
import { ImportPlan } from './import-plan';
import type { ReportProgress } from './jobs';
import type { ImportOutcome } from './upkeep';

/** Adds all that is new in the archive `file`, or nothing. */
export async function importArchive(
  services: Services,
  file: string,
  progress: ReportProgress,
): Promise<ImportOutcome> {
  const { log, location } = services;
  const descriptors: number[] = [];
  try {
    const descriptor = openArchive(file);
    descriptors.push(descriptor);
    const archive = new ArchiveReader(descriptor, file);
    for (const fraction of archive.verify()) await progress(0.1 * fraction, 'Checking the archive');
    const notices = compareRoots(file, archive.heading('manifest', manifestSchema).roots, services);

    const spool = openScratch(`${location.store}.scratch`);
    descriptors.push(spool);
    let furthest = 0;
    const onStep = (): Promise<void> => {
      furthest = Math.max(furthest, archive.fraction);
      return progress(0.1 + 0.6 * furthest, 'Reading the archive');
    };
    const plan = new ImportPlan(log, archive, spool, onStep);
    while (!archive.isAtEnd) await plan.addNext();
    await progress(0.7, 'Storing the sessions');
    await store(services, plan, spool);
    return { sessions: plan.sessions, notices: [...notices, ...plan.notices] };
  } catch (error) {
    throw explainFileError(location.store, error);
  } finally {
    for (const descriptor of descriptors) fs.closeSync(descriptor);
  }
}

function openArchive(file: string): number {
  try {
    if (fs.statSync(file).isFile()) return fs.openSync(file, 'r');
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw explainFileError(file, error);
  }
  throw new GreenroomError('not-found', `Can't import ${file}: it is not a file. Name one that an export wrote.`);
}

/** Paths start with their folder's name only in a multi-root workspace, so in the other kind they name other files. */
function compareRoots(file: string, archived: readonly string[], { location }: Services): string[] {
  const missing = archived.filter((name) => !location.roots.some((root) => root.name === name));
  const quoted = missing.map((name) => JSON.stringify(name.slice(0, 120))).join(', ');
  if (missing.length < archived.length) {
    return missing.length === 0 ? [] : [`This workspace lacks the folders ${quoted}. Add them to review their files.`];
  }
  const advice = archived.includes('')
    ? 'it comes from a single folder, and this is a multi-root workspace. Open that folder alone'
    : `it comes from a multi-root workspace with the folders ${quoted}. Open one with those folders`;
  throw new GreenroomError('refused', `Can't import ${file}: ${advice}, and import it there. Nothing was imported.`);
}

/** No session that it extends runs meanwhile. Deleting takes the flush lease, so none that it builds on can go. */
function store({ log, runner, staging }: Services, plan: ImportPlan, spool: number): Promise<void> {
  const commit = (): Promise<void> =>
    staging.journal.exclusively(async () => {
      for (const id of plan.bases.keys()) {
        if (await log.store.head(id)) continue;
        throw new GreenroomError('stale', `Session ${id} was deleted meanwhile. Nothing was imported. Try again.`);
      }
      await log.store.appendAll(spool);
    });
  const whileIdle = ([id, ...others]: readonly string[]): Promise<void> =>
    id === undefined ? commit() : runner.whileIdle(id, () => whileIdle(others));
  return whileIdle([...plan.bases].flatMap(([id, grows]) => (grows ? [id] : [])));
}
