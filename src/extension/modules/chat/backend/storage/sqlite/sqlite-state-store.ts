import type { StateStore } from '../state-store';

/** A store that is one SQLite file. */
export interface SqliteStateStore extends StateStore {
  /** Writes a consistent, durable copy that opens as a store. Rejects with `refused` if `target` exists. */
  backup(target: string): Promise<void>;
}
