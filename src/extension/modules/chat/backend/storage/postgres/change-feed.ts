/* A notification carries only a change number. What changed is read from the tables, so a missed one loses nothing. */
import { hashOf } from '../../model/blob';
import { Listeners, type Listener } from '../listeners';
import type { PostgresConnection } from './connection';
import type { Reconnector } from './link';

/** Tells a store's listeners of the streams that any process changes. */
export class PostgresChangeFeed {
  isWatched = false;
  private readonly listeners = new Listeners((watching) => (this.isWatched = watching));
  /** The listeners have heard of every change up to this one. */
  private reported = 0;

  constructor(private readonly link: Reconnector) {}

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
    void this.link.tidy(async (db) => {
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
