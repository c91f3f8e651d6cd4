/* A store's address, one connection to it, and what its errors mean. */
import { Socket } from 'node:net';
import type { Client, QueryResultRow } from 'pg';
import { GreenroomError, messageOf, systemCode } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';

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
    url: withTlsByDefault(text, url, env),
    name: `postgres://${host}${url.pathname} (schema ${schema})`,
    schema,
    timeoutMs: seconds * 1000,
  };
}

/** `pg` would send the history over the network in the clear, unless it is told otherwise. */
function withTlsByDefault(text: string, { hostname, search, searchParams }: URL, env: NodeJS.ProcessEnv): string {
  const isChosen = Boolean(env.PGSSLMODE) || searchParams.has('sslmode') || searchParams.has('ssl');
  const host = [searchParams.get('host'), hostname, env.PGHOST].find(Boolean) ?? 'localhost';
  if (isChosen || THIS_MACHINE.test(host)) return text;
  return `${text.replace(/\?$/, '')}${search === '' ? '?' : '&'}sslmode=verify-full`;
}

/** The advisory lock of this name. Such locks span a database, so the name of the schema is part of it. */
export function lockKey({ schema }: Address, ...name: string[]): LockKey {
  const hash = Buffer.from(hashOf(JSON.stringify(['greenroom', schema, ...name])), 'hex');
  // `pg_locks` shows the numbers unsigned, so both are kept positive.
  return [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
}

/** What a connection tells its owner. */
interface ConnectionEvents {
  notified(payload: string): void;
  lost(): void;
}

/** One connection, from its start until it is lost. Statements that are sent together share a round trip. */
export class PostgresConnection {
  /** The quoted name of the store's schema, which is all that is ever spliced into a statement. */
  readonly schema: string;
  private lostBecause?: ConnectionLost;
  private unanswered = 0;

  private constructor(
    private readonly client: Client,
    readonly address: Address,
    private readonly events: ConnectionEvents,
  ) {
    this.schema = client.escapeIdentifier(address.schema);
    client.on('error', (error) => this.lose(error.message));
    client.on('notification', ({ payload = '' }) => events.notified(payload));
  }

  static async open(address: Address, events: ConnectionEvents): Promise<PostgresConnection> {
    const connection = new PostgresConnection(await clientFor(address), address, events);
    try {
      await connection.start();
      return connection;
    } catch (error) {
      connection.lose(messageOf(error));
      throw error;
    }
  }

  get isLive(): boolean {
    return this.lostBecause === undefined;
  }

  /** Runs one statement with its `values` bound; or, without values, several. */
  async rows<Row extends QueryResultRow>(statement: string, ...values: unknown[]): Promise<Row[]> {
    if (this.lostBecause) throw this.lostBecause;
    this.unanswered++;
    try {
      return (await this.client.query<Row>(statement, values)).rows;
    } catch (error) {
      throw this.failure(error);
    } finally {
      this.unanswered--;
    }
  }

  /** Does `work` in a transaction, in which each statement sees all that was committed before it. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      // `work` does not wait for BEGIN. If that fails, ending the connection keeps `work` from running without it.
      this.rows('BEGIN ISOLATION LEVEL READ COMMITTED').catch((error: unknown) => this.lose(messageOf(error)));
      const result = await work();
      await this.rows('COMMIT');
      return result;
    } catch (error) {
      // The end of a connection rolls back too.
      await this.rows('ROLLBACK').catch((failure: unknown) => this.lose(messageOf(failure)));
      throw error;
    }
  }

  /** Runs a statement that the server may work on in silence for up to `timeoutMs`. */
  async runLong(statement: string, timeoutMs: number): Promise<void> {
    this.socket.setTimeout(timeoutMs);
    await this.rows(statement).finally(() => this.socket.setTimeout(this.address.timeoutMs));
  }

  /** Frees this connection's locks before it resolves, if the server still answers. */
  async close(): Promise<void> {
    if (!this.isLive) return;
    this.unanswered++;
    await this.client.end();
    this.lose('it was closed');
  }

  /** Gives the connection up, which has the server roll back its transaction and free its locks. */
  lose(why: string): void {
    if (this.lostBecause) return;
    this.lostBecause = new ConnectionLost(why.replace(/\.$/, ''));
    this.socket.destroy();
    this.events.lost();
  }

  private get socket(): Socket {
    const { stream } = this.client.connection;
    if (stream instanceof Socket) return stream;
    throw new Error('The connection has no socket.');
  }

  private async start(): Promise<void> {
    const { timeoutMs } = this.address;
    await this.client.connect().catch((error: unknown) => {
      throw this.failure(error);
    });
    this.socket.setTimeout(timeoutMs).on('timeout', () => {
      if (this.unanswered > 0) this.lose(`it was silent for ${timeoutMs / 1000} s`);
    });
    const settings = Object.entries(settingsFor(timeoutMs));
    await Promise.all([
      ...settings.map(([name, value]) => this.rows('SELECT set_config($1, $2, false)', name, Math.ceil(value))),
      this.rows(
        "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'",
      ),
    ]);
  }

  private failure(error: unknown): Error {
    const failure = this.lostBecause ?? explainError(this.address, error);
    if (failure instanceof ConnectionLost) this.lose(failure.message);
    return failure;
  }
}

async function clientFor({ url, name, timeoutMs }: Address): Promise<Client> {
  const { Client } = (await import('pg')).default;
  try {
    return new Client({
      connectionString: url,
      connectionTimeoutMillis: timeoutMs,
      fallback_application_name: 'greenroom',
      keepAlive: true,
      pipeline: true,
    });
  } catch (error) {
    throw new GreenroomError('invalid', `Can't use the store ${name}: ${messageOf(error)}. Correct its address.`);
  }
}

/** The server ends a stalled transaction before its waiters' locks time out, and those before their sockets do. */
function settingsFor(timeoutMs: number): Record<string, number> {
  return {
    idle_in_transaction_session_timeout: timeoutMs / 2,
    lock_timeout: (timeoutMs * 3) / 4,
    // The server drops a machine that has vanished, and so frees its leases, after about the timeout.
    tcp_keepalives_idle: timeoutMs / 4000,
    tcp_keepalives_interval: timeoutMs / 4000,
    tcp_keepalives_count: 3,
    tcp_user_timeout: timeoutMs,
    // Times come back as the very numbers that their checksums cover.
    extra_float_digits: 3,
  };
}

/** The server could not be reached, or the connection ended. Trying again may help. */
export class ConnectionLost extends Error {
  override readonly name = 'ConnectionLost';
}

/** What to do about an SQLSTATE, or about a class of them. */
const advice = new Map([
  ['28', 'Check the user, and the password in PGPASSWORD or ~/.pgpass.'],
  ['3D000', 'Create the database, or correct its name.'],
  ['25006', 'Connect to the primary server, as a user who may write.'],
  ['42501', "Ask the database's owner for that right."],
  ['53100', 'Earlier work is safe. Free some space on the server, and try again.'],
]);
const LOCK_TIMEOUT = '55P03';
/** A broken connection, a server that is stopping or starting, too many connections, or a stalled transaction. */
const TRANSIENT = /^(08|57P0|53300|25P03)/;

/** What an error from `pg` means: a `ConnectionLost`, or else a failure to tell the user of. */
function explainError({ name }: Address, error: unknown): Error {
  const said = (messageOf(error) || (systemCode(error) ?? 'no answer')).replace(/\.$/, '');
  // `pg` itself complains of a missing password, so there is no SQLSTATE.
  const [why, state] = said.includes('client password must be')
    ? ['it asks for a password, and none was found', '28']
    : [said, sqlStateOf(error)];
  if (state === undefined || TRANSIENT.test(state)) return new ConnectionLost(why);
  if (state === LOCK_TIMEOUT)
    return new GreenroomError('busy', `Another client is holding up the store ${name}. Try again when it is done.`);
  const next = advice.get(state) ?? advice.get(state.slice(0, 2)) ?? "See the server's log, and try again.";
  return new GreenroomError('io', `Can't use the store ${name}: ${why}. ${next}`);
}

/** The error for a server that stayed out of reach. */
export function unreachable({ name }: Address, { message }: ConnectionLost): GreenroomError {
  const next = /does not support SSL|certificate/.test(message)
    ? 'Give the server a certificate, and name its authority with sslrootcert=FILE in the address. On a network that you trust, add sslmode=disable instead.'
    : 'What was saved is safe. Check the address, the network and that the server runs, then try again.';
  return new GreenroomError('io', `Can't reach the store ${name}: ${message}. ${next}`);
}

/** Says that `what` is wrong with a store's data. */
export function damaged({ name }: Address, what: string): GreenroomError {
  const next = 'Restore the database from a backup, or delete that session.';
  return new GreenroomError('damaged', `The store ${name} is damaged: ${what}. ${next}`);
}

function sqlStateOf(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error ? systemCode(error) : undefined;
}
