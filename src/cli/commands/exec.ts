import { spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import spawn from 'cross-spawn';
import {
  openPipe,
  pathFilter,
  type Launch,
  type TerminalChanges,
  type TerminalView,
} from '../../extension/modules/chat/backend';
import { messageOf } from '../../shared/errors';
import { counted, firstFew } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import type { OutputStream } from '../printer';

const mostListed = 20;

const noShellHint = 'No shell reads the command, so give each of its words by itself.';
const typedSignals = ['SIGINT', 'SIGQUIT'] as const;
const sentSignals = ['SIGTERM', 'SIGHUP'] as const;

/** The way from one of a program's output streams to the user. */
interface ProgramOutput {
  /** What to start the program with. */
  readonly stdio: OutputStream | number | 'pipe';
  /** Passes on all that the started program writes. `piped` is its stream, if Node made one. */
  relay(piped: Readable | null): Promise<void>;
}

/** Adds `exec`. */
export function addExecCommand(program: Command, cli: Invocation): void {
  program
    .command('exec')
    .description('run your own command on the staged files; what it changes is staged')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'a program and its arguments; no shell reads them')
    .action(async (argv: string[]) => {
      if (argv[0] === '') throw wrongUsage('The command is empty. Name a program after --.');
      const workspace = await cli.workspace();
      const { session, terminal } = await openTerminal(cli, argv);
      const exitCode = await runProgram(cli, terminal, argv);
      const changes = await workspace.terminals.close(terminal.id);
      await reportStaged(cli, session, changes);
      cli.finish({ session, exitCode, staged: changes.staged }, exitCode);
    });
}

async function openTerminal(cli: Invocation, argv: string[]): Promise<{ session: string; terminal: TerminalView }> {
  const workspace = await cli.workspace();
  const request = { argv, folder: await workspace.pathOf(process.cwd()) };
  const found = await cli.sessionIfAny();
  const title = `exec ${path.basename(argv[0] ?? '').slice(0, 60)}`;
  const session = found?.session ?? (await workspace.sessions.create(title));
  try {
    return { session, terminal: await workspace.terminals.open(session, request) };
  } catch (error) {
    if (!found) await workspace.sessions.delete(session);
    throw error;
  }
}

/** Reports on standard error, because standard output belongs to the user's command. */
async function reportStaged(cli: Invocation, session: string, { staged, notes }: TerminalChanges): Promise<void> {
  const paths = await cli.paths();
  const names = staged.map((file) => paths.show(file));
  cli.warn(notes);
  if (staged.length === 0) return;
  cli.err.line(`Staged ${counted(staged.length, 'change')} in session ${session}: ${firstFew(names, mostListed)}`);
  cli.err.line(['dim', `Your files are as they were. To review: ${cli.command('diff')}`]);
}

/** Runs a terminal's program as if the user had started it directly, and gives the exit code that a shell would. */
async function runProgram(cli: Invocation, terminal: TerminalView, argv: readonly string[]): Promise<number> {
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
    if (code === 127 && /\s/.test(argv[0] ?? '')) cli.err.line(noShellHint);
    return signal === null ? code : 128 + os.constants.signals[signal];
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    cli.err.line(['red', `greenroom: Can't start ${file}: ${isMissing ? 'no such program' : messageOf(error)}.`]);
    if (isMissing && /\s/.test(file)) cli.err.line(noShellHint);
    return isMissing ? 127 : 126;
  } finally {
    stopPassing();
  }
}

/** Forwards signals to the program. This process must survive them, to stage what the program leaves behind. */
function passSignals(terminal: TerminalView, child: ChildProcess, isOnTerminal: boolean): () => void {
  const pass = (signal: NodeJS.Signals): void => {
    // The terminal has sent Ctrl+C to the program already, and a second one often means "quit at once".
    if (!isOnTerminal || !typedSignals.some((typed) => typed === signal)) signalProgram(terminal, child, signal);
  };
  const signals = [...typedSignals, ...sentSignals];
  for (const signal of signals) process.on(signal, pass);
  return () => {
    for (const signal of signals) process.off(signal, pass);
  };
}

/** A terminal is handed over as it is. Anywhere else, the real workspace's paths replace the tree's. */
function programOutput(to: OutputStream, { aliases }: TerminalView): ProgramOutput {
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

/**
 * The terminal's launch of `argv`, made to last as long as the program. With mounts, the program is a child of
 * bubblewrap, which forwards no signal and dies of any, even of a Ctrl+C that the program handles. So bubblewrap is made
 * to ignore signals, and `signalProgram` sends them straight to its child.
 */
function shieldedLaunch({ isMounted, launch }: TerminalView, argv: readonly string[]): Launch {
  const shielded = ['INT', 'QUIT', 'TERM', 'HUP'];
  const restoreSignals = `--default-signal=${shielded.join()}`;
  // Only `env` can give the program its signals back, and BusyBox's cannot.
  if (!isMounted || spawnSync('/usr/bin/env', [restoreSignals, 'true']).status !== 0) return launch;
  const bubblewrap = [launch.file, ...launch.args.slice(0, -argv.length)];
  const script = `trap '' ${shielded.join(' ')}; exec "$0" "$@"`;
  return { ...launch, file: '/bin/sh', args: ['-c', script, ...bubblewrap, '/usr/bin/env', restoreSignals, ...argv] };
}

/** Sends `signal` to the program that was `started` for a terminal. */
function signalProgram({ isMounted }: TerminalView, started: ChildProcess, signal: NodeJS.Signals): void {
  const inner = isMounted ? fs.readdirSync('/proc').find((pid) => isChildOf(pid, started)) : undefined;
  try {
    if (inner === undefined) started.kill(signal);
    else process.kill(Number(inner), signal);
  } catch {
    // It has just ended.
  }
}

function isChildOf(pid: string, parent: ChildProcess): boolean {
  try {
    return fs.readFileSync(`/proc/${pid}/status`, 'latin1').includes(`\nPPid:\t${String(parent.pid)}\n`);
  } catch {
    return false;
  }
}
