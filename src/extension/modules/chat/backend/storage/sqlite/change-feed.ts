/*
 * 1. After each of this store's transactions, the feed reports the changes since the one before, whoever made them.
 *    So a new listener misses nothing that its store has not seen yet.
 * 2. While someone listens, the feed glances at the file's header, without the lock, and starts an empty transaction
 *    if that has changed. File events would be quicker, but are limited in number and lost on some file systems.
 */
import fs from 'node:fs';
import { hasCode } from '../../../../../../shared/errors';
import { Listeners, poller } from '../store-rules';
import type { SqliteConnection } from './connection';
import { changedSince, lastChange } from './tables';

/** Where SQLite keeps the counter that every commit raises. */
const commitCounterOffset = 24;

/** Tells listeners which streams any process has changed. */
export class SqliteChangeFeed {
  readonly listeners = new Listeners(poller(() => this.look()));
  private seen?: { readonly db: SqliteConnection; readonly change: number };
  private stamp?: string;

  constructor(
    private readonly file: string,
    private readonly transaction: (work: () => void) => Promise<void>,
  ) {}

  /** Notes, inside a transaction, what has changed since the last one. Returns the way to report it once committed. */
  observe(db: SqliteConnection): () => void {
    try {
      // A new connection may be to a new file, in which anything may differ.
      const since = this.seen?.db === db ? this.seen.change : 0;
      const change = lastChange(db);
      const ids = this.listeners.isWatched && change > since ? changedSince(db, since) : undefined;
      return () => {
        this.seen = { db, change };
        if (ids) this.listeners.notify(ids);
      };
    } catch (error) {
      // After an I/O error, SQLite has rolled the transaction back.
      if (hasCode(error, 'io')) throw error;
      // The transaction may need none of these rows. Calls that do will say what is wrong with them.
      return () => undefined;
    }
  }

  private async look(): Promise<void> {
    if (stampOf(this.file) !== this.stamp) await this.transaction(() => (this.stamp = stampOf(this.file)));
  }
}

function stampOf(file: string): string {
  const descriptor = fs.openSync(file, 'r');
  try {
    const counter = Buffer.alloc(4);
    fs.readSync(descriptor, counter, 0, counter.length, commitCounterOffset);
    const { ino, mtimeMs } = fs.fstatSync(descriptor);
    return `${ino}:${mtimeMs}:${counter.readUInt32BE()}`;
  } finally {
    fs.closeSync(descriptor);
  }
}
