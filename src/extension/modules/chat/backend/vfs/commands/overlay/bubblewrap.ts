import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { GreenroomError } from '../../../model/errors';

/** The arguments that leave the whole system as it is. The mounts of a tree follow them. */
export const WHOLE_SYSTEM = ['--dev-bind', '/', '/'];

/** Lends `use` the root folder of a process that has `mounts`, through which this process can reach them. */
export async function withMounts<Result>(
  bwrap: string,
  mounts: readonly string[],
  use: (root: string) => Promise<Result>,
): Promise<Result> {
  // The holder ends when its input closes, so it never outlives this process.
  const holder = spawn(bwrap, [...WHOLE_SYSTEM, ...mounts, '--', '/bin/sh', '-c', 'echo $$; read -r _'], { cwd: '/' });
  let complaint = '';
  holder.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
  const closed = once(holder, 'close');
  const pid = await Promise.race([once(holder.stdout, 'data').then(String), closed.then(() => undefined)]);
  if (pid === undefined) throw new GreenroomError('io', `Can't mount the staged files (${complaint.trim()}).`);
  try {
    const result = await use(`/proc/${pid.trim()}/root`);
    // Without the holder, every file would have looked deleted.
    if (holder.exitCode === null && holder.signalCode === null) return result;
    throw new GreenroomError('io', 'The mount of the staged files was ended while it was in use. Try again.');
  } finally {
    holder.stdin.destroy();
    // A layer has one writer at a time. Nothing has to wait for a mount that only reads.
    if (mounts.includes('--overlay')) await closed;
  }
}
