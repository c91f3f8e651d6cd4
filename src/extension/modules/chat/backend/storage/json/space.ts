/* What takes up room in a store, and how to give it back. The caller holds the lock. */
import { posix } from 'node:path';
import type { StoreUsage } from '../state-store';
import { usageOf } from '../usage';
import { followJournal, writeJournal } from './journal';
import { blobPath, layout, patterns, snapshotPath, snapshotsPath } from './layout';
import type { LogIndex } from './log-index';
import type { LogIndexes } from './logs';
import type { StoreFolder } from './store-folder';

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
