import fs from 'node:fs';

/** Tells whether the process of this id still runs. */
export function isAlive(pid: number): boolean {
  try {
    // In a container, nothing may reap a process that was killed after its parent.
    if (process.platform === 'linux') return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
