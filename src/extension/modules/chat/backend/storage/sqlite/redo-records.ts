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
import { createHash, randomBytes } from 'node:crypto';
import { pageSize, type PlainFile } from './page-file';

/** The length of a SQLite file's header, which every commit changes. */
export const headerSize = 100;
/** The most pages that one record holds. */
export const pagesPerRecord = 256;

const recordVersion = 1;
const idSize = 32;
const fieldOffset = { previous: 32, version: 64, endsCommit: 68, before: 72, count: 172, numbers: 176 };

/** The end of a chain: where its next record goes, and the id that this must name. An empty chain has no id. */
export interface ChainEnd {
  readonly offset: number;
  readonly id?: Buffer;
}

/** The tail of an empty log. */
export const emptyChain: ChainEnd = { offset: 0 };

/** Some or all of the pages of one commit, by number. */
export interface Batch {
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
export function writeRecord(log: PlainFile, tail: ChainEnd, batch: Batch): LoggedPages {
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

/** The whole commits in a stretch of the log, with the last version of each page. */
interface Commits extends LoggedPages {
  /** The database's header before each commit, and after the last. */
  readonly headers: Buffer[];
  /** Whether part of another commit follows. */
  readonly hasRemains: boolean;
}

/** The commits that follow `tail`. */
export function commitsAfter(log: PlainFile, tail: ChainEnd): Commits {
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
export function firstId(log: PlainFile): Buffer {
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
