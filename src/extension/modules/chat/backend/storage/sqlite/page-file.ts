import fs from 'node:fs';

/** The size of a database page in bytes. */
export const pageSize = 4096;

const zeros = Buffer.alloc(16 * pageSize);

/** A file as SQLite uses it. */
export interface PageFile {
  /** Fills `bytes` from `offset`. False if the file ends first, and then the rest is zeros. */
  read(bytes: Uint8Array, offset: number): boolean;
  write(bytes: Uint8Array, offset: number): void;
  size(): number;
  truncate(size: number): void;
  /** Makes what was written durable. SQLite calls it once on a database, to commit. */
  sync(): void;
  /** Hears that a transaction starts. */
  begin?(): void;
  /** Hears that it has ended, whether or not it committed. */
  end?(): void;
  /** Does the work that commits have put off. */
  settle?(): void;
  close(): void;
}

/** A file that is read and written in place, so that a crash can leave any part of a write. */
export class PlainFile implements PageFile {
  constructor(private readonly descriptor: number) {}

  /** Opens a file that exists. */
  static open(path: string): PlainFile {
    return new PlainFile(fs.openSync(path, 'r+'));
  }

  /** Opens a file, creating it for its owner alone if there is none. */
  static create(path: string): PlainFile {
    return new PlainFile(fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600));
  }

  read(bytes: Uint8Array, offset: number): boolean {
    for (let done = 0; done < bytes.length;) {
      const count = fs.readSync(this.descriptor, bytes, done, bytes.length - done, offset + done);
      if (count === 0) {
        bytes.fill(0, done);
        return false;
      }
      done += count;
    }
    return true;
  }

  /** The `length` bytes at `offset`, with zeros for any past the end. */
  bytesAt(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    this.read(bytes, offset);
    return bytes;
  }

  write(bytes: Uint8Array, offset: number): void {
    for (let done = 0; done < bytes.length;) {
      done += fs.writeSync(this.descriptor, bytes, done, bytes.length - done, offset + done);
    }
  }

  /** Takes up the room from `start` to `end` on the disk, which a longer length alone would not. */
  writeZeros(start: number, end: number): void {
    for (let at = start; at < end; at += zeros.length) this.write(zeros.subarray(0, end - at), at);
  }

  size(): number {
    return fs.fstatSync(this.descriptor).size;
  }

  truncate(size: number): void {
    fs.ftruncateSync(this.descriptor, size);
  }

  sync(): void {
    fs.fdatasyncSync(this.descriptor);
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }
}
