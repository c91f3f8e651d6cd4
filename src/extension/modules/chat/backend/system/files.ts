import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { GreenroomError, systemCode } from '../../../../../shared/errors';

/** Makes the bytes of `file` survive a power cut. */
export function syncFile(file: string): void {
  sync(file, 'r+');
}

/** Makes the names in `folder` survive a power cut, where the system has a way to. */
export function syncFolder(folder: string): void {
  if (process.platform === 'win32') return;
  try {
    sync(folder, 'r');
  } catch (error) {
    // A folder that cannot be listed, or a file system that does not sync folders.
    if (!['EACCES', 'EPERM', 'EINVAL', 'ENOTSUP', 'EROFS'].includes(systemCode(error) ?? '')) throw error;
  }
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
