/*
 * A store's way to its server, across lost connections.
 *
 * 1. There is one connection at a time, and calls take turns on it in the order that they were made.
 * 2. A new connection is used only once the server has ended the last one. So whatever that had under way is settled,
 *    and its locks are free.
 * 3. A call that loses its connection is run again from its start, so it must be safe to repeat.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type GreenroomError } from '../../model/errors';
import { storeClosed } from '../store-errors';
import { lockKey, type Address } from './address';
import { PostgresConnection } from './connection';
import { ConnectionLost, unreachable } from './postgres-errors';

/** The rows of `pg_locks` for whoever holds the advisory lock `($1, $2)`. */
export const LOCK_HOLDERS = `FROM pg_locks
  WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = ($1, $2, 2)
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

const RETRY_MS = 250;

/** What a link needs of its store. */
export interface ReconnectorHooks {
  /** Prepares a new connection, before any call gets it. */
  connected(db: PostgresConnection): Promise<void>;
  notified(payload: string): void;
  /** Whether a connection is needed between calls too. */
  needsConnection(): boolean;
}

type ConnectionTask<Result> = (db: PostgresConnection) => Promise<Result>;

/** Runs calls on a connection, which it makes again when it is lost. */
export class Reconnector {
  private readonly id = randomUUID();
  private connection?: PostgresConnection;
  private queue: Promise<unknown> = Promise.resolve();
  private lastOutage?: GreenroomError;
  private timer?: NodeJS.Timeout;
  private closing?: Promise<void>;

  constructor(
    readonly address: Address,
    private readonly owner: ReconnectorHooks,
  ) {}

  /** Does `work` in its turn, trying for `patienceMs` more once the server is out of reach. */
  run<Result>(work: ConnectionTask<Result>, patienceMs = this.address.timeoutMs): Promise<Result> {
    if (this.closing) return Promise.reject(storeClosed(this.address.name));
    const outageBefore = this.lastOutage;
    return this.inTurn(async () => {
      // Calls that waited behind one which gave up do not each wait as long again.
      if (this.lastOutage && this.lastOutage !== outageBefore) throw this.lastOutage;
      let deadline: number | undefined;
      for (;;) {
        try {
          return await work(await this.connected());
        } catch (error) {
          if (!(error instanceof ConnectionLost)) throw error;
          deadline ??= performance.now() + patienceMs;
          if (performance.now() >= deadline) throw (this.lastOutage = unreachable(this.address, error));
          await sleep(RETRY_MS);
        }
      }
    });
  }

  /** Frees something in its turn, without reconnecting. If that fails the connection is ended, which frees it too. */
  tidy(work: (db?: PostgresConnection) => Promise<unknown>): Promise<void> {
    return this.inTurn(async () => {
      const db = this.connection?.isLive ? this.connection : undefined;
      await work(db).catch((error: unknown) => db?.lose(messageOf(error)));
    });
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    clearTimeout(this.timer);
    return (this.closing ??= this.tidy(async (db) => db?.close()));
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async connected(): Promise<PostgresConnection> {
    if (this.connection?.isLive) return this.connection;
    const db = await PostgresConnection.open(this.address, {
      notified: (payload) => this.owner.notified(payload),
      lost: () => this.checkIn(RETRY_MS * 4),
    });
    try {
      // The server may not have noticed that the last connection is gone. Each holds this lock for as long as it lives.
      const key = lockKey(this.address, 'link', this.id);
      await Promise.all([
        db.rows(`SELECT pg_terminate_backend(pid) ${LOCK_HOLDERS}`, ...key),
        db.rows('SELECT pg_advisory_lock($1, $2)', ...key),
      ]);
      await this.owner.connected(db);
    } catch (error) {
      db.lose(messageOf(error));
      throw error;
    }
    this.checkIn(this.address.timeoutMs / 2);
    return (this.connection = db);
  }

  private checkIn(delayMs: number): void {
    clearTimeout(this.timer);
    if (!this.closing) this.timer = setTimeout(() => void this.inTurn(() => this.check()), delayMs).unref();
  }

  /** Finds out about a connection that died in silence, and replaces a lost one, without waiting for a call. */
  private async check(): Promise<void> {
    this.checkIn(this.address.timeoutMs / 2);
    if (this.closing || !this.owner.needsConnection()) return;
    try {
      await (await this.connected()).rows('SELECT 1');
    } catch {
      // There is nobody to tell. The next call meets the same fault, and reports it.
    }
  }
}
