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

/** Waits until any further change to a file must bear a later whole second than `moment`. */
export async function outlastSecond(moment: number): Promise<void> {
  const left = moment - (moment % 1000) + 1000 + TICK_MS - Date.now();
  if (left > 0) await sleep(Math.min(left, 1000 + TICK_MS));
}

/** Tells whether a file may have changed after a `moment` that was outlasted. */
export function changedAfter({ ctimeMs }: Stats, moment: number): boolean {
  return ctimeMs + (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : 0) > moment;
}

/** What the system says of a file's present state. */
export function stampOf({ ino, size, mode, mtimeMs, ctimeMs }: Stats): string {
  return `${ino},${size},${mode},${Math.round(mtimeMs * 1000)},${Math.round(ctimeMs * 1000)}`;
}

/** A stamp that also holds the file's hash if it is so fresh that a second write might leave its times as they are. */
export function safeStampOf(file: string, stats: Stats): string {
  return changedAfter(stats, Date.now() - TICK_MS) ? hashedStampOf(file, stats) : stampOf(stats);
}

/** Tells whether a file is as it was when either kind of stamp was taken. */
export function matchesStamp(file: string, stats: Stats, stamp: string): boolean {
  const plain = stampOf(stats);
  return stamp === plain || (stamp.startsWith(`${plain}#`) && stamp === hashedStampOf(file, stats));
}

function hashedStampOf(file: string, stats: Stats): string {
  const bytes = stats.isFile() && stats.size <= limits.fileBytes && unlessClosed(() => fs.readFileSync(file));
  return `${stampOf(stats)}#${bytes ? hashOf(bytes) : ''}`;
}
