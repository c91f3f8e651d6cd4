/* Telling by a file's times whether it changed, although they come from a clock that moves in steps. */
import fs, { type Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf } from '../../model/blob';
import { limits } from '../../model/limits';
import { unlessClosed } from './folders';

/** The longest step of the clock behind file times: Linux takes up to 10 ms, and Windows 16. */
const TICK_MS = process.platform === 'linux' ? 12 : 20;
/** FAT and HFS+ round times down to whole seconds, or pairs of them. */
const COARSE_TICK_MS = 2000;

/** Waits until any further change to a file must bear a later time than `moment`. */
export async function outlast(moment: number): Promise<void> {
  const left = moment + TICK_MS - Date.now();
  if (left > 0) await sleep(Math.min(left, TICK_MS));
}

/** Like `outlast`, but reads the clock by touching `file`, which is on a local disk. That seldom takes a whole step. */
export async function outlastByTouching(moment: number, file: string): Promise<void> {
  // Linux 6.13 and later move the clock on for a file whose times were looked at.
  const touch = (): number => {
    fs.chmodSync(file, fs.lstatSync(file).mode);
    return fs.lstatSync(file).ctimeMs;
  };
  for (let waited = 0; waited <= TICK_MS && touch() <= moment; waited++) await sleep(1);
}

/** Waits until any further change to a file must bear a later whole second than `moment`. */
export async function outlastSecond(moment: number): Promise<void> {
  const left = moment - (moment % 1000) + 1000 + TICK_MS - Date.now();
  if (left > 0) await sleep(Math.min(left, 1000 + TICK_MS));
}

/** Tells whether a file may have changed after a `moment` that was outlasted. */
export function changedAfter({ ctimeMs }: Stats, moment: number): boolean {
  return ctimeMs + (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : 0) > moment;
}

/** Tells whether something was changed so lately that a second change might leave its times as they are. */
export function isFresh(stats: Stats): boolean {
  return changedAfter(stats, Date.now() - TICK_MS);
}

/** What the system says of a file's state, in `STAMP_LENGTH` numbers. */
export type Stamp = readonly number[];

/** How far apart stamps lie when they are strung together. */
export const STAMP_LENGTH = 5;

/** The stamp of a file's present state. */
export function stampOf({ ino, size, mode, mtimeMs, ctimeMs }: Stats): Stamp {
  return [ino, size, mode, mtimeMs, ctimeMs];
}

/** Tells whether a file has the stamp that starts at `at`. */
export function hasStamp(stats: Stats, stamps: ArrayLike<number>, at = 0): boolean {
  return (
    stats.ino === stamps[at] &&
    stats.size === stamps[at + 1] &&
    stats.mode === stamps[at + 2] &&
    stats.mtimeMs === stamps[at + 3] &&
    stats.ctimeMs === stamps[at + 4]
  );
}

/** A file's stamp, with its hash if it was fresh. */
export interface SafeStamp {
  readonly stamp: Stamp;
  readonly hash?: string;
}

/** A stamp that no later write to the file can match. */
export function safeStampOf(file: string, stats: Stats): SafeStamp {
  return { stamp: stampOf(stats), hash: isFresh(stats) ? hashAt(file, stats) : undefined };
}

/** Tells whether a file is as it was when its stamp was taken. */
export function matchesStamp(file: string, stats: Stats, { stamp, hash }: SafeStamp): boolean {
  return hasStamp(stats, stamp) && (hash === undefined || hash === hashAt(file, stats));
}

function hashAt(file: string, stats: Stats): string {
  const bytes = stats.isFile() && stats.size <= limits.fileBytes && unlessClosed(() => fs.readFileSync(file));
  return bytes ? hashOf(bytes) : '';
}
