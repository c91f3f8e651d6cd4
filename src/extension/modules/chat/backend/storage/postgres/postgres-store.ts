/*
 * 1. Writers take turns under one row lock, so change numbers are in the order of their commits.
 * 2. A write leaves a receipt in its own transaction. When it is repeated after a lost connection, the receipt says
 *    whether it had committed. So it is never stored twice, nor taken for another writer's and called `stale`.
 */
import { randomUUID } from 'node:crypto';
import { GreenroomError, hasCode } from '../../model/errors';
import { readSpool } from '../archive/spool';
import type { Listener } from '../listeners';
import { withoutSuspension } from '../lock/suspension';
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
} from '../state-store';
import { parseAddress, type Address } from './address';
import { PostgresChangeFeed } from './change-feed';
import type { PostgresConnection } from './connection';
import { AdvisoryLeases } from './leases';
import { Reconnector } from './link';
import { listHeads, readBlob, readHead, readRecords, readSnapshot } from './reads';
import { changeIn, ensureSchema, type StoreRow } from './schema';
import { searchTexts } from './search';
import { measureUsage, shrink } from './space';
import { appendToStream, deleteStream } from './writes';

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
  private readonly link: Reconnector;
  private readonly leases: AdvisoryLeases;
  private readonly feed: PostgresChangeFeed;

  constructor(address: Address) {
    this.link = new Reconnector(address, {
      connected: async (db) => {
        await this.feed.listen(db);
        const change = await ensureSchema(db);
        await this.leases.regain(db);
        await this.feed.resume(db, change);
      },
      notified: (payload) => this.feed.notified(Number(payload)),
      needsConnection: () => this.leases.areAnyHeld || this.feed.isWatched,
    });
    this.leases = new AdvisoryLeases(this.link);
    this.feed = new PostgresChangeFeed(this.link);
  }

  /** Tries once, since a wrong address is likelier than an outage. */
  async open(): Promise<void> {
    try {
      await this.link.run(() => Promise.resolve(), 0);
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
    return this.link.run((db) => readRecords(db, id, range));
  }

  snapshot(id: string, through?: number): Promise<Snapshot | undefined> {
    return this.link.run((db) => readSnapshot(db, id, through));
  }

  blob(hash: string): Promise<Uint8Array> {
    return this.link.run((db) => readBlob(db, hash));
  }

  head(id: string): Promise<StreamHead | undefined> {
    return this.link.run((db) => readHead(db, id));
  }

  list(kind: StreamKind): Promise<StreamHead[]> {
    return this.link.run((db) => listHeads(db, kind));
  }

  delete(id: string, expected?: number): Promise<void> {
    return this.write(async (db, change) => ((await deleteStream(db, id, change, expected)) ? [id] : []));
  }

  search(query: string, options?: SearchOptions): Promise<SearchHit[]> {
    return this.link.run((db) => searchTexts(db, query, options));
  }

  usage(): Promise<StoreUsage> {
    return this.link.run(measureUsage);
  }

  shrink(): Promise<void> {
    return this.link.run(shrink);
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
    return this.link.close();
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
      await this.link.run(async (db) => {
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
      db.rows<StoreRow>(`UPDATE ${db.schema}.greenroom SET change = change + 1 RETURNING *`),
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
