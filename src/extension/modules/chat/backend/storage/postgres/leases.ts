/*
 * 1. A lease is an advisory lock on the connection that its holder also writes through. So no write of that
 *    connection can commit after the lease has gone to another.
 * 2. Whoever takes a lease signs its row in `leases`. A new connection has the lease again only if it gets the lock
 *    and finds that signature, which proves that nobody held it in between.
 * 3. Otherwise the lease is lost, and the store refuses every write until its holder has released it.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf } from '../../model/blob';
import { GreenroomError, messageOf } from '../../model/errors';
import type { Lease } from '../state-store';
import { lockKey, type LockKey } from './address';
import type { PostgresConnection } from './connection';
import { LOCK_HOLDERS, type Reconnector } from './link';

const POLL_MS = 100;

interface HeldLease {
  readonly row: string;
  readonly key: LockKey;
  readonly signature: string;
  isLost: boolean;
}

/** The leases of one open store. */
export class AdvisoryLeases {
  private readonly held = new Map<string, HeldLease>();

  constructor(private readonly link: Reconnector) {}

  get areAnyHeld(): boolean {
    return this.held.size > 0;
  }

  /** Undefined if the lease is still held after `waitMs`. */
  async take(name: string, waitMs = 0): Promise<Lease | undefined> {
    const deadline = performance.now() + waitMs;
    for (;;) {
      const holding = await this.link.run((db) => this.tryToTake(db, name));
      if (holding) return { release: () => this.release(name, holding) };
      const left = deadline - performance.now();
      if (left <= 0) return undefined;
      await sleep(Math.min(POLL_MS, left));
    }
  }

  isHeld(name: string): Promise<boolean> {
    return this.link.run(async (db) => (await db.rows(`SELECT 1 ${LOCK_HOLDERS}`, ...this.keyOf(name))).length > 0);
  }

  /** Takes again, on a new connection, each lease that nobody else has had meanwhile. */
  async regain(db: PostgresConnection): Promise<void> {
    for (const holding of [...this.held.values()].filter(({ isLost }) => !isLost)) {
      const { key, row, signature } = holding;
      const isLocked = await tryLock(db, key);
      const signed = await db.rows(`SELECT 1 FROM ${db.schema}.leases WHERE name = $1 AND holder = $2`, row, signature);
      holding.isLost = !isLocked || signed.length === 0;
      if (isLocked && holding.isLost) await unlock(db, key);
    }
  }

  /** Throws if a lease is lost. A write does not say which lease it relies on, so none may go ahead. */
  requireAll(): void {
    if (![...this.held.values()].some(({ isLost }) => isLost)) return;
    throw new GreenroomError(
      'busy',
      `The connection to ${this.link.address.name} was lost, and another process took over the work that was under way here. This change was not saved. Stop what is running here, and look at the session again.`,
    );
  }

  private async tryToTake(db: PostgresConnection, name: string): Promise<HeldLease | undefined> {
    const key = this.keyOf(name);
    // The server would give a connection the same lock twice.
    if (this.held.has(name) || !(await tryLock(db, key))) return undefined;
    const holding = { key, row: hashOf(name), signature: randomUUID(), isLost: false };
    try {
      await db.rows(
        `INSERT INTO ${db.schema}.leases VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET holder = excluded.holder`,
        holding.row,
        holding.signature,
      );
    } catch (error) {
      db.lose(messageOf(error));
      throw error;
    }
    this.held.set(name, holding);
    return holding;
  }

  private release(name: string, holding: HeldLease): Promise<void> {
    return this.link.tidy(async (db) => {
      if (this.held.get(name) !== holding) return;
      this.held.delete(name);
      if (!db || holding.isLost) return;
      await Promise.all([
        db.rows(`DELETE FROM ${db.schema}.leases WHERE name = $1`, holding.row),
        unlock(db, holding.key),
      ]);
    });
  }

  private keyOf(name: string): LockKey {
    return lockKey(this.link.address, 'lease', name);
  }
}

async function tryLock(db: PostgresConnection, key: LockKey): Promise<boolean> {
  return (await db.rows('SELECT 1 WHERE pg_try_advisory_lock($1, $2)', ...key)).length > 0;
}

async function unlock(db: PostgresConnection, key: LockKey): Promise<void> {
  await db.rows('SELECT pg_advisory_unlock($1, $2)', ...key);
}
