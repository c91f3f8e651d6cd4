import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import type { Readable } from 'node:stream';
import { findProgram } from './find-program';
import type { Launch } from './launch';
import { openPipe } from './pipe';

/** A started program, and the means to end it with all that it started. */
export interface ProcessTree {
  readonly child: ChildProcess;
  readonly outputs: readonly Readable[];
  end(): Promise<void>;
}

/**
 * Waits for its input to close, as it does however this process ends. It then kills the command's process group, that
 * group's descendants, and, where there is a /proc, whatever has the command's mark ($1) in its environment.
 */
const WATCHDOG = `
read -r group; read -r _
if kill -s STOP -- "-$group"; then
  family=$(ps -A -o pid= -o ppid= -o pgid= | awk -v group="$group" '
    { parent[$1] = $2; if ($3 == group) ours[$1] = 1 }
    END {
      do { grew = 0; for (p in parent) if (!(p in ours) && (parent[p] in ours)) ours[p] = grew = 1 } while (grew)
      for (p in ours) print p
    }')
  kill -s KILL -- "-$group" $family
fi
for _ in 1 2 3 4 5; do
  marked=$(grep -lsF "$1" /proc/[0-9]*/environ) ; [ -n "$marked" ] || break
  for file in $marked; do file=\${file#/proc/}; kill -s KILL "\${file%/environ}"; done
done`;

/** Starts a program with no input. Rejects with the system's reason if it cannot be started. */
export async function startProcessTree(launch: Launch, inherited: NodeJS.ProcessEnv): Promise<ProcessTree> {
  if (!fs.existsSync(launch.cwd)) throw new Error(`there is no folder ${launch.cwd}`);
  const env = { ...inherited, ...launch.env };
  return process.platform === 'win32' ? startOnWindows(launch, env) : startOnPosix(launch, env);
}

async function startOnPosix({ file, args, cwd }: Launch, env: NodeJS.ProcessEnv): Promise<ProcessTree> {
  if (!findProgram(file, env, cwd)) throw new Error('there is no such program, or it may not be run');
  const mark = `GREENROOM_PROCESS_${randomBytes(16).toString('hex')}`;
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'greenroom-watchdog', mark], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(watchdog, 'spawn');
  const done = once(watchdog, 'exit');
  // Only a watchdog that was itself killed stops reading, and nothing can be asked of it then.
  watchdog.stdin.on('error', () => undefined);
  const end = async (): Promise<void> => {
    watchdog.stdin.end();
    await done;
  };
  try {
    // One pipe for both streams keeps them in the order in which they were written.
    const pipe = openPipe();
    const child = spawn('/bin/sh', ['-c', 'exec "$0" "$@" 2>&1', file, ...args], {
      cwd,
      env: { ...env, [mark]: '1' },
      detached: true,
      stdio: ['ignore', pipe?.writer ?? 'pipe', 'ignore'],
    });
    const output = pipe?.read() ?? child.stdout;
    if (child.pid !== undefined) watchdog.stdin.write(`${child.pid}\n`);
    await once(child, 'spawn');
    return { child, outputs: output ? [output] : [], end };
  } catch (error) {
    await end();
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
  const end = async (): Promise<void> => {
    // The id of a process that has ended may be another's by now.
    if (child.exitCode !== null || child.signalCode !== null) return;
    const taskkill = `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\taskkill.exe`;
    await once(
      spawn(taskkill, ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true }),
      'exit',
    );
  };
  return { child, outputs: [child.stdout, child.stderr], end };
}
