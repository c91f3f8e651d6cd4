import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { windowsProgram } from './programs';
import { JobKeeper, type Job } from './windows-jobs';

/** Ends one program with all that it started. It also does so if this process dies. */
export interface Watchdog {
  /** What to add to the program's environment. */
  readonly env: Readonly<Record<string, string>>;
  /** Names the program, and says whether it leads a process group of its own. */
  watch(child: ChildProcess, root: 'group' | 'process'): void;
  /** Gives the command lines of the processes that were still running, where the system tells. */
  end(): Promise<string[]>;
}

/**
 * Waits for its input to close, as it does however this process ends. It then kills the root (a process, or a group if
 * negative), the root's descendants, and, where there is a /proc, whatever has the mark ($1) in its environment. It
 * prints the id and the command line of each. If this process has died, nobody reads that, which must not end the script.
 */
const SCRIPT = `
trap '' PIPE
read -r root; read -r _
if [ -n "$root" ] && kill -s STOP -- "$root"; then
  family=$(ps -A -o pid= -o ppid= -o pgid= | awk -v root="$root" '
    { parent[$1] = $2; if ($1 == root || $3 == -root) ours[$1] = 1 }
    END {
      do { grew = 0; for (p in parent) if (!(p in ours) && (parent[p] in ours)) ours[p] = grew = 1 } while (grew)
      for (p in ours) print p
    }')
  for pid in $family; do ps -o pid= -o args= -p "$pid"; done
  kill -s KILL -- "$root" $family
fi
for _ in 1 2 3 4 5; do
  marked=$(grep -lsF "$1" /proc/[0-9]*/environ) ; [ -n "$marked" ] || break
  for file in $marked; do
    pid=\${file#/proc/}; pid=\${pid%/environ}
    echo "$pid $(tr '\\0\\n' '  ' < /proc/$pid/cmdline)"; kill -s KILL "$pid"
  done
done`;

const TASKKILL_MS = 10_000;
/** Windows' clock moves in steps, so a process may seem a little older than it is. */
const CLOCK_STEP_MS = 100;

/** Starts a watchdog, ahead of its program. It must be ended even if the program does not start. */
export async function startWatchdog(): Promise<Watchdog> {
  return process.platform === 'win32' ? windowsWatchdog() : posixWatchdog();
}

/** Whether a process that was started has yet to exit. */
export function isRunning({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}

async function posixWatchdog(): Promise<Watchdog> {
  const mark = `GREENROOM_PROCESS_${randomBytes(16).toString('hex')}`;
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'greenroom-watchdog', mark], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(shell, 'spawn');
  const printed = text(shell.stdout);
  // Only a watchdog that was itself killed stops reading, and nothing can be asked of it then.
  shell.stdin.on('error', () => undefined);
  return {
    env: { [mark]: '1' },
    watch({ pid }, root) {
      if (pid !== undefined) shell.stdin.write(`${root === 'group' ? -pid : pid}\n`);
    },
    async end() {
      shell.stdin.end();
      const ended = [...(await printed).matchAll(/^ *(\d+) +(?!.*<defunct>)(\S.*?) *$/gm)];
      return [...new Map(ended.map(([, pid, line = '']) => [pid, line])).values()];
    },
  };
}

async function windowsWatchdog(): Promise<Watchdog> {
  const keeper = await JobKeeper.ready();
  const since = Date.now() - CLOCK_STEP_MS;
  let watched: { child: ChildProcess; job: Job } | undefined;
  let ending: Promise<string[]> | undefined;
  const end = async ({ child, job }: NonNullable<typeof watched>): Promise<string[]> => {
    const ended = await job.end();
    // The id of a process that has ended may be another's by now.
    if (ended.length === 0 && isRunning(child)) {
      // It has no job. taskkill finds those of its descendants whose parents still run.
      const args = ['/pid', String(child.pid), '/t', '/f'];
      const options = { timeout: TASKKILL_MS, windowsHide: true };
      await promisify(execFile)(windowsProgram('taskkill.exe'), args, options).catch(() => undefined);
    }
    child.kill();
    return ended;
  };
  return {
    env: {},
    watch(child) {
      if (child.pid !== undefined) watched = { child, job: keeper.hold(child.pid, since) };
    },
    end: async () => (watched ? (ending ??= end(watched)) : []),
  };
}
