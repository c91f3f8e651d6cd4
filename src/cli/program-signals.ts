/*
 * With mounts, the program is a child of bubblewrap, which passes on no signal and dies of any. Ctrl+C in a program
 * that handles it would so look like its end. Hence bubblewrap ignores signals, and they go straight to its child.
 */
import { spawnSync, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import type { Launch, TerminalView } from '../extension/modules/chat/backend';

const shielded = ['INT', 'QUIT', 'TERM', 'HUP'];
const restoreSignals = `--default-signal=${shielded.join()}`;

/** The terminal's launch of `argv`, such that its process lasts as long as the program. */
export function shieldedLaunch({ isMounted, launch }: TerminalView, argv: readonly string[]): Launch {
  // Only `env` can give the program its signals back, and BusyBox's cannot.
  if (!isMounted || spawnSync('/usr/bin/env', [restoreSignals, 'true']).status !== 0) return launch;
  const bubblewrap = [launch.file, ...launch.args.slice(0, -argv.length)];
  const script = `trap '' ${shielded.join(' ')}; exec "$0" "$@"`;
  return { ...launch, file: '/bin/sh', args: ['-c', script, ...bubblewrap, '/usr/bin/env', restoreSignals, ...argv] };
}

/** Sends `signal` to the program that was `started` for a terminal. */
export function signalProgram({ isMounted }: TerminalView, started: ChildProcess, signal: NodeJS.Signals): void {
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
