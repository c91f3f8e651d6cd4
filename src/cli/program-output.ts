import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { openPipe, pathFilter, type TerminalView } from '../extension/modules/chat/backend';
import type { OutputStream } from './surroundings';

/** The way from one of a program's output streams to the user. */
export interface ProgramOutput {
  /** What to start the program with. */
  readonly stdio: OutputStream | number | 'pipe';
  /** Passes on all that the started program writes. `piped` is its stream, if Node made one. */
  relay(piped: Readable | null): Promise<void>;
}

/** A terminal is handed over as it is. Anywhere else, the real workspace's paths replace the tree's. */
export function programOutput(to: OutputStream, { aliases }: TerminalView): ProgramOutput {
  if (to.isTTY || aliases.length === 0) return { stdio: to, relay: () => Promise.resolve() };
  const pipe = openPipe();
  return {
    stdio: pipe?.writer ?? 'pipe',
    async relay(piped) {
      const from = pipe?.read() ?? piped;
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
