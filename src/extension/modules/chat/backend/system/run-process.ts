import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { GreenroomError, messageOf } from '../model/errors';
import { limits } from '../model/limits';
import { openPipe, type Pipe } from './pipe';
import { startWatchdog, type Watchdog } from './watchdog';

/** How to start a program. It is plain data, so that a terminal in another process can use it. */
export interface Launch {
  readonly file: string;
  readonly args: string[];
  readonly cwd: string;
  /** What to add to the environment. */
  readonly env: Record<string, string>;
}

/** What running a program needs besides its launch. */
export interface ProcessOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  /** Gets standard output and standard error as one stream. */
  onOutput(bytes: Buffer): void;
}

/** How a program ended. It has no exit code if it was killed. */
export interface ProcessOutcome {
  readonly exitCode: number | undefined;
  readonly ended: 'exited' | 'timed-out' | 'stopped';
  /** The command lines of the processes that it left running when it exited, which were ended. */
  readonly orphans: readonly string[];
}

interface Started {
  readonly child: ChildProcess;
  readonly outputs: readonly Readable[];
  readonly watchdog: Watchdog;
}

/** How long to go on reading a pipe that is held open by a process which could not be ended. */
const DRAIN_MS = 500;

/** The arguments with which this system's shell runs one command line. */
export function shellArgv(command: string): string[] {
  if (process.platform === 'win32') return [process.env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', `"${command}"`];
  return [fs.existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh', '-c', command];
}

/** The file that a POSIX shell in `cwd` would run for `name`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd = '/'): string | undefined {
  const folders = name.includes('/') ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
}

/** Runs a program without input until it exits, times out or is stopped, and then ends all that it started. */
export async function runProcess(launch: Launch, options: ProcessOptions): Promise<ProcessOutcome> {
  if (options.signal.aborted) return { exitCode: undefined, ended: 'stopped', orphans: [] };
  const { child, outputs, watchdog } = await start(launch, options.env).catch((cause: unknown) => {
    throw new GreenroomError('io', `Can't start ${launch.file}: ${messageOf(cause)}.`, { cause });
  });
  for (const stream of outputs) stream.on('data', (bytes: Buffer) => options.onOutput(bytes));

  const outcome = await new Promise<Omit<ProcessOutcome, 'orphans'>>((resolve) => {
    const end = (ended: ProcessOutcome['ended'], exitCode?: number): void => {
      clearTimeout(timer);
      options.signal.removeEventListener('abort', stop);
      resolve({ exitCode, ended });
    };
    const stop = (): void => end('stopped');
    const timer = setTimeout(() => end('timed-out'), Math.min(options.timeoutMs, limits.timerMs));
    child.once('exit', (code) => end('exited', code ?? undefined));
    options.signal.addEventListener('abort', stop);
    if (options.signal.aborted) stop();
  });
  const killed = await watchdog.end();
  await Promise.all(outputs.map(drain));
  return { ...outcome, orphans: outcome.ended === 'exited' ? killed : [] };
}

async function start(launch: Launch, inherited: NodeJS.ProcessEnv): Promise<Started> {
  if (!fs.existsSync(launch.cwd)) throw new Error(`there is no folder ${launch.cwd}`);
  const env = { ...inherited, ...launch.env };
  return process.platform === 'win32' ? startOnWindows(launch, env) : startOnPosix(launch, env);
}

async function startOnPosix({ file, args, cwd }: Launch, env: NodeJS.ProcessEnv): Promise<Started> {
  if (!findProgram(file, env, cwd)) throw new Error('there is no such program, or it may not be run');
  const watchdog = await startWatchdog();
  let pipe: Pipe | undefined;
  try {
    // One pipe for both streams keeps them in the order in which they were written.
    pipe = openPipe();
    const child = spawn('/bin/sh', ['-c', 'exec "$0" "$@" 2>&1', file, ...args], {
      cwd,
      env: { ...env, ...watchdog.env },
      // A session of its own has no terminal to ask for a password on.
      detached: true,
      stdio: ['ignore', pipe?.writer ?? 'pipe', 'ignore'],
    });
    watchdog.watch(child, 'group');
    await once(child, 'spawn');
    const output = pipe?.read() ?? child.stdout;
    return { child, outputs: output ? [output] : [], watchdog };
  } catch (error) {
    pipe?.read().destroy();
    await watchdog.end();
    throw error;
  }
}

async function startOnWindows({ file, args, cwd }: Launch, env: NodeJS.ProcessEnv): Promise<Started> {
  // cmd.exe does not read the quoting that other programs do.
  const windowsVerbatimArguments = /(^|[\\/])cmd(\.exe)?$/i.test(file);
  const child = spawn(file, args, {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
    windowsVerbatimArguments,
  });
  await once(child, 'spawn');
  const watchdog = await startWatchdog();
  watchdog.watch(child, 'process');
  return { child, outputs: [child.stdout, child.stderr], watchdog };
}

async function drain(stream: Readable): Promise<void> {
  // After a stall the timer comes before the waiting output, which the next turn reads.
  await finished(stream, { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => nextTurn());
  stream.destroy();
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}
