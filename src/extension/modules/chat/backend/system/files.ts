import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GreenroomError, systemCode } from '../../../../../shared/errors';

const BUSY_RETRY_MS = [10, 30, 100, 300, 1000];

/** Makes the bytes of `file` survive a power cut. */
export function syncFile(file: string): void {
  sync(file, 'r+');
}

/** Makes the names in `folder` survive a power cut, where the system has a way to. */
export function syncFolder(folder: string): void {
  try {
    sync(folder, folderSyncFlags);
  } catch (error) {
    if (!cannotSyncFolder(error)) throw error;
  }
}

/** Windows syncs only what is open for writing, and no other system opens a folder for that. */
export const folderSyncFlags = process.platform === 'win32' ? 'r+' : 'r';

/** Whether `error` comes from a folder that cannot be opened, or from a file system that does not sync folders. */
export function cannotSyncFolder(error: unknown): boolean {
  const code = systemCode(error) ?? '';
  // Each of Windows' file systems and shares has a refusal of its own.
  if (process.platform === 'win32') return !['EIO', 'ENOSPC'].includes(code);
  return ['EACCES', 'EPERM', 'EINVAL', 'ENOTSUP', 'EROFS'].includes(code);
}

/** Makes `file`'s name, and those of all the folders above it, survive a power cut. */
export function syncPath(file: string): void {
  for (let path = file; path !== dirname(path); path = dirname(path)) syncFolder(dirname(path));
}

/** Copies `source` to `target` durably. Until the copy is whole, it goes by the name `draft`. */
export function copyDurably(source: string, target: string, draft: string): void {
  try {
    fs.copyFileSync(source, draft);
    fs.chmodSync(draft, 0o600);
    syncFile(draft);
    fs.renameSync(draft, target);
    syncPath(target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Opens a new file whose name, which starts with `prefix`, is removed at once, so that no crash leaves its bytes. */
export function openScratch(prefix: string): number {
  const file = `${prefix}-${randomUUID()}`;
  const descriptor = fs.openSync(file, 'wx+', 0o600);
  fs.rmSync(file);
  return descriptor;
}

function sync(path: string, flags: string): void {
  const descriptor = fs.openSync(path, flags);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The result of `work`, or undefined if the file or folder that it needs does not exist. */
export function unlessMissing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Whether `error`, or what it explains, is a lack of room on the disk. */
export function isDiskFull(error: unknown): boolean {
  if (error instanceof GreenroomError) return isDiskFull(error.cause);
  return ['ENOSPC', 'EDQUOT'].includes(systemCode(error) ?? '');
}

/** On Windows, a virus scanner or an indexer that has a file open fails calls on it for a moment. This tries again. */
export async function patiently<Result>(call: () => Result | Promise<Result>): Promise<Result> {
  for (const delay of process.platform === 'win32' ? BUSY_RETRY_MS : []) {
    try {
      return await call();
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error) ?? '')) throw error;
      await sleep(delay);
    }
  }
  return call();
}

/** Whether `error` is Windows' refusal of a file that another program has open. */
export function isOpenElsewhere(error: unknown): boolean {
  return process.platform === 'win32' && systemCode(error) === 'EBUSY';
}
