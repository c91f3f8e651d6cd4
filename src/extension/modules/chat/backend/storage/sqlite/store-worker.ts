/* The thread that holds one store, so that SQLite and its syncs never block the thread that uses it. */
import { free, handOver, serveThread } from '../../system/worker-thread';
import type { Append, Lease } from '../state-store';
import { startPageIo } from './page-io';
import { examine, type Examination } from './repair';
import { openSqliteStore, type SqliteStateStore } from './sqlite-store';

const LARGE_BYTES = 1024 * 1024;

/** What the worker offers. Listeners and leases cannot cross threads, so they have calls of their own. */
export interface StoreService {
  /** Makes `store` available. */
  open(file: string): Promise<void>;
  readonly store: Omit<SqliteStateStore, 'watch' | 'lease'>;
  /** These two are the store's, but the bytes of blobs are handed over. */
  append(append: Append): Promise<void>;
  blob(hash: string): Promise<Uint8Array>;
  setWatching(watching: boolean): Promise<void>;
  /** Resolves to the number by which to release the lease. */
  lease(name: string, waitMs?: number): Promise<number | undefined>;
  release(lease: number): Promise<void>;
  /** Needs no open store. */
  examine(file: string): Promise<Examination>;
}

/** What the worker's starter offers. */
export interface StoreClient {
  changed(ids: readonly string[]): Promise<void>;
}

class Service implements StoreService {
  readonly examine = examine;
  private opened?: SqliteStateStore;
  private stopWatching?: () => void;
  private readonly leases = new Map<number, Lease>();
  private lastLease = 0;

  get store(): SqliteStateStore {
    if (!this.opened) throw new Error('The store is not open yet.');
    return this.opened;
  }

  async open(file: string): Promise<void> {
    this.opened = await openSqliteStore(file);
  }

  append(append: Append): Promise<void> {
    const large = append.blobs.map(({ bytes }) => bytes).filter(({ length }) => length > LARGE_BYTES);
    return this.store.append(append).finally(() => free(large));
  }

  async blob(hash: string): Promise<Uint8Array> {
    const bytes = await this.store.blob(hash);
    return handOver(bytes, [bytes]);
  }

  setWatching(watching: boolean): Promise<void> {
    this.stopWatching?.();
    this.stopWatching = watching ? this.store.watch((ids) => void client.changed(ids)) : undefined;
    return Promise.resolve();
  }

  async lease(name: string, waitMs?: number): Promise<number | undefined> {
    const lease = await this.store.lease(name, waitMs);
    if (!lease) return undefined;
    this.leases.set(++this.lastLease, lease);
    return this.lastLease;
  }

  async release(lease: number): Promise<void> {
    await this.leases.get(lease)?.release();
    this.leases.delete(lease);
  }
}

// The thread may be up before its starter knows which store to open. `open` reports a failure.
startPageIo().catch(() => undefined);

const client = serveThread<StoreClient>(new Service());
