import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { messageOf, type TerminalView } from '../extension/modules/chat/backend';
import type { Invocation } from './invocation';
import { programOutput } from './program-output';
import { shieldedLaunch, signalProgram } from './program-signals';

const oneByOne = 'No shell reads the command, so give each of its words by itself.';
const typedSignals = ['SIGINT', 'SIGQUIT'] as const;
const sentSignals = ['SIGTERM', 'SIGHUP'] as const;

/** Runs a terminal's program as if the user had started it directly, and gives the exit code that a shell would. */
export async function runProgram(cli: Invocation, terminal: TerminalView, argv: readonly string[]): Promise<number> {
  const { stdin, stdout, stderr } = cli.environment;
  const { file, args, cwd, env } = shieldedLaunch(terminal, argv);
  const [out, err] = [programOutput(cli.json ? stderr : stdout, terminal), programOutput(stderr, terminal)];
  const child = spawn(file, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['inherit', out.stdio, err.stdio],
  });

  const stopPassing = passSignals(
    terminal,
    child,
    [stdin, stdout, stderr].some(({ isTTY }) => isTTY === true),
  );
  try {
    const [[code, signal]] = await Promise.all([
      once(child, 'exit') as Promise<[number, null] | [null, NodeJS.Signals]>,
      out.relay(child.stdout),
      err.relay(child.stderr),
    ]);
    if (code === 127 && /\s/.test(argv[0] ?? '')) cli.err.line(oneByOne);
    return signal === null ? code : 128 + os.constants.signals[signal];
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    cli.err.line(['red', `greenroom: Can't start ${file}: ${isMissing ? 'no such program' : messageOf(error)}.`]);
    if (isMissing && /\s/.test(file)) cli.err.line(oneByOne);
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
