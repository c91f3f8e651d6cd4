/* Only types come from the modules that use sql.js, which is loaded by the worker alone. */
import { resolve } from 'node:path';
import { handOver, startThread, startThreadEarly, type WorkerThread } from '../../system/worker-thread';
import { methodsOf } from '../state-store';
import { Listeners } from '../store-rules';
import type { Examination } from './repair';
import type { SqliteStateStore } from './sqlite-store';
import type { StoreClient, StoreService } from './store-worker';

export type { Examination, SqliteStateStore };

/** Opens the store at `file` in a thread of its own, creating it if there is none. */
export async function openStoreInWorker(file: string): Promise<SqliteStateStore> {
  // If the worker has stopped there is nothing to watch, and every other call says so.
  const listeners: Listeners = new Listeners((watching) => void remote.setWatching(watching).catch(() => undefined));
  const thread = startWorker({
    changed(ids) {
      listeners.notify(ids);
      return Promise.resolve();
    },
  });
  const { remote } = thread;
  try {
    await remote.open(resolve(file));
  } catch (error) {
    await thread.stop();
    throw error;
  }
  let closing: Promise<void> | undefined;
  return {
    // The worker's store lacks only `watch` and `lease`, which are replaced below.
    ...methodsOf(remote.store as SqliteStateStore),
    append(append) {
      // Left to itself, a message would copy all of the buffer under a view, and do so twice.
      const blobs = append.blobs.map((blob) => ({ ...blob, bytes: new Uint8Array(blob.bytes) }));
      return remote.append(
        handOver(
          { ...append, blobs },
          blobs.map(({ bytes }) => bytes),
        ),
      );
    },
    blob: (hash) => remote.blob(hash),
    backup: (target) => remote.store.backup(resolve(target)),
    watch: (listener) => listeners.add(listener),
    async lease(name, waitMs) {
      const lease = await remote.lease(name, waitMs);
      return lease === undefined ? undefined : { release: () => closing ?? remote.release(lease) };
    },
    close() {
      listeners.clear();
      return (closing ??= remote.store.close().finally(() => thread.stop()));
    },
  };
}

/** Starts the thread of the next store, for a program that has yet to load the code which opens it. */
export function startStoreThreadEarly(): void {
  startThreadEarly(__dirname, 'store-worker');
}

/** Checks all of the store at `file`. If it is damaged, sets it aside and puts what is readable in its place. */
export async function examineStore(file: string): Promise<Examination> {
  const thread = startWorker();
  try {
    return await thread.remote.examine(resolve(file));
  } finally {
    await thread.stop();
  }
}

function startWorker(client?: StoreClient): WorkerThread<StoreService> {
  return startThread<StoreService>(__dirname, 'store-worker', client ?? {});
}
