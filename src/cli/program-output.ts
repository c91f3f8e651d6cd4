import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pathFilter, type TerminalView } from '../extension/modules/chat/backend';
import type { Output } from './surroundings';

/** The way from one of a program's output streams to the user. */
export interface ProgramOutput {
  /** What to start the program with. */
  readonly stdio: Output | number | 'pipe';
  /** Passes on all that the started program writes. `piped` is its stream, if Node made one. */
  relay(piped: Readable | null): Promise<void>;
}

/** A terminal is handed over as it is. Anywhere else, the real workspace's paths replace the tree's. */
export function programOutput(to: Output, { aliases }: TerminalView): ProgramOutput {
  if (to.isTTY || aliases.length === 0) return { stdio: to, relay: () => Promise.resolve() };
  const pipe = process.platform === 'linux' ? openPipe() : undefined;
  return {
    stdio: pipe?.writer ?? 'pipe',
    async relay(piped) {
      if (pipe) fs.closeSync(pipe.writer);
      const from = pipe ? new Socket({ fd: pipe.reader, writable: false }) : piped;
      if (!from) return;
      // When the reader leaves, the program finds its output closed, as it would without Greenroom in between.
      await pipeline(withRealPaths(from, aliases), to, { end: false }).catch(() => from.destroy());
    },
  };
}

/** In Latin-1 each byte is a character, so whatever is not a path passes as it is. */
async function* withRealPaths(chunks: AsyncIterable<Buffer>, aliases: TerminalView['aliases']): AsyncGenerator<Buffer> {
  const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');
  const filter = pathFilter(new Map(aliases.map(([alias, real]) => [bytesOf(alias), bytesOf(real)])));
  for await (const chunk of chunks) yield Buffer.from(filter.push(chunk.toString('latin1')), 'latin1');
  yield Buffer.from(filter.end(), 'latin1');
}

/** Node's own pipes are sockets, with which `echo > /dev/stderr` fails on Linux. Undefined without `mkfifo`. */
function openPipe(): { reader: number; writer: number } | undefined {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-'));
  const file = path.join(folder, 'pipe');
  try {
    if (spawnSync('mkfifo', [file]).status !== 0) return undefined;
    const reader = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    return { reader, writer: fs.openSync(file, fs.constants.O_WRONLY) };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
