import { extname, join } from 'node:path';
import { parentPort, Worker } from 'node:worker_threads';
import { GreenroomError, messageOf } from '../model/errors';
import { Channel } from './channel';

/** A running worker thread. */
export interface WorkerThread<Remote> {
  readonly remote: Remote;
  stop(): Promise<void>;
}

/**
 * Starts the module `name` in `folder` as a worker that can call `local`. Callers pass their `__dirname`: a worker's
 * module lies beside its starter, in the source as in the bundle. An idle worker does not keep the process alive.
 */
export function startThread<Remote extends object>(folder: string, name: string, local: object): WorkerThread<Remote> {
  const worker = new Worker(join(folder, name + extname(__filename)));
  const channel = new Channel<Remote>(worker, local, (busy) => (busy ? worker.ref() : worker.unref()));
  const died = (cause: string): void =>
    channel.close(new GreenroomError('io', `Greenroom's ${name} stopped (${cause}). Saved work is safe; restart.`));
  worker.on('error', (error) => died(messageOf(error)));
  worker.on('exit', (code) => died(`exit code ${code}`));
  worker.unref();
  return {
    remote: channel.remote,
    async stop() {
      channel.close(new GreenroomError('invalid', 'This was closed. Open it again to use it.'));
      await worker.terminate();
    },
  };
}

/** Serves `local` from inside a worker, and returns the object that its starter serves. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller names the other side's type
export function serveThread<Remote extends object>(local: object): Remote {
  if (!parentPort) throw new Error('This module runs only as a worker thread.');
  return new Channel<Remote>(parentPort, local).remote;
}
