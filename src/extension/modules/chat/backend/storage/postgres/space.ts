/* What takes up room in a store, and how to give it back. */
import type { StoreUsage } from '../state-store';
import { usageOf } from '../usage';
import type { PostgresConnection } from './connection';
import { HISTORY_TABLES } from './schema';

const REWRITE_MS = 30 * 60_000;

/** The room that the streams' data takes as it is stored, without the server's indexes and spare pages. */
export async function measureUsage(db: PostgresConnection): Promise<StoreUsage> {
  const { schema } = db;
  const rows = await db.rows<{ holders: Buffer[]; bytes: string }>(
    `SELECT holders, sum(bytes) AS bytes FROM (
       SELECT ARRAY[id] AS holders, bytes FROM ${schema}.streams JOIN (
         SELECT stream, pg_column_size(data) AS bytes FROM ${schema}.records
         UNION ALL SELECT stream, pg_column_size(data) FROM ${schema}.snapshots
         UNION ALL SELECT stream, pg_column_size(text) + pg_column_size(terms) FROM ${schema}.texts
       ) own USING (stream)
       UNION ALL SELECT array_agg(id), max(pg_column_size(bytes))
       FROM ${schema}.blobs JOIN ${schema}.holdings USING (hash) JOIN ${schema}.streams USING (stream) GROUP BY hash
     ) parts GROUP BY holders`,
  );
  return usageOf(rows.map(({ holders, bytes }) => ({ holders: holders.map(String), bytes: Number(bytes) })));
}

/** Rewrites the tables without what was deleted. The server passes over those that the user does not own. */
export async function shrink(db: PostgresConnection): Promise<void> {
  // A receipt matters only while the call that wrote it is under way.
  await db.rows(`DELETE FROM ${db.schema}.receipts WHERE at < now() - interval '1 day'`);
  await db.slowly(`VACUUM FULL ${HISTORY_TABLES.map((table) => `${db.schema}.${table}`).join(', ')}`, REWRITE_MS);
}
