import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf, pathFilter, type TerminalView } from '../extension/modules/chat/backend';
import type { Invocation } from './invocation';
import { shieldedLaunch, signalProgram } from './program-signals';
import type { Output } from './surroundings';

const typedSignals = ['SIGINT', 'SIGQUIT'] as const;
const sentSignals = ['SIGTERM', 'SIGHUP'] as const;

/** Runs a terminal's program as if the user had started it directly, and gives the exit code that a shell would. */
export async function runProgram(cli: Invocation, terminal: TerminalView, argv: readonly string[]): Promise<number> {
  const { stdin, stdout, stderr } = cli.surroundings;
  const { file, args, cwd, env } = shieldedLaunch(terminal, argv);
  const out = cli.json ? stderr : stdout;
  const stdioFor = (output: Output): Output | 'pipe' =>
    output.isTTY || terminal.aliases.length === 0 ? output : 'pipe';
  const child = spawn(file, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['inherit', stdioFor(out), stdioFor(stderr)],
  });

  const stopPassing = passSignals(
    terminal,
    child,
    [stdin, stdout, stderr].some(({ isTTY }) => isTTY === true),
  );
  try {
    const [[code, signal]] = await Promise.all([
      once(child, 'exit') as Promise<[number, null] | [null, NodeJS.Signals]>,
      child.stdout && relay(child.stdout, out, terminal),
      child.stderr && relay(child.stderr, stderr, terminal),
    ]);
    return signal === null ? code : 128 + os.constants.signals[signal];
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    cli.err.line(['red', `greenroom: Can't start ${file}: ${isMissing ? 'no such program' : messageOf(error)}.`]);
    return isMissing ? 127 : 126;
  } finally {
    stopPassing();
  }
}

/** This process outlives every signal that the program gets, to stage what that leaves. */
function passSignals(terminal: TerminalView, child: ChildProcess, isOnTerminal: boolean): () => void {
  const pass = (signal: NodeJS.Signals): void => {
    // A terminal has sent a typed one to the program already, and a second often means "quit at once".
    if (!isOnTerminal || !typedSignals.some((typed) => typed === signal)) signalProgram(terminal, child, signal);
  };
  const signals = [...typedSignals, ...sentSignals];
  for (const signal of signals) process.on(signal, pass);
  return () => {
    for (const signal of signals) process.off(signal, pass);
  };
}

/** Copies output with the real paths in it. In Latin-1 each byte is a character, so all else passes as it is. */
async function relay(from: Readable, to: Output, { aliases }: TerminalView): Promise<void> {
  const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');
  const filter = pathFilter(new Map(aliases.map(([alias, real]) => [bytesOf(alias), bytesOf(real)])));
  async function* translate(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(filter.push(chunk.toString('latin1')), 'latin1');
    yield Buffer.from(filter.end(), 'latin1');
  }
  // When the reader leaves, the program finds its output closed, as it would without Greenroom in between.
  await pipeline(from, translate, to, { end: false }).catch(() => from.destroy());
}
