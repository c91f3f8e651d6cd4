/* How the library uses a store: opened once for all of its callers, whose calls on one stream take turns. */
import { join, resolve } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { KeyedQueue } from '../system/queue';
import { openJsonStore } from './json/json-store';
import { openStoreInWorker } from './sqlite/store-thread';
import { withLease, type StateStore } from './state-store';

/** A store that the library has opened, and how to let go of it. */
export interface OpenedStore {
  readonly store: StateStore;
  close(): Promise<void>;
}

const LEASE_WAIT_MS = 30_000;

const shares = new Map<string, { readonly opening: Promise<OpenedStore>; users: number }>();

/**
 * Opens a store for its first user, and closes it with its last. Each user closes it once. Users share because an open
 * store costs a thread or a connection, and a web server opens a session for each request.
 */
export async function shareStore(key: string, open: () => Promise<OpenedStore>): Promise<OpenedStore> {
  const share = shares.get(key) ?? { opening: open(), users: 0 };
  shares.set(key, share);
  share.users += 1;
  const opened = await share.opening.catch((error: unknown) => {
    shares.delete(key);
    throw error;
  });
  return {
    store: opened.store,
    async close() {
      share.users -= 1;
      if (share.users > 0) return;
      shares.delete(key);
      await opened.close();
    },
  };
}

/** Opens a store in a folder that a caller of the library has named, creating both if need be. */
export async function openStoreInFolder(kind: 'sqlite' | 'json', folder: unknown): Promise<OpenedStore> {
  if (typeof folder !== 'string' || folder === '') {
    throw new GreenroomError('invalid', "Can't open a store: pass the path of a folder.");
  }
  const path = resolve(folder);
  return shareStore(`${kind}:${path}`, async () => {
    // A workspace's own file has this name too, so its folder can be opened here.
    const store = await (kind === 'sqlite' ? openStoreInWorker(join(path, 'greenroom.sqlite')) : openJsonStore(path));
    return { store, close: () => store.close() };
  });
}

/** Has the calls on one stream take effect in the order that they were made, without holding up other streams. */
export class OrderedCalls {
  private readonly queues = new KeyedQueue();
  private closing: Promise<void> | undefined;

  constructor(private readonly opened: OpenedStore) {}

  /** Does `work` under the stream's lease. Retrying on `stale` instead would let a busy process starve the others. */
  exclusively<Result>(stream: string, shownAs: string, work: () => Promise<Result>): Promise<Result> {
    const busy = `Another process is stuck saving ${shownAs}. Resume or end it and retry.`;
    return this.enqueue(stream, () =>
      withLease(this.opened.store, { name: stream, waitMs: LEASE_WAIT_MS, busy }, work),
    );
  }

  /** Does `work` after every call so far. Later calls on a stream do not wait for it. */
  afterAll<Result>(work: () => Promise<Result>): Promise<Result> {
    const earlier = this.queues.idle();
    return this.enqueue('', () => earlier.then(work));
  }

  /** Refuses further calls, waits for those under way, and lets go of the store. */
  close(): Promise<void> {
    return (this.closing ??= this.afterAll(() => this.opened.close()));
  }

  private async enqueue<Result>(stream: string, work: () => Promise<Result>): Promise<Result> {
    if (this.closing) throw new GreenroomError('invalid', 'The store was closed. Open it again.');
    return this.queues.add(stream, work);
  }
}

/** Checks a session's id, which may come from plain JavaScript. */
export function checkedId(id: unknown): string {
  if (typeof id === 'string') return id;
  throw new GreenroomError('invalid', `A session's id must be a string, not ${typeof id}.`);
}
