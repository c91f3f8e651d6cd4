/* Looking at folders that others may be changing, and removing those that commands have had their way with. */
import fs, { type Stats } from 'node:fs';
import { dirname, sep } from 'node:path';
import { systemCode } from '../../model/errors';
import { Pace } from './pace';

/** Undefined where the place is gone or closed to us; any other failure is real. */
export function unlessClosed<Value>(use: () => Value): Value | undefined {
  try {
    return use();
  } catch (error) {
    if (isClosed(error)) return undefined;
    throw error;
  }
}

/** Tells whether a failure means that the place is gone or closed to us. */
export function isClosed(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EPERM', 'EBUSY', 'ENAMETOOLONG'].includes(systemCode(error) ?? '');
}

/** What is at `file` itself, never behind a link there. */
export function statsOf(file: string): Stats | undefined {
  return unlessClosed(() => fs.lstatSync(file, { throwIfNoEntry: false }));
}

/** The names in a folder; none if it is gone or closed to us. */
export function namesIn(folder: string): string[] {
  return unlessClosed(() => fs.readdirSync(folder)) ?? [];
}

/** A small file's text; empty for anything else. */
export function textOf(file: string): string {
  const stats = statsOf(file);
  return (stats?.isFile() && stats.size < 2 ** 20 ? unlessClosed(() => fs.readFileSync(file, 'utf8')) : '') ?? '';
}

/** Tells whether the absolute `file` is `folder` or lies inside it. */
export function liesIn(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A Windows path as git and many other tools write it. */
export function withSlashes(file: string): string {
  return file.split(sep).join('/');
}

/** Tells whether a folder's mode denies its owner anything. */
export function isLocked({ mode }: Stats): boolean {
  return process.platform !== 'win32' && (mode & 0o700) !== 0o700;
}

/** Takes back our rights to a folder in a tree, so that what it holds is neither stuck there nor taken for deleted. */
export function unlock(folder: string, stats: Stats): void {
  if (isLocked(stats)) fs.chmodSync(folder, stats.mode | 0o700);
}

/** Deletes something in a tree, with all that it holds. */
export async function remove(file: string): Promise<void> {
  const stats = statsOf(file);
  if (stats?.isDirectory()) await removeFolder(file, stats, new Pace());
  else if (stats) fs.rmSync(file, { force: true });
  else if (file.includes('\ufffd')) removeMisnamed(file);
}

/** Removes what a listing gave as `file`, although its name is not valid Unicode. */
function removeMisnamed(file: string): void {
  const folder = dirname(file) + sep;
  for (const name of unlessClosed(() => fs.readdirSync(folder, 'buffer')) ?? []) {
    if (folder + name.toString() === file) fs.rmSync(Buffer.concat([Buffer.from(folder), name]), { recursive: true });
  }
}

async function removeFolder(folder: string, stats: Stats, pace: Pace): Promise<void> {
  unlock(folder, stats);
  for (const name of namesIn(folder)) {
    if (pace.isDue) await pace.rest();
    const file = folder + sep + name;
    const inner = statsOf(file);
    if (inner?.isDirectory()) await removeFolder(file, inner, pace);
    else unlessClosed(() => fs.unlinkSync(file));
  }
  try {
    fs.rmdirSync(folder);
  } catch {
    // This is slower, but copes with files that are busy or whose names are not valid Unicode.
    await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** An amount of files. */
export interface Bulk {
  files: number;
  bytes: number;
}

/** Adds up what is at `file`, stopping once that is more than `limit`. */
export async function measure(file: string, pace = new Pace(), limit?: Bulk): Promise<Bulk> {
  const bulk = { files: 0, bytes: 0 };
  const waiting = [file];
  for (let next = waiting.pop(); next !== undefined && !(limit && exceeds(bulk, limit)); next = waiting.pop()) {
    if (pace.isDue) await pace.rest();
    const stats = statsOf(next);
    bulk.files++;
    if (stats?.isDirectory()) for (const name of namesIn(next)) waiting.push(next + sep + name);
    else bulk.bytes += stats?.size ?? 0;
  }
  return bulk;
}

/** Tells whether an amount is over a limit in either respect. */
export function exceeds(bulk: Bulk, limit: Bulk): boolean {
  return bulk.files > limit.files || bulk.bytes > limit.bytes;
}
