import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import { systemCode } from '../model/errors';

/** A real pipe for a program's output. */
export interface Pipe {
  /** The file descriptor to start the program with. */
  readonly writer: number;
  /** Lets go of `writer` once the program has it, and gives what the program writes. */
  read(): Readable;
}

/** Starting `mkfifo` costs as much as a short command, so it makes several at once. Each is used once. */
const PIPES_AT_ONCE = 8;
/** The most that Linux lets a pipe hold, so one read empties it. */
const READ_BYTES = 1024 * 1024;
const LONGEST_PAUSE_MS = 20;

const unused: Pipe[] = [];

/** Node's own pipes are sockets, with which `echo > /dev/stderr` fails on Linux. Undefined elsewhere, or without `mkfifo`. */
export function openPipe(): Pipe | undefined {
  if (process.platform === 'linux' && unused.length === 0) makePipes();
  return unused.pop();
}

function makePipes(): void {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-'));
  const files = Array.from({ length: PIPES_AT_ONCE }, (_, index) => path.join(folder, String(index)));
  try {
    if (spawnSync('mkfifo', files).status === 0) for (const file of files) unused.push(pipeAt(file));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

function pipeAt(file: string): Pipe {
  const reader = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const writer = fs.openSync(file, fs.constants.O_WRONLY);
  return {
    writer,
    read() {
      fs.closeSync(writer);
      return new PipeReader(reader);
    },
  };
}

/**
 * Polls a pipe, less often the longer it is silent. A `Socket` would close the descriptor behind the back of a worker
 * thread, which on ending would close that number again, when it is some other file's.
 */
class PipeReader extends Readable {
  private readonly buffer = Buffer.allocUnsafe(READ_BYTES);

  constructor(private readonly descriptor: number) {
    super();
  }

  override _read(): void {
    // One read a turn, so that endless output cannot hold up Stop.
    setImmediate(() => this.poll(1));
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    fs.closeSync(this.descriptor);
    done(error);
  }

  private poll(pauseMs: number): void {
    if (this.destroyed) return;
    try {
      const length = fs.readSync(this.descriptor, this.buffer);
      this.push(length > 0 ? Buffer.from(this.buffer.subarray(0, length)) : null);
    } catch (error) {
      if (systemCode(error) !== 'EAGAIN') throw error;
      setTimeout(() => this.poll(Math.min(pauseMs + 1, LONGEST_PAUSE_MS)), pauseMs);
    }
  }
}
