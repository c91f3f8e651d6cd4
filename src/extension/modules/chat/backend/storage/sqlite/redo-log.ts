/*
 * The redo log of one database: the commits since the database was last synced. The caller holds the store's lock.
 *
 * 1. A commit's pages are durable in the log before any of them replaces a page of the database.
 * 2. The database is durable before the log is emptied or written over.
 * 3. So copying the log's last version of each page makes the database whole, after a crash at any point. `catchUp`
 *    does that for the commits that this log has not seen, and writes nothing unless one is missing.
 * 4. Every commit gives the database a header of its own. If the log knows none like it, then the file was replaced, or
 *    is ahead of what remains of the log. Such a log is never copied, and the next commit writes over it.
 */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { syncFolder } from '../durable-files';
import { pageSize, PlainFile } from './page-file';
import { commitsAfter, firstId, headerSize, emptyChain, writeRecord, type Batch, type ChainEnd } from './redo-records';

/** A log this long starts again. */
const restartAt = 4 * 1024 * 1024;
/** A large commit gives its room back at once, and spares other processes from reading it. */
const emptyAt = 2 * restartAt;
const sqliteMagic = Buffer.from('SQLite format 3\0');
const pageCountOffset = 28;

/** A commit that is being written. */
interface OpenCommit {
  readonly from: ChainEnd;
  readonly before: Buffer;
  tail: ChainEnd;
}

/** The redo log of the database `file`. SQLite does not know the name, so other programs leave it alone. */
export function redoLogOf(file: string): string {
  return `${file}.redo`;
}

/** One connection's view of a log that other processes write too. The log is open only until `release`. */
export class RedoLog {
  private opened?: PlainFile;
  /** The chain that the database is known to hold, and the header that this left it with. */
  private applied?: { readonly first: Buffer; readonly tail: ChainEnd; readonly header: Buffer };
  private writing?: OpenCommit;

  constructor(
    private readonly path: string,
    private readonly database: PlainFile,
  ) {}

  /** Brings the database up to the last whole commit in the log. */
  catchUp(): void {
    const { applied } = this;
    this.applied = undefined;
    if (!this.size()) return;
    const first = firstId(this.file);
    const known = applied?.first.equals(first) ? applied : undefined;
    const { offsets, headers, tail, hasRemains } = commitsAfter(this.file, known?.tail ?? emptyChain);
    if (hasRemains) this.file.truncate(tail.offset);
    if (known) headers.unshift(known.header);
    if (!this.describesDatabase(headers)) return;
    const missing = [...offsets].filter(([number, offset]) => !this.isCopied(number, offset));
    // Their writer may have died before its sync.
    if (missing.length > 0) this.sync(emptyChain);
    this.copy(missing);
    this.applied = { first, tail, header: this.header() };
  }

  /** Adds pages to the commit being written, and returns where they lie. */
  add(pages: Batch['pages'], endsCommit: boolean): ReadonlyMap<number, number> {
    const writing = (this.writing ??= this.startCommit());
    const { offsets, tail } = writeRecord(this.file, writing.tail, { before: writing.before, pages, endsCommit });
    writing.tail = tail;
    return offsets;
  }

  /** Makes durable the commit that `add` has ended, and then calls `apply` to copy its pages to the database. */
  commit(apply: () => void): void {
    if (!this.writing) return;
    const { from, tail } = this.writing;
    this.makeRoomAfter(tail);
    this.sync(from);
    this.writing = undefined;
    try {
      apply();
      this.applied = { first: this.applied?.first ?? firstId(this.file), tail, header: this.header() };
      if (tail.offset > emptyAt) this.empty();
    } catch {
      // The commit stands, and must not look failed. The next `catchUp` copies it, or says why it cannot.
    }
  }

  /** The page that lies at `offset`. */
  pageAt(offset: number): Buffer {
    return this.file.bytesAt(offset, pageSize);
  }

  /** Leaves the database whole and durable by itself. */
  empty(): void {
    this.catchUp();
    if (!this.opened) return;
    this.syncDatabase();
    this.opened.truncate(0);
  }

  /** Cuts off a commit that was not made, and closes the log. */
  release(): void {
    const { opened, writing } = this;
    this.opened = this.writing = undefined;
    try {
      if (writing) opened?.truncate(writing.from.offset);
    } finally {
      opened?.close();
    }
  }

  private get file(): PlainFile {
    return (this.opened ??= PlainFile.open(this.path));
  }

  /** Undefined if there is no log. Throws if it cannot tell, since a log may hold commits that the database lacks. */
  private size(): number | undefined {
    return fs.statSync(this.path, { throwIfNoEntry: false })?.size;
  }

  private startCommit(): OpenCommit {
    if (!this.applied || this.applied.tail.offset >= restartAt) this.syncDatabase();
    if (this.size() === undefined) this.opened = PlainFile.create(this.path);
    const from = this.applied?.tail ?? emptyChain;
    return { from, before: this.header(), tail: from };
  }

  /**
   * Doubles a log that is full. A sync that has to record a new length waits for the file system's own journal, and so
   * for other programs' writes; one that only writes over does not.
   */
  private makeRoomAfter({ offset }: ChainEnd): void {
    if (offset >= restartAt || offset < this.file.size()) return;
    try {
      this.file.writeZeros(offset, Math.min(2 * offset, restartAt));
    } catch {
      // The commit needs none of this room.
    }
  }

  /** Ends the need for the log's present chain. */
  private syncDatabase(): void {
    try {
      this.database.sync();
    } catch (error) {
      // A system may forget the pages that it failed to write, and then report the next sync as a success.
      if (this.applied) this.copy(commitsAfter(this.file, emptyChain).offsets);
      throw error;
    }
    this.applied = undefined;
  }

  /** A log that is written from its start may be a new file, whose name has to be durable too. */
  private sync(from: ChainEnd): void {
    this.file.sync();
    if (from === emptyChain) syncFolder(dirname(this.path));
  }

  private isCopied(number: number, offset: number): boolean {
    const page = Buffer.allocUnsafe(pageSize);
    return this.database.read(page, number * pageSize) && page.equals(this.pageAt(offset));
  }

  private copy(offsets: Iterable<readonly [number, number]>): void {
    for (const [number, offset] of offsets) this.database.write(this.pageAt(offset), number * pageSize);
  }

  private header(): Buffer {
    return this.database.bytesAt(0, headerSize);
  }

  /** A power cut can tear the header itself. Then the file's size is all that tells it from some other file. */
  private describesDatabase(headers: readonly Buffer[]): boolean {
    const header = this.header();
    if (header.subarray(0, sqliteMagic.length).equals(sqliteMagic)) return headers.some((each) => each.equals(header));
    const size = this.database.size();
    return headers.some((each) => each.readUInt32BE(pageCountOffset) * pageSize <= size);
  }
}
