import { join } from 'node:path';
import { hashOf } from '../events/blob';
import { FileLock } from '../system/file-lock';
import type { Lease } from './state-store';
import { storeClosed } from './store-errors';

/** The leases of one open store. Each is a lock in the folder `FILE.leases`, held until it is released. */
export class FileLeases {
  private readonly closing = new AbortController();
  /** Each lock that is held or waited for, with the outcome of that wait. */
  private readonly locks = new Map<FileLock, Promise<boolean>>();

  constructor(private readonly file: string) {}

  /** Undefined if the lease is still held after `waitMs`. */
  async take(name: string, waitMs = 0): Promise<Lease | undefined> {
    const lock = this.lockFor(name);
    const taking = lock.take(waitMs, this.closing.signal);
    this.locks.set(lock, taking);
    const release = (): Promise<void> => this.release(lock);
    let taken = false;
    try {
      taken = await taking;
    } finally {
      if (!taken) await release();
    }
    if (this.closing.signal.aborted) throw storeClosed(this.file);
    return taken ? { release } : undefined;
  }

  async isHeld(name: string): Promise<boolean> {
    const lock = this.lockFor(name);
    try {
      return await lock.isHeld();
    } finally {
      await lock.close();
    }
  }

  /** Ends the waits under way and releases every lease. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.locks.values());
    await Promise.all([...this.locks.keys()].map((lock) => this.release(lock)));
  }

  private async release(lock: FileLock): Promise<void> {
    await lock.close();
    this.locks.delete(lock);
  }

  private lockFor(name: string): FileLock {
    if (this.closing.signal.aborted) throw storeClosed(this.file);
    return new FileLock(join(`${this.file}.leases`, hashOf(name)));
  }
}
