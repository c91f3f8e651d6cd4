import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../../model/errors';
import { createWithAttributes } from './extended-attributes';

/** An open file or folder. */
export type OpenFile = Pick<fs.FileHandle, 'writeFile' | 'truncate' | 'chmod' | 'chown' | 'sync' | 'close'>;

/** Every system call with which a flush changes the working tree, so that tests can make each one fail. */
export interface FileOperations {
  open(file: string, flags: 'r' | 'r+' | 'wx', mode?: number): Promise<OpenFile>;
  createWithAttributes: typeof createWithAttributes;
  link(existing: string, file: string): Promise<void>;
  symlink(target: string, file: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  unlink(file: string): Promise<void>;
  mkdir(folder: string, mode?: number): Promise<void>;
  chmod(file: string, mode: number): Promise<void>;
  chown(file: string, owner: number, group: number): Promise<void>;
  rmdir(folder: string): Promise<void>;
}

/** The real file system. */
export const fileOperations: FileOperations = {
  open: fs.open,
  createWithAttributes,
  link: fs.link,
  symlink: fs.symlink,
  rename: (from, to) => patiently(() => fs.rename(from, to)),
  unlink: (file) => patiently(() => fs.unlink(file)),
  mkdir: (folder, mode) => fs.mkdir(folder, mode),
  chmod: fs.chmod,
  chown: fs.lchown,
  rmdir: (folder) => patiently(() => fs.rmdir(folder)),
};

const WINDOWS_RETRY_MS = [10, 30, 100, 300, 1000];

/** On Windows, a virus scanner or an indexer that has a file open fails these calls for a moment. */
async function patiently(call: () => Promise<void>): Promise<void> {
  for (const delay of process.platform === 'win32' ? WINDOWS_RETRY_MS : []) {
    try {
      await call();
      return;
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error) ?? '')) throw error;
      await sleep(delay);
    }
  }
  return call();
}
