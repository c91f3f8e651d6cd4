import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import type { Readable } from 'node:stream';
import { startWatchdog } from '../../storage/watchdog';
import { findProgram } from './find-program';
import type { Launch } from './launch';
import { openPipe, type Pipe } from './pipe';

/** A started program, and the means to end it with all that it started. */
export interface ProcessTree {
  readonly child: ChildProcess;
  readonly outputs: readonly Readable[];
  end(): Promise<void>;
}

/** Starts a program with no input. Rejects with the system's reason if it cannot be started. */
export async function startProcessTree(launch: Launch, inherited: NodeJS.ProcessEnv): Promise<ProcessTree> {
  if (!fs.existsSync(launch.cwd)) throw new Error(`there is no folder ${launch.cwd}`);
  const env = { ...inherited, ...launch.env };
  return process.platform === 'win32' ? startOnWindows(launch, env) : startOnPosix(launch, env);
}

async function startOnPosix({ file, args, cwd }: Launch, env: NodeJS.ProcessEnv): Promise<ProcessTree> {
  if (!findProgram(file, env, cwd)) throw new Error('there is no such program, or it may not be run');
  const watchdog = await startWatchdog();
  let pipe: Pipe | undefined;
  try {
    // One pipe for both streams keeps them in the order in which they were written.
    pipe = openPipe();
    const child = spawn('/bin/sh', ['-c', 'exec "$0" "$@" 2>&1', file, ...args], {
      cwd,
      env: { ...env, ...watchdog.env },
      detached: true,
      stdio: ['ignore', pipe?.writer ?? 'pipe', 'ignore'],
    });
    watchdog.watch(child, 'group');
    await once(child, 'spawn');
    const output = pipe?.read() ?? child.stdout;
    return { child, outputs: output ? [output] : [], end: () => watchdog.end() };
  } catch (error) {
    pipe?.read().destroy();
    await watchdog.end();
    throw error;
  }
}

async function startOnWindows({ file, args, cwd }: Launch, env: NodeJS.ProcessEnv): Promise<ProcessTree> {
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
  return { child, outputs: [child.stdout, child.stderr], end: () => watchdog.end() };
}
