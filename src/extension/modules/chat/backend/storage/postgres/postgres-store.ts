/*
 * The store in PostgreSQL, which several machines can share.
 *
 * 1. Writers take turns under one row lock, so change numbers are in the order of their commits.
 * 2. A write leaves a receipt in its own transaction. When it is repeated after a lost connection, the receipt says
 *    whether it had committed. So it is never stored twice, nor taken for another writer's and called `stale`.
 */
import { randomUUID } from 'node:crypto';
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { withoutSuspension } from '../../system/suspension';
import { readSpool } from '../spool';
import type { Append, StateStore } from '../state-store';
import { Listeners } from '../store-rules';
import { parseAddress, type PostgresConnection } from './connection';
import {
  appendToStream,
  deleteStream,
  listHeads,
  measureUsage,
  readBlob,
  readHead,
  readRecords,
  readSnapshot,
  shrink,
} from './queries';
import { AdvisoryLeases, Reconnector } from './reconnector';
import { changeIn, ensureSchema, VERSION, type StoreRow } from './schema';
import { searchTexts } from './search';

/** Changes the tables as a part of `change`, and gives the ids of the streams that it changed. */
type Write = (db: PostgresConnection, change: number) => Promise<string[]>;

/** Opens the store at `postgres://USER@HOST/DATABASE?schema=NAME`, creating its tables on first use. */
export async function openPostgresStore(url: string): Promise<StateStore> {
  const reconnector: Reconnector = new Reconnector(parseAddress(url), {
    async connected(db) {
      await feed.listen(db);
      const change = await ensureSchema(db);
      await leases.regain(db);
      await feed.resume(db, change);
    },
    notified: (payload) => feed.notified(Number(payload)),
    needsConnection: () => leases.areAnyHeld || feed.listeners.isWatched,
  });
  const leases = new AdvisoryLeases(reconnector);
  const feed = new PostgresChangeFeed(reconnector);
  const writer = new PostgresWriter(reconnector, leases, feed);
  try {
    // It tries once, since a wrong address is likelier than an outage.
    await reconnector.run(() => Promise.resolve(), 0);
  } catch (error) {
    await reconnector.close();
    throw error;
  }
  return {
    append: (append) => writer.appendEach(() => [append]),
    appendAll: (spool) => writer.appendEach(() => readSpool(spool)),
    read: (id, range) => reconnector.run((db) => readRecords(db, id, range)),
    snapshot: (id, through) => reconnector.run((db) => readSnapshot(db, id, through)),
    blob: (hash) => reconnector.run((db) => readBlob(db, hash)),
    head: (id) => reconnector.run((db) => readHead(db, id)),
    list: (kind, filter) => reconnector.run((db) => listHeads(db, kind, filter)),
    delete: (id, expected) =>
      writer.write(async (db, change) => ((await deleteStream(db, id, change, expected)) ? [id] : [])),
    search: (query, options) => reconnector.run((db) => searchTexts(db, query, options)),
    usage: () => reconnector.run(measureUsage),
    shrink: () => reconnector.run(shrink),
    watch: (listener) => feed.listeners.add(listener),
    lease: (name, waitMs) => leases.take(name, waitMs),
    isLeased: (name) => leases.isHeld(name),
    close() {
      feed.listeners.clear();
      return reconnector.close();
    },
  };
}

/** Runs one store's writes, each with its change number and its receipt. */
class PostgresWriter {
  private readonly id = randomUUID();

  constructor(
    private readonly reconnector: Reconnector,
    private readonly leases: AdvisoryLeases,
    private readonly feed: PostgresChangeFeed,
  ) {}

  appendEach(appends: () => Iterable<Append>): Promise<void> {
    return this.write(async (db, change) => {
      const ids = new Set<string>();
      for (const append of appends()) {
        await appendToStream(db, append, change);
        ids.add(append.id);
      }
      return [...ids];
    });
  }

