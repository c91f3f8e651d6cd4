import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const running = new Set<() => Promise<void>>();

/** Runs `script` as a process, and collects the lines that it prints. */
export function startProcess(script: string, ...args: string[]) {
  const child = fork(script, args, { stdio: ['pipe', 'pipe', 'inherit', 'ipc'] });
  const lines: string[] = [];
  createInterface(child.stdout!).on('line', (line) => lines.push(line));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  running.add(kill);
  return { child, lines, exited, kill, said: (line: string) => until(() => lines.includes(line)) };
}

/** Ends the processes that `startProcess` started. */
export async function killProcesses() {
  await Promise.all([...running].map((kill) => kill()));
  running.clear();
}

/** In a started process: waits for the test's `child.send('go')`, so that several can act at the same moment. */
export async function readyAndGo() {
  const go = once(process, 'message');
  console.log('ready');
  await go;
}

/** Waits for a condition. The limit only keeps a failed test from polling for ever. */
export async function until(condition: () => unknown) {
  for (const start = Date.now(); !(await condition()); await sleep(5)) {
    if (Date.now() - start > 55_000) throw new Error(`Never came true: ${String(condition)}`);
  }
}
