import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';

/** Where a store is, and how long to wait for it. */
export interface Address {
  /** What `pg` connects to. It alone may hold a password. */
  readonly url: string;
  /** What messages call the store. */
  readonly name: string;
  readonly schema: string;
  /** How long the server may be silent, and how long a call tries to reach it again. */
  readonly timeoutMs: number;
}

/** The two numbers that name an advisory lock. */
export type LockKey = readonly [number, number];

/** PostgreSQL would cut a longer name short, and two projects could then share a schema. */
const NAME_BYTES = 63;
/** Loopback, or the folder of a Unix socket. */
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[?::1\]?|(\/|%2f).*)$/i;
const TIMEOUT_SECONDS = { usual: 20, least: 1, most: 3600 };

/** Reads `postgres://USER@HOST/DATABASE?schema=NAME&timeout=SECONDS`. Other parameters are left to `pg`. */
export function parseAddress(text: string, env = process.env): Address {
  // The text is never repeated, since it may hold a password.
  const invalid = (advice: string): Error =>
    new GreenroomError('invalid', `That is no address of a PostgreSQL store. ${advice}`);
  const url = /^postgres(ql)?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hash !== '' || url.pathname.includes('@'))
    throw invalid('Give postgres://USER@HOST/DATABASE, and percent-encode any sign in its parts.');
  const schema = url.searchParams.get('schema') ?? 'greenroom';
  if (schema === '' || Buffer.byteLength(schema) > NAME_BYTES || /\p{Cc}/u.test(schema))
    throw invalid(`Give its schema a name of 1 to ${NAME_BYTES} bytes, without control characters.`);
  const { usual, least, most } = TIMEOUT_SECONDS;
  const seconds = Number(url.searchParams.get('timeout') ?? usual);
  if (!(seconds >= least && seconds <= most)) throw invalid(`Give its timeout as ${least} to ${most} seconds.`);
  const host = url.searchParams.get('host') ?? url.host;
  return {
    url: encrypted(text, url, env),
    name: `postgres://${host}${url.pathname} (schema ${schema})`,
    schema,
    timeoutMs: seconds * 1000,
  };
}

/** `pg` would send the history over the network in the clear, unless it is told otherwise. */
function encrypted(text: string, { hostname, search, searchParams }: URL, env: NodeJS.ProcessEnv): string {
  const isChosen = Boolean(env.PGSSLMODE) || searchParams.has('sslmode') || searchParams.has('ssl');
  const host = [searchParams.get('host'), hostname, env.PGHOST].find(Boolean) ?? 'localhost';
  if (isChosen || THIS_MACHINE.test(host)) return text;
  return `${text.replace(/\?$/, '')}${search === '' ? '?' : '&'}sslmode=verify-full`;
}

/** The advisory lock of this name. Such locks span a database, so the name of the schema is part of it. */
export function lockKey({ schema }: Address, ...name: string[]): LockKey {
  const hash = Buffer.from(hashOf(JSON.stringify(['greenroom', schema, ...name])), 'hex');
  // Without a sign, they read the same in `pg_locks`.
  return [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
}
