import {
  fileOperations,
  type FileOperations,
  type OpenFile,
} from '../../../../../src/extension/modules/chat/backend/vfs/flush/disk-writer';

/**
 * `crash` ends the process at the call: nothing from then on reaches the disk. `crash-after` lets that call finish first.
 * `ENOSPC` fills the disk, so that every later call that needs room fails too. The others fail that one call.
 */
export type Fault = 'crash' | 'crash-after' | 'ENOSPC' | 'EACCES' | 'EIO';

const NEED_ROOM = ['create', 'writeFile', 'mkdir', 'symlink', 'link'];

/** The real file system, with `fault` at the call numbered `at`. A write that fails leaves half of its bytes. */
export function faultyOperations(fault: Fault, at: number, onCrash: () => void = () => undefined) {
  const seen = { calls: 0, struck: false };

  async function through<Result>(name: string, call: () => Promise<Result>, half?: () => Promise<unknown>) {
    const now = seen.calls++ === at;
    const lasting = seen.struck && (fault.startsWith('crash') || (fault === 'ENOSPC' && NEED_ROOM.includes(name)));
    if (!now && !lasting) return call();
    seen.struck = true;
    if (now && fault.startsWith('crash')) onCrash();
    if (now && fault === 'crash-after') await call().then((result) => (result as OpenFile | undefined)?.close());
    else if (now) await half?.();
    throw Object.assign(new Error(`${fault}: injected at ${name}`), { code: fault });
  }

  const operations: FileOperations = {
    async open(file, flags, mode) {
      const handle = await through(flags === 'wx' ? 'create' : 'open', () => fileOperations.open(file, flags, mode));
      return {
        writeFile: (bytes: Uint8Array) =>
          through(
            'writeFile',
            () => handle.writeFile(bytes),
            () => handle.writeFile(bytes.subarray(0, bytes.length >> 1)),
          ),
        truncate: (length) => through('truncate', () => handle.truncate(length)),
        chmod: (mode) => through('chmod', () => handle.chmod(mode)),
        chown: (owner, group) => through('chown', () => handle.chown(owner, group)),
        sync: () => through('sync', () => handle.sync()),
        close: () => handle.close().then(() => through('close', async () => undefined)),
      };
    },
    createWithAttributes: (...args) => through('create', () => fileOperations.createWithAttributes(...args)),
    chown: (...args) => through('chown', () => fileOperations.chown(...args)),
    link: (...args) => through('link', () => fileOperations.link(...args)),
    symlink: (...args) => through('symlink', () => fileOperations.symlink(...args)),
    rename: (...args) => through('rename', () => fileOperations.rename(...args)),
    unlink: (...args) => through('unlink', () => fileOperations.unlink(...args)),
    mkdir: (...args) => through('mkdir', () => fileOperations.mkdir(...args)),
    chmod: (...args) => through('chmod', () => fileOperations.chmod(...args)),
    rmdir: (...args) => through('rmdir', () => fileOperations.rmdir(...args)),
  };
  return { operations, seen };
}
