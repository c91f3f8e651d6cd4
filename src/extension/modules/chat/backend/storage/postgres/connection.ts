import { Socket } from 'node:net';
import type { Client, QueryResultRow } from 'pg';
import { GreenroomError, messageOf } from '../../model/errors';
import type { Address } from './address';
import { ConnectionLost, translated } from './postgres-errors';

/** What a connection tells its owner. */
export interface ConnectionEvents {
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
      // The work does not wait for this, so if it fails the work must not go on outside a transaction.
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
  async slowly(statement: string, timeoutMs: number): Promise<void> {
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
    const failure = this.lostBecause ?? translated(this.address, error);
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

/** A client that stalls is cut off before those who wait for it give up, and they are told before they give up. */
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
