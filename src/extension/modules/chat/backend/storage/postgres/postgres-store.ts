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
import type {
  Append,
  Lease,
  RecordRange,
  SearchHit,
  SearchOptions,
  Snapshot,
  StateStore,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
  SummaryFilter,
} from '../state-store';
import { Listeners, type Listener } from '../store-rules';
import { parseAddress, type Address, type PostgresConnection } from './connection';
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
  const store = new PostgresStore(parseAddress(url));
  await store.open();
  return store;
}

class PostgresStore implements StateStore {
  private readonly writer = randomUUID();
  private readonly reconnector: Reconnector;
  private readonly leases: AdvisoryLeases;
  private readonly feed: PostgresChangeFeed;

  constructor(address: Address) {
    this.reconnector = new Reconnector(address, {
      connected: async (db) => {
        await this.feed.listen(db);
        const change = await ensureSchema(db);
        await this.leases.regain(db);
        await this.feed.resume(db, change);
      },
      notified: (payload) => this.feed.notified(Number(payload)),
      needsConnection: () => this.leases.areAnyHeld || this.feed.isWatched,
    });
    this.leases = new AdvisoryLeases(this.reconnector);
    this.feed = new PostgresChangeFeed(this.reconnector);
  }

  /** Tries once, since a wrong address is likelier than an outage. */
  async open(): Promise<void> {
    try {
      await this.reconnector.run(() => Promise.resolve(), 0);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  append(append: Append): Promise<void> {
    return this.appendEach(() => [append]);
  }

  appendAll(spool: number): Promise<void> {
    return this.appendEach(() => readSpool(spool));
  }

  read(id: string, range?: RecordRange): Promise<StoredRecord[]> {
    return this.reconnector.run((db) => readRecords(db, id, range));
  }

  snapshot(id: string, through?: number): Promise<Snapshot | undefined> {
    return this.reconnector.run((db) => readSnapshot(db, id, through));
  }

  blob(hash: string): Promise<Uint8Array> {
    return this.reconnector.run((db) => readBlob(db, hash));
  }

  head(id: string): Promise<StreamHead | undefined> {
    return this.reconnector.run((db) => readHead(db, id));
  }

  list(kind: StreamKind, filter?: SummaryFilter): Promise<StreamHead[]> {
    return this.reconnector.run((db) => listHeads(db, kind, filter));
  }

  delete(id: string, expected?: number): Promise<void> {
    return this.write(async (db, change) => ((await deleteStream(db, id, change, expected)) ? [id] : []));
  }

  search(query: string, options?: SearchOptions): Promise<SearchHit[]> {
    return this.reconnector.run((db) => searchTexts(db, query, options));
  }

  usage(): Promise<StoreUsage> {
    return this.reconnector.run(measureUsage);
  }

  shrink(): Promise<void> {
    return this.reconnector.run(shrink);
  }

  watch(listener: Listener): () => void {
    return this.feed.watch(listener);
  }

  lease(name: string, waitMs?: number): Promise<Lease | undefined> {
    return this.leases.take(name, waitMs);
  }

  isLeased(name: string): Promise<boolean> {
    return this.leases.isHeld(name);
  }

  close(): Promise<void> {
    this.feed.close();
    return this.reconnector.close();
  }

  private appendEach(appends: () => Iterable<Append>): Promise<void> {
    return this.write(async (db, change) => {
      const ids = new Set<string>();
      for (const append of appends()) {
        await appendToStream(db, append, change);
        ids.add(append.id);
      }
      return [...ids];
    });
  }

  private async write(write: Write): Promise<void> {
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
        this.writer,
        receipt,
      ),
    ]);
    return changeIn(db, rows);
  }

  private async hasReceipt(db: PostgresConnection, receipt: string): Promise<boolean> {
    const query = `SELECT 1 FROM ${db.schema}.receipts WHERE writer = $1 AND write = $2`;
    return (await db.rows(query, this.writer, receipt)).length > 0;
  }
}

/**
 * Tells a store's listeners of the streams that any process changes. A notification carries only a change number. What
 * changed is read from the tables, so a missed one loses nothing.
 */
class PostgresChangeFeed {
  isWatched = false;
  private readonly listeners = new Listeners((watching) => (this.isWatched = watching));
  /** The listeners have heard of every change up to this one. */
  private reported = 0;

  constructor(private readonly reconnector: Reconnector) {}

  watch(listener: Listener): () => void {
    return this.listeners.add(listener);
  }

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
    if (this.isWatched && change > this.reported) await this.catchUp(db);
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
    if (!this.isWatched) {
      this.reported = Math.max(this.reported, change);
      return;
    }
    // A failure here ends the connection, and the next one catches up.
    void this.reconnector.runIfConnected(async (db) => {
      if (db && change > this.reported) await this.catchUp(db);
    });
  }

  close(): void {
    this.listeners.clear();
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
