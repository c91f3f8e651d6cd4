/*
 * A database whose commits are atomic and durable at the cost of one sync. SQLite's rollback journal costs four, and
 * its own write-ahead log would leave the newest history out of the database's file.
 *
 * 1. What SQLite writes is held aside until it commits: in memory, and when there is much of it, in the redo log.
 *    So SQLite needs no journal. A transaction that does not commit leaves nothing, since those pages are forgotten.
 * 2. A commit is synced in the log, and then copied to the database, where every process and program can read it.
 * 3. The database first grows to its new size, so a full disk fails a commit before it is made, and leaves the store
 *    readable. It grows by zeros: a repair would salvage rows that a crash left there.
 * 4. A commit raises the header's change counter by a random step. Two copies of a store that have gone separate ways
 *    then differ in their headers, so neither is taken for the other, by the redo log or by SQLite's cache.
 */
import { randomInt } from 'node:crypto';
import { pageSize, PlainFile, type PageFile } from './page-file';
import { pagesPerRecord, RedoLog, redoLogOf } from './redo-log';

/** SQLite keeps its change counter in two places. */
const counterOffsets = [24, 92] as const;
/** The counter cannot come round to an earlier value in fewer than 256 commits. */
const longestStep = 2 ** 24;

/** A database's file, written through its redo log. The caller holds the store's lock, except to close it. */
export class LoggedFile implements PageFile {
  private readonly database: PlainFile;
  private readonly log: RedoLog;
  /** The transaction's newest pages, by number. */
  private readonly held = new Map<number, Buffer>();
  /** Where its earlier pages lie in the log. */
  private readonly spilled = new Map<number, number>();
  /** The size to cut the database back to, if the commit that has extended it fails. */
  private sizeBefore?: number;

  constructor(file: string) {
    this.database = PlainFile.open(file);
    this.log = new RedoLog(redoLogOf(file), this.database);
  }

  begin(): void {
    this.thenEnd(() => this.log.catchUp());
  }

  read(bytes: Uint8Array, offset: number): boolean {
    const page = this.written(Math.floor(offset / pageSize));
    if (!page) return this.database.read(bytes, offset);
    page.copy(bytes, 0, offset % pageSize);
    return true;
  }

  write(bytes: Uint8Array, offset: number): void {
    if (bytes.length !== pageSize) throw new Error(`its pages do not have ${pageSize} bytes`);
    if (this.held.size === pagesPerRecord) {
      for (const [number, at] of this.log.add(this.held, false)) this.spilled.set(number, at);
      this.held.clear();
    }
    if (offset === 0) raiseCounter(bytes);
    this.held.set(offset / pageSize, Buffer.from(bytes));
  }

  size(): number {
    return this.numbers().reduce((size, number) => Math.max(size, (number + 1) * pageSize), this.database.size());
  }

  sync(): void {
    this.grow();
    this.log.add(this.held, true);
    this.log.commit(() => this.copy());
    this.sizeBefore = undefined;
    this.end();
  }

  /** SQLite calls this after the commit that left the end of the file unused. */
  truncate(size: number): void {
    if (this.held.size > 0) throw new Error('SQLite shortened the file in the middle of a transaction');
    this.settle();
    this.database.truncate(size);
  }

  end(): void {
    const { sizeBefore } = this;
    this.sizeBefore = undefined;
    this.held.clear();
    this.spilled.clear();
    this.log.release();
    if (sizeBefore !== undefined) this.database.truncate(sizeBefore);
  }

  /** Syncs the database and empties the log, which erases the old pages in it. */
  settle(): void {
    this.thenEnd(() => this.log.empty());
  }

  close(): void {
    this.database.close();
  }

  private thenEnd(work: () => void): void {
    try {
      work();
    } finally {
      this.end();
    }
  }

  private numbers(): number[] {
    return [...new Set([...this.spilled.keys(), ...this.held.keys()])];
  }

  private written(number: number): Buffer | undefined {
    const at = this.spilled.get(number);
    return this.held.get(number) ?? (at === undefined ? undefined : this.log.pageAt(at));
  }

  private grow(): void {
    this.sizeBefore = this.database.size();
    this.database.writeZeros(this.sizeBefore, this.size());
  }

  private copy(): void {
    for (const number of this.numbers()) {
      const page = this.written(number);
      if (page) this.database.write(page, number * pageSize);
    }
  }
}

/** Changes SQLite's own copy of the page, so that SQLite knows the new value and keeps its cache. */
function raiseCounter(firstPage: Uint8Array): void {
  const header = new DataView(firstPage.buffer, firstPage.byteOffset);
  const counter = header.getUint32(counterOffsets[0]) + randomInt(longestStep);
  for (const offset of counterOffsets) header.setUint32(offset, counter >>> 0);
}
