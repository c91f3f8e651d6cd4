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
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { syncFolder } from '../../system/files';
import { pageSize, PlainFile } from './page-file';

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

/*
 * The format of the redo log: a chain of records from the start of the file. A record is a head of one page and then
 * the pages that it lists, so a torn write cannot touch the record before it.
 *
 *   offset  bytes
 *        0     32  id: the SHA-256 of the rest of the record
 *       32     32  the id of the record before, or random bytes in the first
 *       64      4  the format's version
 *       68      4  1 if the record ends a commit, else 0
 *       72    100  the database's header before that commit
 *      172      4  the number of pages
 *      176      …  the number of each page, counted from 0
 *
 * Numbers are big-endian and have 32 bits. Whatever follows the chain is left over, or torn, and means nothing.
 * So does a record of another version: a release that writes one must first raise the store's version, durably.
 */

/** The length of a SQLite file's header, which every commit changes. */
const headerSize = 100;
/** The most pages that one record holds. */
export const pagesPerRecord = 256;

const recordVersion = 1;
const idSize = 32;
const fieldOffset = { previous: 32, version: 64, endsCommit: 68, before: 72, count: 172, numbers: 176 };

/** The end of a chain: where its next record goes, and the id that this must name. An empty chain has no id. */
interface ChainEnd {
  readonly offset: number;
  readonly id?: Buffer;
}

/** The tail of an empty log. */
const emptyChain: ChainEnd = { offset: 0 };

/** Some or all of the pages of one commit, by number. */
interface Batch {
  readonly before: Buffer;
  readonly pages: ReadonlyMap<number, Buffer>;
  readonly endsCommit: boolean;
}

/** Pages in the log: where each lies, by its number, and the tail after them. */
interface LoggedPages {
  readonly offsets: ReadonlyMap<number, number>;
  readonly tail: ChainEnd;
}

/** Writes a record at `tail`, without a sync. */
function writeRecord(log: PlainFile, tail: ChainEnd, batch: Batch): LoggedPages {
  const numbers = [...batch.pages.keys()];
  const head = Buffer.alloc(pageSize);
  head.set(tail.id ?? randomBytes(idSize), fieldOffset.previous);
  head.writeUInt32BE(recordVersion, fieldOffset.version);
  head.writeUInt32BE(Number(batch.endsCommit), fieldOffset.endsCommit);
  head.set(batch.before, fieldOffset.before);
  head.writeUInt32BE(numbers.length, fieldOffset.count);
  numbers.forEach((number, index) => head.writeUInt32BE(number, fieldOffset.numbers + 4 * index));
  const bytes = Buffer.concat([head, ...batch.pages.values()]);
  const id = idOf(bytes);
  bytes.set(id);
  log.write(bytes, tail.offset);
  return { offsets: offsetsOf(numbers, tail), tail: { offset: tail.offset + bytes.length, id } };
}

/** The whole commits in a part of the log, with the last version of each page. */
interface Commits extends LoggedPages {
  /** The database's header before each commit, and after the last. */
  readonly headers: Buffer[];
  /** Whether part of another commit follows. */
  readonly hasRemains: boolean;
}

/** The commits that follow `tail`. */
function commitsAfter(log: PlainFile, tail: ChainEnd): Commits {
  const commits = { offsets: new Map<number, number>(), headers: [] as Buffer[], tail };
  const unfinished = new Map<number, number>();
  for (let record = recordAt(log, tail); record; record = recordAt(log, record.tail)) {
    for (const [number, offset] of record.offsets) unfinished.set(number, offset);
    if (!record.endsCommit) continue;
    for (const [number, offset] of unfinished) commits.offsets.set(number, offset);
    unfinished.clear();
    commits.headers.push(record.before);
    commits.tail = record.tail;
  }
  const firstPage = commits.offsets.get(0);
  if (firstPage !== undefined) commits.headers.push(log.bytesAt(firstPage, headerSize));
  return { ...commits, hasRemains: unfinished.size > 0 };
}

/** What tells one chain from the next that is written over it. */
function firstId(log: PlainFile): Buffer {
  return log.bytesAt(0, idSize);
}

function recordAt(log: PlainFile, tail: ChainEnd): (LoggedPages & Omit<Batch, 'pages'>) | undefined {
  const head = log.bytesAt(tail.offset, fieldOffset.numbers);
  const count = head.readUInt32BE(fieldOffset.count);
  if (head.readUInt32BE(fieldOffset.version) !== recordVersion || count > pagesPerRecord) return undefined;
  if (tail.id && !tail.id.equals(head.subarray(fieldOffset.previous, fieldOffset.previous + idSize))) return undefined;
  const bytes = log.bytesAt(tail.offset, (1 + count) * pageSize);
  const id = idOf(bytes);
  if (!id.equals(bytes.subarray(0, idSize))) return undefined;
  const numbers = Array.from({ length: count }, (_, index) => bytes.readUInt32BE(fieldOffset.numbers + 4 * index));
  return {
    before: head.subarray(fieldOffset.before, fieldOffset.before + headerSize),
    endsCommit: head.readUInt32BE(fieldOffset.endsCommit) === 1,
    offsets: offsetsOf(numbers, tail),
    tail: { offset: tail.offset + bytes.length, id },
  };
}

function offsetsOf(numbers: readonly number[], { offset }: ChainEnd): Map<number, number> {
  return new Map(numbers.map((number, index) => [number, offset + (1 + index) * pageSize]));
}

function idOf(record: Buffer): Buffer {
  return createHash('sha256').update(record.subarray(idSize)).digest();
}
