/*
 * The tables. What a caller chooses is kept as bytes, since `text` cannot hold NUL, and a stream is found by a hash of
 * its id, since an index cannot hold a long one.
 */
import { crc32 } from 'node:zlib';
import { GreenroomError } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { lockKey, type PostgresConnection } from './connection';

/** In version 2, a row of `blobs` may be a delta. The tables are the same, so a write only has to raise the number. */
export const VERSION = 2;

/** The one row of the table `greenroom`. Every write locks it, and takes the next change number. */
export interface StoreRow {
  readonly version: number;
  readonly change: string;
}

/** The tables that grow with the history. */
export const HISTORY_TABLES = ['streams', 'deletions', 'records', 'snapshots', 'texts', 'blobs', 'holdings'];

/** Creates the tables unless they are there, and gives the number of the newest change. */
export async function ensureSchema(db: PostgresConnection): Promise<number> {
  if (!(await hasTables(db))) {
    // The lock is taken before the transaction, which then sees all that an earlier holder made.
    const key = lockKey(db.address, 'schema');
    await db.rows('SELECT pg_advisory_lock($1, $2)', ...key);
    if (!(await hasTables(db))) await db.transaction(() => create(db));
    await db.rows('SELECT pg_advisory_unlock($1, $2)', ...key);
  }
  return changeIn(db, await db.rows<StoreRow>(`SELECT * FROM ${db.schema}.greenroom`));
}

/** The change number in the rows of `greenroom`, if this release may use the store. */
export function changeIn({ address: { name } }: PostgresConnection, [row]: readonly StoreRow[]): number {
  if (row && row.version >= 1 && row.version <= VERSION) return Number(row.change);
  if (row && row.version > VERSION)
    throw new GreenroomError('too-new', `The store ${name} is from a newer Greenroom, and was left as it is. Update.`);
  throw new GreenroomError(
    'damaged',
    `The store ${name} does not say its version. Restore it, or name another schema.`,
  );
}

async function hasTables(db: PostgresConnection): Promise<boolean> {
  const query = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'greenroom'";
  return (await db.rows(query, db.address.schema)).length > 0;
}

async function create(db: PostgresConnection): Promise<void> {
  const { schema, address } = db;
  if ((await db.rows("SELECT 1 WHERE getdatabaseencoding() = 'UTF8'")).length === 0)
    throw new GreenroomError(
      'refused',
      `Can't keep history in ${address.name}. Use a database whose encoding is UTF8.`,
    );
  // Even with IF NOT EXISTS, creating takes a right that the owner of a ready schema need not have.
  if ((await db.rows('SELECT 1 FROM pg_namespace WHERE nspname = $1', address.schema)).length === 0)
    await db.rows(`CREATE SCHEMA ${schema}`);
  await db.rows(`
    CREATE TABLE ${schema}.greenroom (version integer NOT NULL, change bigint NOT NULL);
    INSERT INTO ${schema}.greenroom VALUES (${VERSION}, 0);
    CREATE TABLE ${schema}.receipts (writer uuid PRIMARY KEY, write uuid NOT NULL, at timestamptz NOT NULL);
    CREATE TABLE ${schema}.leases (name text PRIMARY KEY, holder uuid NOT NULL);
    CREATE TABLE ${schema}.streams (
      stream text PRIMARY KEY, id bytea NOT NULL, kind text NOT NULL, position integer NOT NULL,
      updated_at float8 NOT NULL, summary bytea NOT NULL, change bigint NOT NULL, turn bigserial
    );
    CREATE INDEX ON ${schema}.streams (change);
    CREATE TABLE ${schema}.deletions (change bigint PRIMARY KEY, id bytea NOT NULL);
    CREATE TABLE ${schema}.records (
      stream text, position integer, type bytea NOT NULL, version float8 NOT NULL, at float8 NOT NULL,
      data bytea NOT NULL, checksum integer NOT NULL, PRIMARY KEY (stream, position)
    );
    CREATE INDEX ON ${schema}.records (stream, type, position);
    CREATE TABLE ${schema}.snapshots (
      stream text, position integer, data bytea NOT NULL, checksum integer NOT NULL, PRIMARY KEY (stream, position)
    );
    CREATE TABLE ${schema}.blobs (hash text PRIMARY KEY, bytes bytea NOT NULL);
    CREATE TABLE ${schema}.holdings (stream text, hash text, PRIMARY KEY (stream, hash));
    CREATE INDEX ON ${schema}.holdings (hash);
    CREATE TABLE ${schema}.texts (
      id bigserial PRIMARY KEY, stream text NOT NULL, position integer NOT NULL, type bytea NOT NULL,
      at float8 NOT NULL, length integer NOT NULL, text bytea NOT NULL, terms text NOT NULL, keys integer[] NOT NULL
    );
    CREATE INDEX ON ${schema}.texts (stream);
    CREATE INDEX ON ${schema}.texts USING gin (keys);`);
}

/** What the column `stream` holds for the stream `id`. */
export function streamKey(id: string): string {
  return hashOf(JSON.stringify(id));
}

/** A CRC-32, as an `integer`, of a row's data and of the fields that say where it belongs. */
export function checksumOf(fields: readonly (string | number)[], data: Buffer): number {
  return crc32(data, crc32(JSON.stringify(fields))) | 0;
}
