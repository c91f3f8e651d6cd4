/*
 * 1. Every use of the database, opening and reading too, happens under the store's lock, in the order asked for.
 * 2. Each use first checks that the open file still has the store's name, and opens the name again if not. Nothing is
 *    written to a file that was replaced or removed, and no empty store takes the place of one that was open.
 * 3. Each transaction checks the format, as a newer release may have migrated the store meanwhile.
 * 4. After an I/O error, damage or a failed write the connection is dropped, so nothing that it had cached is trusted.
 * 5. Whoever has written settles the file on closing, so a store at rest needs nothing from its redo log.
 * 6. An older store is migrated by its first append. Until then it is read and deleted from as it is, which works on a
 *    disk that has no room for the migration's backup.
 */
import fs from 'node:fs';
import { hasCode } from '../../../../../../shared/errors';
import { FileLock } from '../../system/file-lock';
import { explainFileError, storeClosed, storeRemoved } from '../store-errors';
import type { SqliteConnection } from './connection';
import type { PageIo } from './page-io';
import { checkFormat, connect, createStore, lockOf, migrate, storeExists } from './store-file';

/** Nothing is lost if the file is not settled, so closing does not wait long for the lock. */
const settleWaitMs = 1000;

/** A store's database, which other processes use too. */
export class SharedDatabase {
  private readonly lock: FileLock;
  private open?: { readonly db: SqliteConnection; readonly identity: string | undefined; isMigrated?: boolean };
  private closing?: Promise<void>;
  private hasConnected = false;
  private hasWritten = false;

  /** `observe` runs at the end of every transaction, and what it returns runs after the commit and must not throw. */
  constructor(
    private readonly io: PageIo,
    private readonly file: string,
    private readonly observe: (db: SqliteConnection) => () => void,
  ) {
    this.lock = new FileLock(lockOf(file), { defersSuspension: true });
  }

  /** Runs `work` as one transaction, creating the store if there is none to begin with. */
  transaction<T>(work: (db: SqliteConnection) => T, { appends = false } = {}): Promise<T> {
    return this.exclusively((db) => {
      if (appends && this.open && !this.open.isMigrated) {
        migrate(db);
        this.open.isMigrated = true;
      }
      const { value, report } = db.transaction(() => {
        checkFormat(db);
        return { value: work(db), report: this.observe(db) };
      });
      report();
      return value;
    });
  }

  /** Runs `work` under the lock. It starts its own transactions, and checks the format. */
  exclusively<T>(work: (db: SqliteConnection) => T): Promise<T> {
    if (this.closing) return Promise.reject(storeClosed(this.file));
    // Locking would bring back a removed folder.
    if (this.wasRemoved()) return Promise.reject(storeRemoved(this.file));
    return this.lock.run(() => {
      let db: SqliteConnection | undefined;
      try {
        return work((db = this.connection()));
      } catch (thrown) {
        const error = explainFileError(this.file, thrown);
        if (hasCode(error, 'io', 'damaged')) this.disconnect();
        throw error;
      } finally {
        this.hasWritten ||= db?.hasWritten ?? false;
      }
    });
  }

  /** Waits for the transactions already asked for, and refuses later ones. */
  close(): Promise<void> {
    return (this.closing ??= this.settleAndClose());
  }

  private async settleAndClose(): Promise<void> {
    await this.lock.idle();
    // Every commit is durable as it is, so a failure here loses nothing.
    if (this.hasWritten && !this.wasRemoved()) {
      await this.lock.run(() => this.connection().settle(), settleWaitMs).catch(() => undefined);
    }
    await this.lock.close();
    this.disconnect();
  }

  private wasRemoved(): boolean {
    return this.hasConnected && !fs.existsSync(this.file);
  }

  private connection(): SqliteConnection {
    if (this.open?.db.isOpen && this.open.identity === identityOf(this.file)) return this.open.db;
    this.disconnect();
    if (this.wasRemoved()) throw storeRemoved(this.file);
    if (!storeExists(this.file)) createStore(this.io, this.file);
    this.open = { identity: identityOf(this.file), db: connect(this.io, this.file) };
    this.hasConnected = true;
    return this.open.db;
  }

  private disconnect(): void {
    this.open?.db.close();
    this.open = undefined;
  }
}

/** No other file can have this identity while a connection keeps this one open. */
function identityOf(file: string): string | undefined {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}
