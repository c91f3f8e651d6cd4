import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import {
  openPipe,
  pathFilter,
  type Launch,
  type TerminalChanges,
  type TerminalView,
} from '../../extension/modules/chat/backend';
import { messageOf } from '../../shared/errors';
import { counted } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import type { OutputStream } from '../printer';
import { UserPaths } from '../user-paths';

const mostListed = 20;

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
      const collected = await workspace.terminals.close(terminal.id);
      await reportStaged(cli, session, collected);
      cli.finish({ session, exitCode, staged: collected.staged }, exitCode);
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

/** Standard output is the command's alone. */
async function reportStaged(cli: Invocation, session: string, { staged, notes }: TerminalChanges): Promise<void> {
  const paths = await UserPaths.of(await cli.workspace());
  const list = (files: readonly string[]): string => {
    const more = files.length > mostListed ? [`and ${files.length - mostListed} more`] : [];
    return [...files.slice(0, mostListed).map((file) => paths.show(file)), ...more].join(', ');
  };
  cli.warn(notes);
  if (staged.length === 0) return;
  cli.err.line(`Staged ${counted(staged.length, 'change')} in session ${session}: ${list(staged)}`);
  cli.err.line(['dim', `Your files are as they were. To review: ${cli.command('diff')}`]);
}

const oneByOne = 'No shell reads the command, so give each of its words by itself.';
const typedSignals = ['SIGINT', 'SIGQUIT'] as const;
const sentSignals = ['SIGTERM', 'SIGHUP'] as const;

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

/** The way from one of a program's output streams to the user. */
export interface ProgramOutput {
  /** What to start the program with. */
  readonly stdio: OutputStream | number | 'pipe';
  /** Passes on all that the started program writes. `piped` is its stream, if Node made one. */
  relay(piped: Readable | null): Promise<void>;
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

/*
 * With mounts, the program is a child of bubblewrap, which passes on no signal and dies of any. Ctrl+C in a program
 * that handles it would so look like its end. Hence bubblewrap ignores signals, and they go straight to its child.
 */

const shielded = ['INT', 'QUIT', 'TERM', 'HUP'];
const restoreSignals = `--default-signal=${shielded.join()}`;

/** The terminal's launch of `argv`, such that its process lasts as long as the program. */
function shieldedLaunch({ isMounted, launch }: TerminalView, argv: readonly string[]): Launch {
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
