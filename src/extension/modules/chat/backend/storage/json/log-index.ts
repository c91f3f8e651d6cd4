import { setImmediate as nextTurn } from 'node:timers/promises';
import { readAt } from '../archive/spool';
import { inRange } from '../record-range';
import type { SearchText } from '../search/ranking';
import type { RecordRange, StoredRecord } from '../state-store';
import { NEWLINE } from './lines';
import { readLogLine, type Commit } from './log-lines';
import { checkTail, damagedLog, readTail, type LogTail } from './log-tail';
import type { StoreFolder } from './store-folder';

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
