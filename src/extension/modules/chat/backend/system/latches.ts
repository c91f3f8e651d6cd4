/* Each operating system's means of mutual exclusion, behind one interface. `FileLock` adds the waiting. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs, { constants } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { systemCode } from '../../../../../shared/errors';
import { unlessMissing } from './files';

/** One contender's handle on an operating system's means of exclusion. It never waits. */
export interface Latch {
  /** May fail although nobody holds the latch, when it races with another contender. */
  tryTake(): Promise<boolean>;
  release(): void;
  /** Whether a live contender, this one too, holds the latch. */
  isHeld(): Promise<boolean>;
  /** Releases the latch and removes what this contender left on disk. */
  close(): void;
}

/** The latch for this system, in `folder`. */
export function latchFor(folder: string): Latch {
  switch (process.platform) {
    case 'darwin':
      return new OpenFileLatch(folder, macosLocking);
    case 'win32':
      return new OpenFileLatch(folder, windowsLocking);
    default:
      return new LinuxLatch(folder);
  }
}

/*
 * Node cannot call flock, so on Linux a listening socket stands for a live holder.
 *
 * 1. A contender owns a claim: the folder `<id>`, which holds its listening socket `<id>`. Ids are never reused.
 * 2. It takes the latch by renaming its claim to `held`. The kernel allows that only while `held` is missing or empty.
 * 3. A socket refuses connections only once its owner is gone. A stopped or busy owner queues them.
 * 4. Only a socket that refused is removed from `held`, and by its id, so a later holder is never removed.
 * 5. An abandoned claim is renamed before it is emptied, so an owner that is alive after all cannot take the latch
 *    with an empty folder. It finds its claim gone and makes another.
 */

const held = 'held';
const claimName = /^[0-9a-f]{24}$/;

interface Claim {
  readonly id: string;
  readonly server: net.Server;
}

/** A latch that holds across threads, processes and containers that share `folder`. */
class LinuxLatch implements Latch {
  private claim?: Claim;

  constructor(private readonly folder: string) {}

  async tryTake(): Promise<boolean> {
    this.claim ??= await this.makeClaim();
    return this.moveClaimIn() || (!(await this.isHeld()) && this.moveClaimIn());
  }

  release(): void {
    // If the folder was deleted meanwhile, `held` may be someone else's.
    if (!this.claim || !fs.existsSync(join(this.folder, held, this.claim.id))) return;
    try {
      fs.renameSync(join(this.folder, held), join(this.folder, this.claim.id));
    } catch {
      // Closing the socket frees the latch too, and needs nothing from the disk.
      this.dropClaim();
    }
  }

  async isHeld(): Promise<boolean> {
    const [holder] = namesIn(join(this.folder, held));
    if (holder === undefined) return false;
    const socket = await probe(this.folder, join(held, holder));
    if (socket === 'refused') fs.rmSync(join(this.folder, held, holder), { force: true });
    return socket === 'listening';
  }

  close(): void {
    this.release();
    this.dropClaim();
    removeIfEmpty(join(this.folder, held));
    removeIfEmpty(this.folder);
  }

  private moveClaimIn(): boolean {
    if (!this.claim) return false;
    try {
      fs.renameSync(join(this.folder, this.claim.id), join(this.folder, held));
      return true;
    } catch (error) {
      const code = systemCode(error);
      if (code === 'ENOENT') this.dropClaim();
      else if (code !== 'ENOTEMPTY' && code !== 'EEXIST') throw error;
      return false;
    }
  }

  /** Undefined if another contender's tidying got in the way. */
  private async makeClaim(): Promise<Claim | undefined> {
    await this.removeAbandonedClaims();
    const id = newId();
    try {
      fs.mkdirSync(join(this.folder, id), { recursive: true, mode: 0o700 });
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return undefined;
      throw error;
    }
    const server = net.createServer((connection) => connection.destroy()).unref();
    try {
      await atShortPath(this.folder, join(id, id), (path) =>
        once(server.listen({ path, exclusive: true }), 'listening'),
      );
    } catch (error) {
      if (!fs.existsSync(join(this.folder, id))) return undefined;
      throw error;
    }
    // A failure to accept a probe changes nothing: the socket still listens.
    return { id, server: server.on('error', () => undefined) };
  }

