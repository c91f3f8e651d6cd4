/* Reading a store's files: its logs, their snapshots and the blobs. The caller holds the lock. */
import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { parseJson, type GreenroomError } from '../../../../../../shared/errors';
import { baseOf, chainOf, loadBlob, type BlobLookup } from '../blob-deltas';
import type { SearchText } from '../search/ranking';
import { readAt } from '../spool';
import type { RecordRange, Snapshot, StoredRecord, StreamHead, StreamKind, SummaryFilter } from '../state-store';
import { missingBlob } from '../store-errors';
import { inRange, isListed, spareSnapshots } from '../store-rules';
import { lineOf, NEWLINE, readLine, readLogLine, type Commit } from './lines';
import { blobPath, layout, logPath, patterns, snapshotPath, snapshotsPath, type StoreFolder } from './store-folder';

/** The indexes of the logs that this process has read. */
export class LogIndexes {
  private readonly indexes = new Map<string, LogIndex>();

  constructor(private readonly folder: StoreFolder) {}

  /** A stream's log as it is now. */
  of(id: string): Promise<LogIndex> {
    return this.at(logPath(id));
  }

  /** Every log as it is now. */
  async all(): Promise<LogIndex[]> {
    const paths = new Set(this.folder.list(layout.logs, patterns.log));
    for (const path of this.indexes.keys()) if (!paths.has(path)) this.indexes.delete(path);
    const logs: LogIndex[] = [];
    for (const path of paths) logs.push(await this.at(path));
    return logs;
  }

  /** Whether a log that was read holds a blob. Whoever has a hash from a record has read the log that holds it. */
  async areKnownToHold(hash: string): Promise<boolean> {
    for (const { path, blobs } of this.indexes.values()) {
      if (blobs.has(hash) && (await this.at(path)).blobs.has(hash)) return true;
    }
    return false;
  }

  /** Every searchable text, in the order that they were stored. */
  async texts(): Promise<SearchText[]> {
    const all = (await this.all()).flatMap(({ texts }) => texts);
    return all.sort((a, b) => a.change - b.change).map(({ text }) => text);
  }

  private async at(path: string): Promise<LogIndex> {
    const index = this.indexes.get(path) ?? new LogIndex(this.folder, path);
    await index.catchUp();
    if (index.tail.commit) this.indexes.set(path, index);
    else this.indexes.delete(path);
    return index;
  }
}

/** Where a record's line is. */
interface RecordLocation {
  readonly position: number;
  readonly type: string;
  readonly offset: number;
  readonly length: number;
}

const CHUNK_BYTES = 1024 * 1024;
/** Stands for the type of a record whose line is unreadable. No record can have it. */
const UNKNOWN_TYPE = '\uFEFF';

/** What one log holds, as of the last `catchUp`. Each part of the log is scanned once, unless it has damage. */
export class LogIndex {
  tail: LogTail = { end: 0, size: 0, isAltered: false };
  blobs = new Set<string>();
  /** Oldest first. Most of their files have been thinned out. */
  snapshots: { readonly position: number; readonly change: number }[] = [];
  texts: { readonly change: number; readonly text: SearchText }[] = [];
  private places: RecordLocation[] = [];
  private uncommittedTexts: Omit<SearchText, 'stream'>[] = [];
  private isWhole = true;

  constructor(
    private readonly folder: StoreFolder,
    readonly path: string,
  ) {}

  /** Whether a line is unreadable, so that the log may hold more blobs than `blobs` has. */
  get hasDamage(): boolean {
    return !this.isWhole || this.tail.isAltered;
  }

  /** Takes in what has been committed since the last call, or starts again if this is no longer the same log. */
  async catchUp(): Promise<void> {
    const tail = readTail(this.folder, this.path);
    const known = tail.end === this.tail.end ? tail : readTail(this.folder, this.path, this.tail.end);
    const goesOn = this.isWhole && known.end === this.tail.end && known.commit?.change === this.tail.commit?.change;
    if (!goesOn) this.forget();
    try {
      await this.scan(goesOn ? known.end : 0, tail);
    } catch (error) {
      this.isWhole = false;
      throw error;
    }
    this.tail = tail;
  }

