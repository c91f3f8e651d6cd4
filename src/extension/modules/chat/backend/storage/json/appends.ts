/* How appends reach the disk. The caller holds the lock. */
import { checkPosition, checkValues, headAfter } from '../append-rules';
import type { Append, StreamHead } from '../state-store';
import { intactBlob } from './blobs';
import { clearJournal, followJournal, writeJournal } from './journal';
import { blobPath, logPath, snapshotPath } from './layout';
import { commitLine, recordLines } from './log-lines';
import { checkTail, readTail, type LogTail } from './log-tail';
import { snapshotLine, thinSnapshots } from './snapshots';
import type { StoreFolder } from './store-folder';

/** Appends that have passed their checks, and what they will change. */
export interface AppendPlan {
  /** Gives the same appends each time, so that a spool is never in memory as a whole. */
  readonly appends: () => Iterable<Append>;
  /** The number of the first append. */
  readonly firstChange: number;
  readonly count: number;
  /** Each stream's log as it was. */
  readonly tails: ReadonlyMap<string, LogTail>;
  /** The paths of the blobs and the snapshots to write. */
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
    for (const { hash } of blobs) if (!intactBlob(folder, hash)) files.add(blobPath(hash));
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
  try {
    folder.write(path, end, records);
    await folder.sync(path);
    folder.write(path, end + records.length, commitLine(append, change));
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

async function writeFiles(folder: StoreFolder, { appends, firstChange, tails, files }: AppendPlan): Promise<void> {
  const ends = new Map(Array.from(tails, ([id, { end }]) => [id, end]));
  const unwritten = new Set(files);
  const writeOnce = async (path: string, bytes: Uint8Array): Promise<void> => {
    if (!unwritten.delete(path)) return;
    folder.write(path, 0, bytes);
    await folder.cut(path, bytes.length);
  };
  let change = firstChange;
  for (const append of appends()) {
    const { id, blobs, snapshot } = append;
    for (const { hash, bytes } of blobs) await writeOnce(blobPath(hash), bytes);
    if (snapshot !== undefined) {
      const { position } = headAfter(append);
      await writeOnce(snapshotPath(id, { position, change }), snapshotLine(change, snapshot));
    }
    const lines = Buffer.concat([recordLines(append), commitLine(append, change++)]);
    const end = ends.get(id) ?? 0;
    folder.write(logPath(id), end, lines);
    ends.set(id, end + lines.length);
  }
}
