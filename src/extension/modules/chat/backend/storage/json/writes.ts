/*
 * How appends and deletions reach the disk. The caller holds the lock.
 *
 * A change to several files is made atomic by the journal. The journal is empty, or lists the logs to cut and the files
 * to remove, either to undo an append or to finish a deletion. Whoever finds such a list carries it out. A journal that
 * fails its checksum was torn before the change had begun.
 */
import { posix } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../../../../../shared/errors';
import { storeBlobs } from '../blob-deltas';
import type { Append, StoreUsage, StreamHead } from '../state-store';
import { checkPosition, checkValues, headAfter, usageOf } from '../store-rules';
import { commitLine, lineOf, readLine, recordLines } from './lines';
import {
  blobLookup,
  checkTail,
  readTail,
  snapshotLine,
  thinSnapshots,
  type LogIndex,
  type LogIndexes,
  type LogTail,
} from './logs';
import { blobPath, layout, logPath, patterns, snapshotPath, snapshotsPath, type StoreFolder } from './store-folder';

/** Appends that have passed their checks, and what they will change. */
export interface AppendPlan {
  /** Gives the same appends each time, so that a spool is never in memory as a whole. */
  readonly appends: () => Iterable<Append>;
  /** The number of the first append. */
  readonly firstChange: number;
  readonly count: number;
  /** Each stream's log as it was. */
  readonly tails: ReadonlyMap<string, LogTail>;
  /** The paths of the blobs and the snapshots to create. */
  readonly files: ReadonlySet<string>;
}

/** Throws unless all of the appends can be stored, one after another. It changes nothing. */
export function planAppends(folder: StoreFolder, appends: AppendPlan['appends'], firstChange: number): AppendPlan {
  const tails = new Map<string, LogTail>();
  const heads = new Map<string, StreamHead>();
  const files = new Set<string>();
  let change = firstChange;
  for (const append of appends()) {
    const { id, blobs, snapshot } = append;
    checkValues(append);
    const tail = tails.get(id) ?? readTail(folder, logPath(id));
    checkTail(folder, logPath(id), tail);
    checkPosition(append, heads.get(id) ?? tail.commit?.head);
    const head = headAfter(append);
    tails.set(id, tail);
    heads.set(id, head);
    for (const { hash } of blobs) if (!folder.stat(blobPath(hash))) files.add(blobPath(hash));
    if (snapshot !== undefined) files.add(snapshotPath(id, { position: head.position, change }));
    change++;
  }
  return { appends, firstChange, count: change - firstChange, tails, files };
}

/** Stores all of a plan's appends durably, or none. */
export async function storeAppends(folder: StoreFolder, plan: AppendPlan): Promise<void> {
  for (const [id, { end, size }] of plan.tails) if (size > end) await folder.cut(logPath(id), end);
  const [tail] = plan.tails.values();
  if (plan.count === 1 && plan.files.size === 0 && tail?.commit) {
    for (const append of plan.appends()) await addToLog(folder, append, tail.end, plan.firstChange);
  } else {
    await storeThroughJournal(folder, plan);
  }
}

async function addToLog(folder: StoreFolder, append: Append, end: number, change: number): Promise<void> {
  const path = logPath(append.id);
  const records = recordLines(append);
  const held = await writeBlobs(folder, append);
  try {
    folder.write(path, end, records);
    await folder.sync(path);
    folder.write(path, end + records.length, commitLine(append, change, held));
    await folder.sync(path);
  } catch (error) {
    // If this fails too, the append is still wholly there or wholly absent.
    await Promise.allSettled([folder.cut(path, end)]);
    throw error;
  }
}

async function storeThroughJournal(folder: StoreFolder, plan: AppendPlan): Promise<void> {
  const logs = Array.from(plan.tails, ([id, { end }]) => ({ path: logPath(id), size: end }));
  const created = [...logs.filter(({ size }) => size === 0).map(({ path }) => path), ...plan.files];
  try {
    await writeJournal(folder, 'append', { cut: logs.filter(({ size }) => size > 0), remove: created });
    await writeFiles(folder, plan);
    for (const { path } of logs) await folder.sync(path);
    folder.syncNames(created);
    await clearJournal(folder);
  } catch (error) {
    // If this fails too, the next call on the store does it.
    await Promise.allSettled([followJournal(folder)]);
    throw error;
  }
  try {
    for (const id of plan.tails.keys()) thinSnapshots(folder, id);
  } catch {
    // The appends are stored, and must not look failed. A spare snapshot only takes room, until the next try.
  }
}

async function writeFiles(folder: StoreFolder, { appends, firstChange, tails }: AppendPlan): Promise<void> {
  const ends = new Map(Array.from(tails, ([id, { end }]) => [id, end]));
  let change = firstChange;
  for (const append of appends()) {
    const { id, snapshot } = append;
    const held = await writeBlobs(folder, append);
    if (snapshot !== undefined) {
      const { position } = headAfter(append);
      await folder.replace(snapshotPath(id, { position, change }), snapshotLine(change, snapshot));
    }
    const lines = Buffer.concat([recordLines(append), commitLine(append, change++, held)]);
    const end = ends.get(id) ?? 0;
    folder.write(logPath(id), end, lines);
    ends.set(id, end + lines.length);
  }
}

