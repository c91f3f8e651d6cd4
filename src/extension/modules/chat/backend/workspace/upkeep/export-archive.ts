import fs from 'node:fs';
import { GreenroomError } from '../../../../../../shared/errors';
import {
  archiveLimits,
  ArchiveWriter,
  blobsNamedBy,
  type SessionHeading,
  type StreamHeading,
} from '../../storage/archive';
import { SessionFamily } from '../../storage/forks';
import { portableRecord, type SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import type { NewRecord, StateStore, StoredRecord } from '../../storage/state-store';
import { topSessionOf } from '../../tasks/agent-tree';
import { agentsDoneIn } from '../history/past-tasks';
import type { ReportProgress, Services } from '../services';
import { writeNew } from './write-new';

/** What an export wrote. */
export interface ExportOutcome {
  /** The file or the folder. */
  readonly path: string;
  /** Not counting their agents. */
  readonly sessions: number;
  readonly bytes: number;
}

/** Writes an archive of one session or of all, with their agents. The same history always gives the same bytes. */
export async function exportArchive(
  { log, staging, location }: Services,
  file: string,
  session: string | undefined,
  progress: ReportProgress,
  { replace = false } = {},
): Promise<ExportOutcome> {
  await staging.journal.recover();
  const top = session === undefined ? undefined : await topSessionOf(log, session);
  // One reading of every length, so that the logs of a tree that is running agree with each other.
  const family = await SessionFamily.read(log);
  const sessions = await (top === undefined ? allSessions(log, family) : lineageOf(log, family, top));
  const streams: StreamHeading[] = [];
  for (const each of sessions) streams.push(each, ...(await agentsOf(log, family, each)).map(whole));
  if (top === undefined) streams.push(...(await savedStates(log)));
  const total = streams.reduce((sum, { records }) => sum + records, 0);
  const fill = async (draft: string): Promise<number> => {
    const descriptor = fs.openSync(draft, 'wx', 0o600);
    try {
      const archive = new ArchiveWriter(descriptor);
      archive.frame('manifest', JSON.stringify({ roots: location.roots.map(({ name }) => name).sort() }));
      let done = 0;
      for (const stream of streams) {
        await checkIsAtRest(log, stream);
        for await (const count of writeStream(log.store, archive, stream)) {
          await progress((done + count) / total, 'Writing the archive');
        }
        // Had it been deleted meanwhile, its blobs would be missing.
        if (!(await log.store.head(stream.id))) throw deleted(stream.id);
        done += stream.records;
      }
      return archive.finish();
    } finally {
      fs.closeSync(descriptor);
    }
  };
  // The store, its redo log and its locks all have names that start alike.
  const bytes = await writeNew(file, fill, { replace: replace && !file.startsWith(location.store) });
  return { path: file, sessions: sessions.length, bytes };
}

/** By id, but a parent before its forks. Of a deleted session, only what its forks need goes along. */
async function allSessions(log: SessionLog, family: SessionFamily): Promise<SessionHeading[]> {
  const tops = family.all.filter(({ kind }) => kind !== 'agent').sort(byId);
  const waiting = new Map(tops.map((each) => [each.id, each]));
  const forkPoints = await lastForkPoints(log, tops);
  const streams: SessionHeading[] = [];
  const add = (id: string): void => {
    const summary = waiting.get(id);
    if (!summary) return;
    waiting.delete(id);
    add(summary.parent ?? id);
    const needed = forkPoints.get(id);
    if (!summary.hidden) streams.push(whole(summary));
    else if (needed) streams.push({ kind: 'session', id, records: needed, ancestor: true, deleted: true });
  };
  for (const id of waiting.keys()) add(id);
  return streams;
}

async function savedStates(log: SessionLog): Promise<StreamHeading[]> {
  const saved = (await log.store.list('saved-state')).sort(byId);
  return saved.map(({ id, position }) => ({ kind: 'saved-state', id, records: position }));
}

/** An ancestor brings only the agents that had finished when it was forked. */
async function agentsOf(log: SessionLog, family: SessionFamily, stream: SessionHeading): Promise<SessionSummary[]> {
  const { id: session, records, ancestor, deleted } = stream;
  if (deleted) return [];
  return ancestor ? agentsDoneIn(log, family, [{ session, after: 0, through: records }]) : family.agentsOf(session);
}

function whole({ id, position }: SessionSummary): SessionHeading {
  return { kind: 'session', id, records: position, ancestor: false };
}

function byId(a: { id: string }, b: { id: string }): number {
  return a.id < b.id ? -1 : 1;
}

/** By session, the furthest position that any of `sessions` was forked from. */
async function lastForkPoints(log: SessionLog, sessions: readonly SessionSummary[]): Promise<Map<string, number>> {
  const points = new Map<string, number>();
  for (const { id } of sessions.filter(({ parent }) => parent !== undefined)) {
    const from = (await log.eventAt({ session: id, position: 1 }, 'session-forked'))?.from;
    if (from) points.set(from.session, Math.max(from.position, points.get(from.session) ?? 0));
  }
  return points;
}

/** A session after its ancestors, each of which ends where it was forked, so that their later work stays here. */
async function lineageOf(log: SessionLog, family: SessionFamily, id: string): Promise<SessionHeading[]> {
  const summary = family.get(id);
  if (!summary) throw deleted(id);
  const streams = [whole(summary)];
  for (let session = id; ;) {
    const fork = await log.eventAt({ session, position: 1 }, 'session-forked');
    if (!fork) return streams.reverse();
    session = fork.from.session;
    streams.push({ kind: 'session', id: session, records: fork.from.position, ancestor: true });
  }
}

async function checkIsAtRest(log: SessionLog, stream: StreamHeading): Promise<void> {
  if (stream.kind !== 'session' || stream.ancestor) return;
  if ((await log.stateAt(stream.id, stream.records)).openFlush === undefined) return;
  throw new GreenroomError('busy', `Can't export session ${stream.id} during a flush. Try again when that is done.`);
}

/** Writes each batch of records, then the blobs that it is the first to name. Yields how many records are written. */
async function* writeStream(store: StateStore, archive: ArchiveWriter, stream: StreamHeading): AsyncGenerator<number> {
  archive.frame('stream', JSON.stringify(stream));
  const named = new Set<string>();
  // A saved state is as large as its writer likes.
  const limit = stream.kind === 'session' ? archiveLimits.frameRecords : 1;
  for (let after = 0; after < stream.records;) {
    const stored = await store.read(stream.id, { after, through: stream.records, limit });
    if (stored.length === 0) throw deleted(stream.id);
    const records = stream.kind === 'session' ? portableBatch(stream.id, stored) : stored;
    archive.records(records);
    for await (const { bytes } of blobsNamedBy(store, records, named)) {
      archive.frame('blob', bytes);
      yield after;
    }
    yield (after += records.length);
  }
}

/** The first records that fill a frame. */
function portableBatch(session: string, stored: readonly StoredRecord[]): NewRecord[] {
  const batch: NewRecord[] = [];
  let bytes = 0;
  for (const record of stored) {
    const portable = portableRecord(session, record);
    const size = Buffer.byteLength(portable.data);
    if (size > archiveLimits.eventBytes) {
      const what = `its event ${record.position} is too large for an archive`;
      throw new GreenroomError('refused', `Can't export session ${session}: ${what}. Use \`greenroom backup\`.`);
    }
    batch.push(portable);
    if ((bytes += size) > archiveLimits.eventBytes) break;
  }
  return batch;
}

function deleted(id: string): GreenroomError {
  return new GreenroomError('stale', `${id} was deleted during the export. Nothing was written. Export again.`);
}
