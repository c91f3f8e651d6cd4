import type { Database, SqlValue, Statement } from 'sql.js';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { explainFileError, storeDamaged } from '../store-errors';
import { LoggedFile } from './logged-file';
import type { PageFile } from './page-file';
import { addressOf, type DatabaseFile, type PageIo } from './page-io';

/** The values of one row, in the order of its columns. */
export type Row = readonly SqlValue[];

/** SQLite's codes for running out of memory or room. With fixed statements, any other means that the file is wrong. */
const exhausted = new Set([7, 13, 18]);

/** An open SQLite database. The caller holds the store's lock during every call. */
export class SqliteConnection {
  private readonly source: DatabaseFile;
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();
  private hasClosed = false;

  constructor(
    private readonly io: PageIo,
    readonly file: string,
    pages: PageFile = new LoggedFile(file),
  ) {
    this.source = { path: file, pages, writeLocks: 0 };
    try {
      // On closing, sql.js removes a file of its own in memory, which exists only if it was given contents.
      this.database = io.using(this.source, () => new io.engine.sql.Database(new Uint8Array()));
    } catch (error) {
      throw explainFileError(file, this.source.failure ?? error);
    }
  }

  /** Whether this connection has ever begun to write. It needs no lock. */
  get hasWritten(): boolean {
    return this.source.writeLocks > 0;
  }

  get isOpen(): boolean {
    return !this.hasClosed;
  }

  /** Runs statements that take no values. */
  script(sql: string): void {
    this.call(() => this.database.run(sql));
  }

  /** Runs one statement and returns its rows. */
  run(sql: string, ...values: Row): Row[] {
    return [...this.each(sql, ...values)];
  }

  /** The first value of the first row, or 0 if there is none. */
  number(sql: string, ...values: Row): number {
    return Number(this.run(sql, ...values)[0]?.[0] ?? 0);
  }

  /** Runs one statement, holding one row in memory at a time. */
  *each(sql: string, ...values: Row): Generator<Row> {
    const statement = this.statements.get(sql) ?? this.call(() => this.database.prepare(sql));
    this.statements.set(sql, statement);
    try {
      this.call(() => statement.bind([...values]));
      while (this.call(() => statement.step())) yield statement.get();
    } finally {
      this.call(() => statement.reset());
    }
  }

  /**
   * Commits all that `work` did, or if it throws, none of it. SQLite leaves ROLLBACK undefined without a journal, so a
   * transaction that fails after it has begun to write closes the connection, and its pages never reach the file.
   */
  transaction<T>(work: () => T): T {
    const { writeLocks } = this.source;
    this.run('BEGIN');
    try {
      const value = work();
      this.run('COMMIT');
      return value;
    } catch (error) {
      if (this.source.writeLocks === writeLocks) this.endReading();
      else this.close();
      throw error;
    }
  }

  /** Leaves the database's file whole and durable by itself, with no old pages beside it. */
  settle(): void {
    this.source.pages.settle?.();
  }

  close(): void {
    if (this.hasClosed) return;
    this.hasClosed = true;
    this.io.using(this.source, () => this.database.close());
  }

  private endReading(): void {
    try {
      this.run('COMMIT');
    } catch {
      this.close();
    }
  }

  private call<T>(call: () => T): T {
    try {
      return this.io.using(this.source, call);
    } catch (error) {
      if (this.source.failure) throw explainFileError(this.file, this.source.failure);
      const code = this.io.engine.sql._sqlite3_extended_errcode(addressOf(this.database)) & 0xff;
      if (!exhausted.has(code)) throw storeDamaged(this.file, messageOf(error));
      throw new GreenroomError('io', `Can't use the store ${this.file}: ${messageOf(error)}. Save less at a time.`);
    }
  }
}