/** Returns the hashes that the stream must hold. Writing over an unreadable blob needs no journal, as it can lose nothing. */
async function writeBlobs(folder: StoreFolder, { blobs }: Append): Promise<string[]> {
  const written = new Map<string, Uint8Array>();
  const held = storeBlobs(blobs, blobLookup(folder), (hash, stored) => written.set(hash, stored));
  for (const [hash, stored] of written) await folder.replace(blobPath(hash), stored);
  return held;
}

/** Removes a stream's log and snapshots, and the blobs that only it holds, in one step. */
export async function deleteStream(folder: StoreFolder, logs: LogIndexes, id: string): Promise<void> {
  const log = await logs.of(id);
  const others = log.blobs.size > 0 ? (await logs.all()).filter(({ path }) => path !== log.path) : [];
  const remove = [log.path, snapshotsPath(id), ...unheld(log.blobs, others).map(blobPath)];
  await writeJournal(folder, 'delete', { cut: [], remove });
  await followJournal(folder);
}

/** The sizes of the files, by the streams that hold them. */
export function measureUsage(folder: StoreFolder, logs: readonly LogIndex[]): StoreUsage {
  const holders = new Map(storedFiles(folder).map((path): [string, string[]] => [path, []]));
  for (const log of logs) {
    const id = log.tail.commit?.head.id;
    if (id !== undefined) for (const path of [log.path, ...filesOf(log, id)]) holders.get(path)?.push(id);
  }
  return usageOf(Array.from(holders, ([path, ids]) => ({ holders: ids, bytes: folder.stat(path)?.size ?? 0 })));
}

/** Removes what a log that was torn, cut short or removed by hand has left behind. */
export async function shrink(folder: StoreFolder, logs: readonly LogIndex[]): Promise<void> {
  const hashes = folder.list(layout.blobs, patterns.blob).map((path) => posix.basename(path));
  const names = new Set(logs.map(({ path }) => posix.basename(path, '.jsonl')));
  const snapshots = folder
    .list(layout.snapshots, patterns.snapshots)
    .filter((path) => !names.has(posix.basename(path)));
  const remove = [...unheld(hashes, logs).map(blobPath), ...snapshots];
  const torn = logs.filter(({ tail, hasDamage }) => tail.commit && tail.size > tail.end && !hasDamage);
  await writeJournal(folder, 'delete', { cut: torn.map(({ path, tail }) => ({ path, size: tail.end })), remove });
  await followJournal(folder);
}

/** Those of the blobs that none of these logs holds. A damaged log may hold any. */
function unheld(hashes: Iterable<string>, logs: readonly LogIndex[]): string[] {
  if (logs.some(({ hasDamage }) => hasDamage)) return [];
  return [...hashes].filter((hash) => !logs.some(({ blobs }) => blobs.has(hash)));
}

function filesOf({ blobs, snapshots }: LogIndex, id: string): string[] {
  return [...Array.from(blobs, blobPath), ...snapshots.map((snapshot) => snapshotPath(id, snapshot))];
}

function storedFiles(folder: StoreFolder): string[] {
  return [
    ...folder.list(layout.logs, patterns.log),
    ...folder.list(layout.snapshots, patterns.snapshots).flatMap((path) => folder.list(path, patterns.snapshot)),
    ...folder.list(layout.blobs, patterns.blob),
  ];
}

const removable = [patterns.log, patterns.snapshots, patterns.snapshot, patterns.blob];
const journalSchema = z.object({ pending: z.enum(['append', 'delete']) });
const stepsSchema = z.object({
  cut: z.array(z.object({ path: z.string().regex(patterns.log), size: z.int().min(0) })),
  remove: z.array(z.string().refine((path) => removable.some((pattern) => pattern.test(path)))),
});

/** The logs to cut to a size, and the files to remove. */
export type JournalSteps = z.infer<typeof stepsSchema>;

/** From now on, these steps are taken unless the journal is cleared first. */
async function writeJournal(folder: StoreFolder, pending: 'append' | 'delete', steps: JournalSteps): Promise<void> {
  folder.write(layout.journal, 0, lineOf({ pending }, JSON.stringify(steps)));
  await folder.sync(layout.journal);
}

/** Cancels the journal's steps. */
function clearJournal(folder: StoreFolder): Promise<void> {
  return folder.cut(layout.journal, 0);
}

/** Syncs the journal as it is now, since a writer that was killed may not have. */
export async function settleJournal(folder: StoreFolder): Promise<void> {
  folder.write(layout.journal, 0, Buffer.alloc(0));
  await folder.sync(layout.journal);
  folder.syncNames([layout.journal]);
}

/** Takes the journal's steps, if it has any. A crash meanwhile leaves them to be taken again. */
export async function followJournal(folder: StoreFolder): Promise<void> {
  const bytes = folder.read(layout.journal);
  if (!bytes?.length) return;
  const line = readLine(bytes, journalSchema);
  if (line) {
    const steps = stepsSchema.safeParse(parseJson(line.data)).data;
    if (!steps) throw folder.damaged(layout.journal, 'it names files that no store has', 'Empty that file.');
    await settleJournal(folder);
    for (const { path, size } of steps.cut) await folder.cut(path, size);
    for (const path of steps.remove) folder.remove(path);
    folder.syncNames(steps.remove);
  }
  await clearJournal(folder);
}
