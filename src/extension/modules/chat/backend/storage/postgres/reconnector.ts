/*
 * Keeps a store's calls and leases going across lost connections.
 *
 * 1. There is one connection at a time, and calls take turns on it in the order that they were made.
 * 2. A new connection is used only once the server has ended the last one. So the old one's transaction has
 *    ended, and its locks are free.
 * 3. A call that loses its connection is run again from its start, so it must be safe to repeat.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { Queue } from '../../system/queue';
import type { Lease } from '../state-store';
import { storeClosed } from '../store-errors';
import { ConnectionLost, lockKey, PostgresConnection, unreachable, type Address, type LockKey } from './connection';

/** The rows of `pg_locks` for whoever holds the advisory lock `($1, $2)`. */
const LOCK_HOLDERS = `FROM pg_locks
  WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = ($1, $2, 2)
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

const RETRY_MS = 250;
const LEASE_POLL_MS = 100;

/** What a reconnector needs from its store. */
interface ReconnectorHooks {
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
  private readonly queue = new Queue();
  private lastOutage?: GreenroomError;
  private timer?: NodeJS.Timeout;
  private closing?: Promise<void>;

  constructor(
    readonly address: Address,
    private readonly hooks: ReconnectorHooks,
  ) {}

  /** Does `work` in its turn, trying for `retryForMs` more once the server is out of reach. */
  run<Result>(work: ConnectionTask<Result>, retryForMs = this.address.timeoutMs): Promise<Result> {
    if (this.closing) return Promise.reject(storeClosed(this.address.name));
    const outageBefore = this.lastOutage;
    return this.queue.add(async () => {
      // When one call gives up, those that waited behind it fail at once.
      if (this.lastOutage && this.lastOutage !== outageBefore) throw this.lastOutage;
      let deadline: number | undefined;
      for (;;) {
        try {
          return await work(await this.connected());
        } catch (error) {
          if (!(error instanceof ConnectionLost)) throw error;
          deadline ??= performance.now() + retryForMs;
          if (performance.now() >= deadline) throw (this.lastOutage = unreachable(this.address, error));
          await sleep(RETRY_MS);
        }
      }
    });
  }

  /** Does `work` in its turn, without reconnecting. A failure ends the connection, which frees all that it holds. */
  runIfConnected(work: (db?: PostgresConnection) => Promise<unknown>): Promise<void> {
    return this.queue.add(async () => {
      const db = this.connection?.isLive ? this.connection : undefined;
      await work(db).catch((error: unknown) => db?.lose(messageOf(error)));
    });
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    clearTimeout(this.timer);
    return (this.closing ??= this.runIfConnected(async (db) => db?.close()));
  }

  private async connected(): Promise<PostgresConnection> {
    if (this.connection?.isLive) return this.connection;
    const db = await PostgresConnection.open(this.address, {
      notified: (payload) => this.hooks.notified(payload),
      lost: () => this.scheduleCheck(RETRY_MS * 4),
    });
    try {
      // The server may not have noticed that the last connection is gone. Each holds this lock for as long as it lives.
      const key = lockKey(this.address, 'link', this.id);
      await Promise.all([
        db.rows(`SELECT pg_terminate_backend(pid) ${LOCK_HOLDERS}`, ...key),
        db.rows('SELECT pg_advisory_lock($1, $2)', ...key),
      ]);
      await this.hooks.connected(db);
    } catch (error) {
      db.lose(messageOf(error));
      throw error;
    }
    this.scheduleCheck(this.address.timeoutMs / 2);
    return (this.connection = db);
  }

  private scheduleCheck(delayMs: number): void {
    clearTimeout(this.timer);
    if (!this.closing) this.timer = setTimeout(() => void this.queue.add(() => this.check()), delayMs).unref();
  }

  /** Finds out about a connection that died in silence, and replaces a lost one, without waiting for a call. */
  private async check(): Promise<void> {
    this.scheduleCheck(this.address.timeoutMs / 2);
    if (this.closing || !this.hooks.needsConnection()) return;
    try {
      await (await this.connected()).rows('SELECT 1');
    } catch {
      // There is nobody to tell. The next call meets the same fault, and reports it.
    }
  }
}

interface HeldLease {
  readonly row: string;
  readonly key: LockKey;
  readonly signature: string;
  isLost: boolean;
}

/**
 * The leases of one open store.
 *
 * 1. A lease is an advisory lock on the connection that its holder also writes through. So no write of that
 *    connection can commit after the lease has gone to another.
 * 2. Whoever takes a lease signs its row in `leases`. A new connection has the lease again only if it gets the lock
 *    and finds that signature, which proves that nobody held it in between.
 * 3. Otherwise the lease is lost, and the store refuses every write until its holder has released it.
 */
export class AdvisoryLeases {
  private readonly held = new Map<string, HeldLease>();

  constructor(private readonly reconnector: Reconnector) {}

  get areAnyHeld(): boolean {
    return this.held.size > 0;
  }

  /** Undefined if the lease is still held after `waitMs`. */
  async take(name: string, waitMs = 0): Promise<Lease | undefined> {
    const deadline = performance.now() + waitMs;
    for (;;) {
      const lease = await this.reconnector.run((db) => this.tryToTake(db, name));
      if (lease) return { release: () => this.release(name, lease) };
      const left = deadline - performance.now();
      if (left <= 0) return undefined;
      await sleep(Math.min(LEASE_POLL_MS, left));
    }
  }

  isHeld(name: string): Promise<boolean> {
    return this.reconnector.run(
      async (db) => (await db.rows(`SELECT 1 ${LOCK_HOLDERS}`, ...this.keyOf(name))).length > 0,
    );
  }

  /** Takes again, on a new connection, each lease that nobody else has had meanwhile. */
  async regain(db: PostgresConnection): Promise<void> {
    for (const lease of [...this.held.values()].filter(({ isLost }) => !isLost)) {
      const { key, row, signature } = lease;
      const isLocked = await tryLock(db, key);
      const signed = await db.rows(`SELECT 1 FROM ${db.schema}.leases WHERE name = $1 AND holder = $2`, row, signature);
      lease.isLost = !isLocked || signed.length === 0;
      if (isLocked && lease.isLost) await unlock(db, key);
    }
  }

  /** Throws if a lease is lost. A write does not say which lease it relies on, so none may go ahead. */
  requireAll(): void {
    if (![...this.held.values()].some(({ isLost }) => isLost)) return;
    throw new GreenroomError(
      'busy',
      `The connection to ${this.reconnector.address.name} was lost, and another process took over the work that was under way here. This change was not saved. Stop what is running here, and look at the session again.`,
    );
  }

  private async tryToTake(db: PostgresConnection, name: string): Promise<HeldLease | undefined> {
    const key = this.keyOf(name);
    // The server would give a connection the same lock twice.
    if (this.held.has(name) || !(await tryLock(db, key))) return undefined;
    const lease = { key, row: hashOf(name), signature: randomUUID(), isLost: false };
    try {
      await db.rows(
        `INSERT INTO ${db.schema}.leases VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET holder = excluded.holder`,
        lease.row,
        lease.signature,
      );
    } catch (error) {
      db.lose(messageOf(error));
      throw error;
    }
    this.held.set(name, lease);
    return lease;
  }

  private release(name: string, lease: HeldLease): Promise<void> {
    return this.reconnector.runIfConnected(async (db) => {
      if (this.held.get(name) !== lease) return;
      this.held.delete(name);
      if (!db || lease.isLost) return;
      await Promise.all([db.rows(`DELETE FROM ${db.schema}.leases WHERE name = $1`, lease.row), unlock(db, lease.key)]);
    });
  }

  private keyOf(name: string): LockKey {
    return lockKey(this.reconnector.address, 'lease', name);
  }
}

async function tryLock(db: PostgresConnection, key: LockKey): Promise<boolean> {
  return (await db.rows('SELECT 1 WHERE pg_try_advisory_lock($1, $2)', ...key)).length > 0;
}

async function unlock(db: PostgresConnection, key: LockKey): Promise<void> {
  await db.rows('SELECT pg_advisory_unlock($1, $2)', ...key);
}
