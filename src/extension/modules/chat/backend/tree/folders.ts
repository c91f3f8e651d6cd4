/* Looking at folders that others may be changing. */
import fs, { type Stats } from 'node:fs';
import { sep } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../../../../../shared/errors';

const SLICE_MS = 10;
/** The longest step of the clock behind file times: Linux takes up to 10 ms, and Windows 16. */
const TICK_MS = process.platform === 'linux' ? 12 : 20;
/** FAT and HFS+ round times down to whole seconds, or pairs of them. */
const COARSE_TICK_MS = 2000;

/** Long work on files uses blocking calls, which are several times faster. This lets it yield its thread, and be stopped. */
export class Yielder {
  private restedAt = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() - this.restedAt > SLICE_MS;
  }

  /** Yields if it is time to, and throws if the work was stopped. */
  async rest(): Promise<void> {
    if (this.isDue) {
      await nextTurn();
      this.restedAt = performance.now();
    }
    this.signal?.throwIfAborted();
  }
}

/** Undefined where the place is gone or closed to us; any other failure is real. */
export function unlessInaccessible<Value>(use: () => Value): Value | undefined {
  try {
    return use();
  } catch (error) {
    if (isInaccessible(error)) return undefined;
    throw error;
  }
}

/** Tells whether a failure means that the place is gone or closed to us. */
export function isInaccessible(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EPERM', 'EBUSY', 'ENAMETOOLONG'].includes(systemCode(error) ?? '');
}

/** What is at `file` itself, never behind a link there. */
export function statsOf(file: string): Stats | undefined {
  return unlessInaccessible(() => fs.lstatSync(file, { throwIfNoEntry: false }));
}

/** The names in a folder; none if it is gone or closed to us. */
export function namesIn(folder: string): string[] {
  return unlessInaccessible(() => fs.readdirSync(folder)) ?? [];
}

/** A small file's text; empty for anything else. */
export function textOf(file: string): string {
  const stats = statsOf(file);
  return (stats?.isFile() && stats.size < 2 ** 20 ? unlessInaccessible(() => fs.readFileSync(file, 'utf8')) : '') ?? '';
}

/** Tells whether the absolute `file` is `folder` or lies inside it. */
export function liesIn(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A Windows path as git and many other tools write it. */
export function withSlashes(file: string): string {
  return file.split(sep).join('/');
}

/** Everything at and under `file`, each folder before what it holds. It looks into the folders that `enters` picks. */
export async function* walk(
  file: string,
  yielder: Yielder,
  enters: (folder: string) => boolean = () => true,
): AsyncGenerator<{ file: string; stats: Stats }> {
  const waiting = [file];
  for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
    if (yielder.isDue) await yielder.rest();
    const stats = statsOf(next);
    if (stats) yield { file: next, stats };
    if (stats?.isDirectory() && enters(next)) for (const name of namesIn(next)) waiting.push(next + sep + name);
  }
}

/** An amount of files. */
export interface FileTotals {
  readonly files: number;
  readonly bytes: number;
}

/** Tells whether there is more at `file` than `limit`, in either respect. */
export async function exceeds(file: string, limit: FileTotals, yielder: Yielder): Promise<boolean> {
  let [files, bytes] = [0, 0];
  for await (const { stats } of walk(file, yielder)) {
    if (++files > limit.files || (bytes += stats.isDirectory() ? 0 : stats.size) > limit.bytes) return true;
  }
  return false;
}

/** A text that changes whenever a file does. Every folder has the same. */
export type Stamp = string;

/** The stamp of every folder. */
export const FOLDER: Stamp = 'folder';

/** The stamp of a file's present state. A pipe, a socket or a device counts as absent. */
export function stampOf(stats: Stats | undefined): Stamp | undefined {
  if (stats?.isDirectory()) return FOLDER;
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  return `${identityOf(stats)} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** What stays the same when a file is renamed or written in place. A stamp starts with it, up to a space. */
export function identityOf({ ino, birthtimeMs }: Stats): string {
  return `${ino}@${birthtimeMs}`;
}

/** Waits until any further change to a file must give it another stamp. File times come from a clock that moves in steps. */
export async function waitPastStamp({ ctimeMs }: Pick<Stats, 'ctimeMs'>): Promise<void> {
  const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
  const left = ctimeMs + tick - Date.now();
  if (left > 0) await sleep(Math.min(left, tick));
}

/**
 * Like `waitPastStamp` for all files on the disk of `probe`, whose clock it reads by touching that. It seldom takes a whole
 * step. No file bore a later time than the one that it gives, and every further change will.
 */
export async function waitPastAllStamps(probe: string): Promise<number> {
  // Linux 6.13 and later move the clock on for a file whose times were looked at.
  const touch = (): number => {
    fs.chmodSync(probe, fs.lstatSync(probe).mode);
    return fs.lstatSync(probe).ctimeMs;
  };
  const before = touch();
  for (let waited = 0; waited <= COARSE_TICK_MS && touch() <= before; waited++) await sleep(1);
  return before;
}
