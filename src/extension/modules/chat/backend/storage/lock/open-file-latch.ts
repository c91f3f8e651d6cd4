import fs from 'node:fs';
import { join } from 'node:path';
import { systemCode } from '../../model/errors';
import type { Latch } from './latch';

/** How a platform locks a file as it opens it. */
export interface OpenLocking {
  /** Flags that fail while anyone has the file open in either way. */
  readonly exclusive: number;
  /** Flags that fail only while someone has it open exclusively. */
  readonly shared: number;
  /** The error code of those failures. */
  readonly busyCode: string;
}

/** A latch that is held by keeping a file open. The file stays: removing it would let two contenders lock two files. */
export class OpenFileLatch implements Latch {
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
