import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';

/** A real pipe for a program's output. */
export interface Pipe {
  /** The file descriptor to start the program with. */
  readonly writer: number;
  /** Lets go of `writer` once the program has it, and gives what the program writes. */
  read(): Readable;
}

/** Node's own pipes are sockets, with which `echo > /dev/stderr` fails on Linux. Undefined elsewhere, or without `mkfifo`. */
export function openPipe(): Pipe | undefined {
  if (process.platform !== 'linux') return undefined;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-'));
  const file = path.join(folder, 'pipe');
  try {
    if (spawnSync('mkfifo', [file]).status !== 0) return undefined;
    const reader = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const writer = fs.openSync(file, fs.constants.O_WRONLY);
    return {
      writer,
      read() {
        fs.closeSync(writer);
        return new Socket({ fd: reader, writable: false });
      },
    };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
