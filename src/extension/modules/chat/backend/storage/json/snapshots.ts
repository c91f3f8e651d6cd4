/* A snapshot is a file of one line. It counts only while the commit that it came with is in its stream's log. */
import * as z from 'zod';
import { spareSnapshots } from '../append-rules';
import type { Snapshot } from '../state-store';
import { patterns, snapshotPath, snapshotsPath } from './layout';
import { lineOf, readLine } from './lines';
import type { LogIndex } from './log-index';
import type { StoreFolder } from './store-folder';

const snapshotSchema = z.object({ commit: z.int() });

/** What the file of a snapshot holds. */
export function snapshotLine(change: number, data: string): Buffer {
  return lineOf({ commit: change }, data);
}

/** The newest intact snapshot at or before `through`. */
export function readSnapshot(folder: StoreFolder, id: string, log: LogIndex, through = Infinity): Snapshot | undefined {
  const changes = new Set(folder.list(snapshotsPath(id), patterns.snapshot).map((path) => numbersOf(path).change));
  for (const { position, change } of log.snapshots.filter((each) => changes.has(each.change)).reverse()) {
    const bytes = position <= through ? folder.read(snapshotPath(id, { position, change })) : undefined;
    const line = bytes && readLine(bytes, snapshotSchema);
    if (line?.fields.commit === change) return { position, data: line.data };
  }
  return undefined;
}

/** Removes the snapshots that a stream can do without, and any that a log which was cut short has left past its end. */
export function thinSnapshots(folder: StoreFolder, id: string): void {
  const all = folder
    .list(snapshotsPath(id), patterns.snapshot)
    .map((path) => ({ path, ...numbersOf(path) }))
    .sort((a, b) => a.change - b.change);
  const end = all.at(-1)?.position ?? 0;
  const kept = new Map(all.filter(({ position }) => position <= end).map(({ position, path }) => [position, path]));
  for (const position of spareSnapshots(kept.keys())) kept.delete(position);
  for (const { position, path } of all) if (kept.get(position) !== path) folder.remove(path);
}

function numbersOf(path: string): { position: number; change: number } {
  const [, position, change] = patterns.snapshot.exec(path) ?? [];
  return { position: Number(position), change: Number(change) };
}
