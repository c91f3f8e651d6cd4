import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Something that is about to be done to a file, or to the folder itself. */
export type Operation =
  | { kind: 'create' | 'remove' | 'sync' | 'read'; name: string }
  | { kind: 'write'; name: string; offset: number; bytes: Buffer }
  | { kind: 'truncate'; name: string; size: number }
  | { kind: 'rename'; name: string; to: string }
  | { kind: 'sync-folder' };

/**
 * Runs `work`, showing `before` each operation of this thread on the files in `folder`. If that throws, the operation
 * fails. Syncs are shown but not done, which is quicker and changes nothing while the power stays on.
 */
export async function watchingDisk<T>(folder: string, before: (operation: Operation) => void, work: () => Promise<T>) {
  const real = { ...fs };
  const paths = new Map<number, string | undefined>();
  /** A file that was opened before the watch began is known by its inode. */
  const pathOf = (descriptor: number) => {
    if (!paths.has(descriptor)) {
      const files = real.existsSync(folder) ? real.readdirSync(folder).map((name) => join(folder, name)) : [];
      const { ino } = real.fstatSync(descriptor, { bigint: true });
      const isIt = (path: string) => real.statSync(path, { bigint: true, throwIfNoEntry: false })?.ino === ino;
      paths.set(descriptor, files.find(isIt));
    }
    return paths.get(descriptor);
  };
  const show = (path: unknown, operation: (name: string) => Operation) => {
    if (typeof path === 'string' && dirname(path) === folder) before(operation(basename(path)));
  };
  const sync = (descriptor: number) => {
    if (pathOf(descriptor) === folder) before({ kind: 'sync-folder' });
    show(pathOf(descriptor), (name) => ({ kind: 'sync', name }));
  };
  const replacements = {
    fsyncSync: sync,
    fdatasyncSync: sync,
    openSync(path: string, flags: number | string, mode?: number) {
      if (typeof flags === 'number' && flags & fs.constants.O_CREAT) show(path, (name) => ({ kind: 'create', name }));
      const descriptor = real.openSync(path, flags, mode);
      paths.set(descriptor, path);
      return descriptor;
    },
    closeSync(descriptor: number) {
      paths.delete(descriptor);
      real.closeSync(descriptor);
    },
    readSync(...args: Parameters<typeof fs.readSync>) {
      show(pathOf(args[0]), (name) => ({ kind: 'read', name }));
      return real.readSync(...args);
    },
    writeSync(descriptor: number, data: Uint8Array, start: number, length: number, offset: number) {
      const bytes = () => Buffer.from(data.subarray(start, start + length));
      show(pathOf(descriptor), (name) => ({ kind: 'write', name, offset, bytes: bytes() }));
      return real.writeSync(descriptor, data, start, length, offset);
    },
    ftruncateSync(descriptor: number, size: number) {
      show(pathOf(descriptor), (name) => ({ kind: 'truncate', name, size }));
      real.ftruncateSync(descriptor, size);
    },
    copyFileSync(source: string, target: string) {
      show(target, (name) => ({ kind: 'create', name }));
      real.writeFileSync(target, '');
      show(target, (name) => ({ kind: 'write', name, offset: 0, bytes: real.readFileSync(source) }));
      real.copyFileSync(source, target);
    },
    renameSync(from: string, to: string) {
      show(from, (name) => ({ kind: 'rename', name, to: basename(to) }));
      real.renameSync(from, to);
    },
    rmSync(path: string, options: fs.RmOptions) {
      if (real.existsSync(path)) show(path, (name) => ({ kind: 'remove', name }));
      real.rmSync(path, options);
    },
  };
  Object.assign(fs, replacements);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(replacements)) Reflect.set(fs, name, Reflect.get(real, name));
  }
}

/** A `before` for `watchingDisk`: the disk is full from the `nth` operation that needs room onwards. */
export function fullFrom(nth: number) {
  let count = 0;
  return ({ kind }: Operation) => {
    if (['create', 'write', 'sync'].includes(kind) && ++count >= nth) {
      throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
    }
  };
}