  /** The records in `range`, each one verified. */
  read(range: RecordRange = {}): StoredRecord[] {
    checkTail(this.folder, this.path, this.tail);
    const places = inRange(this.places, { ...range, types: range.types && [...range.types, UNKNOWN_TYPE] });
    return this.folder.reading(this.path, (file) => places.map((place) => this.recordAt(file, place))) ?? [];
  }

  private recordAt(descriptor: number, { position, offset, length }: RecordLocation): StoredRecord {
    const found = readLogLine(readAt(descriptor, offset, length));
    if (found.is !== 'record' || found.line.fields.position !== position) {
      this.isWhole = false;
      throw damagedLog(this.folder, this.path, `the line of record ${position}`);
    }
    const { type, version, at } = found.line.fields;
    return { position, type, version, at, data: found.line.data };
  }

  private forget(): void {
    this.blobs = new Set();
    [this.snapshots, this.texts, this.places, this.uncommittedTexts] = [[], [], [], []];
    this.isWhole = true;
  }

  private async scan(from: number, { end }: LogTail): Promise<void> {
    for (let offset = from, wanted = CHUNK_BYTES; offset < end;) {
      const length = Math.min(wanted, end - offset);
      const chunk = this.folder.reading(this.path, (file) => readAt(file, offset, length)) ?? Buffer.alloc(0);
      let start = 0;
      for (let stop; (stop = chunk.indexOf(NEWLINE, start) + 1) > 0; start = stop) {
        this.add(chunk.subarray(start, stop), offset + start);
      }
      if (start === 0 && length < wanted) throw damagedLog(this.folder, this.path, 'the last line');
      wanted = start === 0 ? wanted * 2 : CHUNK_BYTES;
      offset += start;
      await nextTurn();
    }
  }

  private add(bytes: Buffer, offset: number): void {
    const found = readLogLine(bytes);
    if (found.is === 'commit') this.addCommit(found.commit);
    else if (found.is === 'record' && found.line.fields.position > this.places.length) {
      this.addRecord(found.line.fields, offset, bytes.length);
    } else this.isWhole = false;
  }

  private addRecord({ position, type, at, text }: Omit<StoredRecord, 'data'>, offset: number, length: number): void {
    this.markMissingThrough(position - 1);
    this.places.push({ position, type, offset, length });
    if (text) this.uncommittedTexts.push({ position, type, at, text: Buffer.from(text).toString() });
  }

  private addCommit({ change, head: { id, position }, blobs, hasSnapshot }: Commit): void {
    this.markMissingThrough(position);
    for (const hash of blobs) this.blobs.add(hash);
    if (hasSnapshot) this.snapshots.push({ position, change });
    for (const text of this.uncommittedTexts.splice(0)) this.texts.push({ change, text: { ...text, stream: id } });
  }

  private markMissingThrough(position: number): void {
    while (this.places.length < position) {
      this.places.push({ position: this.places.length + 1, type: UNKNOWN_TYPE, offset: 0, length: 0 });
      this.isWhole = false;
    }
  }
}

/** How a log ends. */
export interface LogTail {
  /** The last commit that is intact. */
  readonly commit?: Commit;
  /** The offset after that commit. */
  readonly end: number;
  readonly size: number;
  /** A line after `end` is JSON and yet fails its checksum. No crash does that, so it must not be cut off as torn. */
  readonly isAltered: boolean;
}

const FIRST_READ_BYTES = 2048;

/**
 * The tail of a log, or of its first `within` bytes. It is read from the end, so a stream's head costs the same however
 * long the stream is. A log that does not exist is empty.
 */
export function readTail(folder: StoreFolder, path: string, within = Infinity): LogTail {
  const tail = folder.reading(path, (descriptor): LogTail => {
    const size = Math.min(fs.fstatSync(descriptor).size, within);
    let isAltered = false;
    for (const { bytes, end } of linesBackwards(descriptor, size)) {
      const line = readLogLine(bytes);
      if (line.is === 'commit' && logPath(line.commit.head.id) === path) {
        return { commit: line.commit, end, size, isAltered };
      }
      isAltered ||= line.is !== 'record' && bytes.at(-1) === NEWLINE && isObject(bytes);
    }
    return { end: 0, size, isAltered };
  });
  return tail ?? { end: 0, size: 0, isAltered: false };
}