  async write(write: Write): Promise<void> {
    const receipt = randomUUID();
    const attempt = { mayHaveCommitted: false };
    try {
      await this.reconnector.run(async (db) => {
        if (attempt.mayHaveCommitted && (await this.hasReceipt(db, receipt))) return;
        attempt.mayHaveCommitted = false;
        this.leases.requireAll();
        const { change, ids } = await withoutSuspension(() =>
          db.transaction(async () => {
            const change = await this.takeTurn(db, receipt);
            const [ids] = await Promise.all([write(db, change), this.feed.announce(db, change)]);
            attempt.mayHaveCommitted = true;
            return { change, ids };
          }),
        );
        this.feed.wrote(change, ids);
      });
    } catch (error) {
      if (!attempt.mayHaveCommitted || !hasCode(error, 'io', 'busy', 'too-new')) throw error;
      throw new GreenroomError(
        'io',
        `${error.message} The last change may have been saved: look before you repeat it.`,
      );
    }
  }

  /** Waits for the write lock, and gives the transaction its receipt and its change number. */
  private async takeTurn(db: PostgresConnection, receipt: string): Promise<number> {
    const [rows] = await Promise.all([
      db.rows<StoreRow>(`UPDATE ${db.schema}.greenroom SET change = change + 1,
         version = CASE version WHEN 1 THEN ${VERSION} ELSE version END RETURNING *`),
      db.rows(
        `INSERT INTO ${db.schema}.receipts VALUES ($1, $2, now()) ON CONFLICT (writer) DO UPDATE SET (write, at) = ($2, now())`,
        this.id,
        receipt,
      ),
    ]);
    return changeIn(db, rows);
  }

  private async hasReceipt(db: PostgresConnection, receipt: string): Promise<boolean> {
    const query = `SELECT 1 FROM ${db.schema}.receipts WHERE writer = $1 AND write = $2`;
    return (await db.rows(query, this.id, receipt)).length > 0;
  }
}

/**
 * Tells a store's listeners of the streams that any process changes. A notification carries only a change number. What
 * changed is read from the tables, so a missed one loses nothing.
 */
class PostgresChangeFeed {
  readonly listeners = new Listeners();
  /** The listeners have heard of every change up to this one. */
  private reported = 0;

  constructor(private readonly reconnector: Reconnector) {}

  /** Has a new connection receive notifications. */
  async listen(db: PostgresConnection): Promise<void> {
    await db.rows(`LISTEN ${channelOf(db)}`);
  }

  /** Has every listening connection notified once the present transaction commits. */
  async announce(db: PostgresConnection, change: number): Promise<void> {
    await db.rows('SELECT pg_notify($1, $2)', channelOf(db), change);
  }

  /** Reports what was missed before a new connection found the store at `change`. */
  async resume(db: PostgresConnection, change: number): Promise<void> {
    if (this.listeners.isWatched && change > this.reported) await this.catchUp(db);
    else this.reported = change;
  }

  /** Reports this store's own write without asking the server, if nothing came before it. */
  wrote(change: number, ids: readonly string[]): void {
    if (change !== this.reported + 1) return;
    this.reported = change;
    if (ids.length > 0) this.listeners.notify(ids);
  }

  /** Takes the notification of a change. */
  notified(change: number): void {
    if (!Number.isSafeInteger(change)) return;
    if (!this.listeners.isWatched) {
      this.reported = Math.max(this.reported, change);
      return;
    }
    // A failure here ends the connection, and the next one catches up.
    void this.reconnector.runIfConnected(async (db) => {
      if (db && change > this.reported) await this.catchUp(db);
    });
  }

  private async catchUp(db: PostgresConnection): Promise<void> {
    const rows = await db.rows<{ id: Buffer | null; change: string }>(
      `SELECT id, change FROM ${db.schema}.streams WHERE change > $1
       UNION ALL SELECT id, change FROM ${db.schema}.deletions WHERE change > $1
       UNION ALL SELECT NULL, change FROM ${db.schema}.greenroom ORDER BY change`,
      this.reported,
    );
    this.reported = Number(rows.at(-1)?.change);
    const ids = new Set(rows.flatMap(({ id }) => id?.toString() ?? []));
    if (ids.size > 0) this.listeners.notify([...ids]);
  }
}

function channelOf({ address }: PostgresConnection): string {
  return `greenroom_${hashOf(address.schema).slice(0, 32)}`;
}
