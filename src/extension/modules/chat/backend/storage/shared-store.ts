/* An open store costs a thread or a connection, and a server opens a session for each request. So they share one. */
import { join, resolve } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { openJsonStore } from './json/json-store';
import { openStoreInWorker } from './sqlite/store-thread';
import { withLease, type StateStore } from './state-store';

/** A store that the library has opened, and how to let go of it. */
export interface OpenedStore {
  readonly store: StateStore;
  close(): Promise<void>;
}

const shares = new Map<string, { readonly opening: Promise<OpenedStore>; users: number }>();

/** The store at `place`, which is opened for its first user and closed with its last. Each user closes it once. */
export async function shareStore(place: string, open: () => Promise<OpenedStore>): Promise<OpenedStore> {
  const share = shares.get(place) ?? { opening: open(), users: 0 };
  shares.set(place, share);
  share.users += 1;
  const opened = await share.opening.catch((error: unknown) => {
    shares.delete(place);
    throw error;
  });
  return {
    store: opened.store,
    async close() {
      share.users -= 1;
      if (share.users > 0) return;
      shares.delete(place);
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
    // A workspace's own file has the same name.
    const store = await (kind === 'sqlite' ? openStoreInWorker(join(path, 'greenroom.sqlite')) : openJsonStore(path));
    return { store, close: () => store.close() };
  });
}

const LEASE_WAIT_MS = 30_000;

/** Has the calls on one stream take effect in the order that they were made, without holding up other streams. */
export class OrderedCalls {
  /** Each stream's last call, for as long as it is under way. These never reject. */
  private readonly queues = new Map<string | symbol, Promise<unknown>>();
  private closing: Promise<void> | undefined;

  constructor(private readonly opened: OpenedStore) {}

  /** Has a stream to itself, across processes too. Retrying on `stale` instead would let a busy one starve the others. */
  alone<Result>(stream: string, shownAs: string, work: () => Promise<Result>): Promise<Result> {
    const busy = `Another process is stuck saving ${shownAs}. Resume or end it and retry.`;
    return this.enqueue(stream, this.queues.get(stream), () =>
      withLease(this.opened.store, { name: stream, waitMs: LEASE_WAIT_MS, busy }, work),
    );
  }

  /** Does `work` after every call so far. Later calls do not wait for it. */
  afterAll<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.enqueue(Symbol('no stream'), Promise.all(this.queues.values()), work);
  }

  /** Refuses further calls, waits for those under way, and lets go of the store. */
  close(): Promise<void> {
    this.closing ??= this.afterAll(() => this.opened.close());
    return this.closing;
  }

  private async enqueue<Result>(
    queue: string | symbol,
    earlier: Promise<unknown> | undefined,
    work: () => Promise<Result>,
  ): Promise<Result> {
    if (this.closing) throw new GreenroomError('invalid', 'The store was closed. Open it again.');
    const result = earlier ? earlier.then(work) : work();
    const settled = result.catch(() => undefined);
    this.queues.set(queue, settled);
    try {
      return await result;
    } finally {
      if (this.queues.get(queue) === settled) this.queues.delete(queue);
    }
  }
}

/** An id from a caller whom no compiler may have checked. */
export function checkedId(id: unknown): string {
  if (typeof id === 'string') return id;
  throw new GreenroomError('invalid', `A session's id must be a string, not ${typeof id}.`);
}
