/* The thread that holds one store, so that SQLite and its syncs never block the thread that uses it. */
import { serveThread } from '../../system/worker-thread';
import type { Lease } from '../state-store';
import { examine, type Examination } from './repair';
import { openSqliteStore, type SqliteStateStore } from './sqlite-store';

/** What the worker offers. Listeners and leases cannot cross threads, so they have calls of their own. */
export interface StoreService {
  /** Makes `store` available. */
  open(file: string): Promise<void>;
  readonly store: Omit<SqliteStateStore, 'watch' | 'lease'>;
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

const client = serveThread<StoreClient>(new Service());