  private dropClaim(): void {
    if (!this.claim) return;
    const { id, server } = this.claim;
    this.claim = undefined;
    server.close();
    this.removeClaim(id);
  }

  private async removeAbandonedClaims(): Promise<void> {
    for (const id of namesIn(this.folder).filter((name) => claimName.test(name))) {
      if ((await probe(this.folder, join(id, id))) !== 'listening') this.removeClaim(id);
    }
  }

  private removeClaim(id: string): void {
    const aside = join(this.folder, newId());
    try {
      fs.renameSync(join(this.folder, id), aside);
      fs.rmSync(aside, { recursive: true, force: true });
    } catch {
      // Another contender is removing it, or the next one will.
    }
  }
}

function newId(): string {
  return randomBytes(12).toString('hex');
}

async function probe(folder: string, name: string): Promise<'listening' | 'refused' | 'missing'> {
  try {
    await atShortPath(folder, name, async (path) => {
      const socket = net.connect(path);
      await once(socket, 'connect');
      socket.destroy();
    });
    return 'listening';
  } catch (error) {
    const code = systemCode(error);
    if (code === 'ECONNREFUSED') return 'refused';
    // Any other failure, such as a full queue, is no proof of death.
    return code === 'ENOENT' ? 'missing' : 'listening';
  }
}

/** A socket's path is limited to about 100 bytes, so `folder` is reached through a descriptor. */
async function atShortPath(folder: string, name: string, use: (path: string) => Promise<unknown>): Promise<void> {
  const descriptor = fs.openSync(folder, 'r');
  try {
    await use(`/proc/self/fd/${descriptor}/${name}`);
  } finally {
    fs.closeSync(descriptor);
  }
}

function namesIn(folder: string): string[] {
  return unlessMissing(() => fs.readdirSync(folder)) ?? [];
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It is in use, or already gone.
  }
}

/** How a platform locks a file as it opens it. */
interface OpenLocking {
  /** Flags that fail while anyone has the file open in either way. */
  readonly exclusive: number;
  /** Flags that fail only while someone has it open exclusively. */
  readonly shared: number;
  /** The error code of those failures. */
  readonly busyCode: string;
}

/** A latch that is held by keeping a file open. The file stays: removing it would let two contenders lock two files. */
class OpenFileLatch implements Latch {
  private descriptor?: number;

  constructor(
    private readonly folder: string,
    private readonly locking: OpenLocking,
  ) {}

  tryTake(): Promise<boolean> {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.descriptor = this.open(fs.constants.O_RDWR | fs.constants.O_CREAT | this.locking.exclusive);
    return Promise.resolve(this.descriptor !== undefined);
  }

  release(): void {
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  isHeld(): Promise<boolean> {
    try {
      const descriptor = this.open(fs.constants.O_RDONLY | this.locking.shared);
      if (descriptor !== undefined) fs.closeSync(descriptor);
      return Promise.resolve(descriptor === undefined);
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return Promise.resolve(false);
      throw error;
    }
  }

  close(): void {
    this.release();
  }

  private open(flags: number): number | undefined {
    try {
      return fs.openSync(join(this.folder, 'held'), flags, 0o600);
    } catch (error) {
      if (systemCode(error) === this.locking.busyCode) return undefined;
      throw error;
    }
  }
}

// From <sys/fcntl.h>. Node passes them through but does not name them.
const O_SHLOCK = 0x10;
const O_EXLOCK = 0x20;

/**
 * On macOS, `open` with O_EXLOCK or O_SHLOCK takes a flock, and with O_NONBLOCK it fails instead of waiting. A flock
 * belongs to one opening of the file, so it excludes other threads too. The kernel drops it when its process dies.
 */
const macosLocking: OpenLocking = {
  exclusive: O_EXLOCK | constants.O_NONBLOCK,
  shared: O_SHLOCK | constants.O_NONBLOCK,
  busyCode: 'EAGAIN',
};

// From libuv's uv/win.h. Node passes it through but does not name it.
const UV_FS_O_EXLOCK = 0x10000000;

/**
 * On Windows, UV_FS_O_EXLOCK opens a file with no sharing: it fails while any other handle is open, and later openings
 * fail. That excludes other threads too. Windows closes the handle when its process dies.
 */
const windowsLocking: OpenLocking = { exclusive: UV_FS_O_EXLOCK, shared: 0, busyCode: 'EBUSY' };
