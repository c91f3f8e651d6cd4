import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { GreenroomError, messageOf, systemCode } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { findProgram } from './programs';
import { windowsStartOf } from './shells';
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
  /** The processes that it left running when it exited, which were ended: their command lines, or on Windows their names. */
  readonly orphans: readonly string[];
}

interface Started {
  readonly child: ChildProcess;
  readonly outputs: readonly Readable[];
  readonly watchdog: Watchdog;
}

/** How long to go on reading a pipe that is held open by a process which could not be ended. */
const DRAIN_MS = 500;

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
  const start = windowsStartOf(file, args);
  const watchdog = await startWatchdog();
  const child = spawn(file, start.args, {
    cwd,
    env: { ...env, ...start.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
    windowsVerbatimArguments: start.isVerbatim,
  });
  watchdog.watch(child, 'process');
  await once(child, 'spawn');
  return { child, outputs: [child.stdout, child.stderr], watchdog };
}

/** Reads the rest of the output of a program that has exited. */
export async function drain(stream: Readable): Promise<void> {
  // After a stall the timer comes before the waiting output, which the next turn reads.
  await finished(stream, { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => nextTurn());
  stream.destroy();
}

/** A real pipe for a program's output. */
interface Pipe {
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