/** The heads of one kind, most recently updated first. */
export function listHeads(folder: StoreFolder, kind: StreamKind, filter?: SummaryFilter): StreamHead[] {
  return folder
    .list(layout.logs, patterns.log)
    .flatMap((path) => readTail(folder, path).commit ?? [])
    .filter(({ head }) => isListed(head, kind, filter))
    .sort((a, b) => b.head.updatedAt - a.head.updatedAt || b.change - a.change)
    .map(({ head }) => head);
}

/** Says that a line of a log fails its checksum. */
function damagedLog(folder: StoreFolder, path: string, what: string): GreenroomError {
  const advice = 'Restore that file from a backup. Or, to keep what came before, delete that line and all after it.';
  return folder.damaged(path, `${what} fails its checksum`, advice);
}

/** Throws if a log's newest lines were altered, since its head is then not the one that was saved. */
export function checkTail(folder: StoreFolder, path: string, { commit, isAltered }: LogTail): void {
  if (isAltered) throw damagedLog(folder, path, commit ? `a line after commit ${commit.change}` : 'every commit');
}

function isObject(bytes: Buffer): boolean {
  return typeof parseJson(bytes.toString()) === 'object';
}

function* linesBackwards(descriptor: number, size: number): Generator<{ bytes: Buffer; end: number }> {
  for (let end = size, wanted = FIRST_READ_BYTES; end > 0; wanted *= 2) {
    const start = Math.max(end - wanted, 0);
    const chunk = readAt(descriptor, start, end - start);
    while (end > start) {
      const lineStart = chunk.subarray(0, end - start - 1).lastIndexOf(NEWLINE) + 1;
      if (lineStart === 0 && start > 0) break;
      yield { bytes: chunk.subarray(lineStart, end - start), end };
      end = start + lineStart;
    }
  }
}

const snapshotSchema = z.object({ commit: z.int() });

/** The one line of a snapshot's file. */
export function snapshotLine(change: number, data: string): Buffer {
  return lineOf({ commit: change }, data);
}

/** The newest intact snapshot at or before `through`. Its file counts only while its commit is in the log. */
export function readSnapshot(folder: StoreFolder, id: string, log: LogIndex, through = Infinity): Snapshot | undefined {
  const changes = new Set(folder.list(snapshotsPath(id), patterns.snapshot).map((path) => numbersOf(path).change));
  for (const { position, change } of log.snapshots.filter((each) => changes.has(each.change)).reverse()) {
    const bytes = position <= through ? folder.read(snapshotPath(id, { position, change })) : undefined;
    const line = bytes && readLine(bytes, snapshotSchema);
    if (line?.fields.commit === change) return { position, data: line.data };
  }
  return undefined;
}

/** Removes the snapshots that a stream can do without, and any that a log which was cut short has left past its end. */
export function thinSnapshots(folder: StoreFolder, id: string): void {
  const all = folder
    .list(snapshotsPath(id), patterns.snapshot)
    .map((path) => ({ path, ...numbersOf(path) }))
    .sort((a, b) => a.change - b.change);
  const end = all.at(-1)?.position ?? 0;
  const kept = new Map(all.filter(({ position }) => position <= end).map(({ position, path }) => [position, path]));
  for (const position of spareSnapshots(kept.keys())) kept.delete(position);
  for (const { position, path } of all) if (kept.get(position) !== path) folder.remove(path);
}

function numbersOf(path: string): { position: number; change: number } {
  const [, position, change] = patterns.snapshot.exec(path) ?? [];
  return { position: Number(position), change: Number(change) };
}

/** Looks blobs up in the folder's files. */
export function blobLookup(folder: StoreFolder): BlobLookup {
  return (hash) => (patterns.hash.test(hash) ? folder.read(blobPath(hash)) : undefined);
}

/** The verified content of a blob. */
export async function readBlob(folder: StoreFolder, logs: LogIndexes, hash: string): Promise<Uint8Array> {
  const bytes = loadBlob(hash, blobLookup(folder));
  if (bytes) return new Uint8Array(bytes);
  const last = [...chainOf(hash, blobLookup(folder))].at(-1);
  if (!last && !(await logs.areKnownToHold(hash))) throw missingBlob(folder.root, hash);
  // The chain ends at the damaged file, or just before the missing one.
  const broken = last ? (baseOf(...last) ?? last[0]) : hash;
  throw folder.damaged(blobPath(broken), 'it is missing, or does not match its name');
}
