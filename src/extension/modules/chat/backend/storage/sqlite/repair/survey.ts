import type { StreamHead, StreamKind } from '../../state-store';
import { passesChecksum } from '../checksum';
import type { Row } from '../connection';
import { blobIn } from '../tables/blobs';
import { headOf } from '../tables/heads';
import { recordOf } from '../tables/records';
import { snapshotOf } from '../tables/snapshots';
import type { FoundRow } from './found-rows';

/** What was found of one stream. */
export class SurveyedStream {
  /** The newest intact head, and its change number. */
  head?: StreamHead;
  change = 0;
  hasBadHead = false;
  isDeleted = false;
  /** From the intact records. */
  kind?: StreamKind;
  lastAt = 0;
  readonly records = new Set<number>();
  readonly badRecords = new Set<number>();
  readonly snapshots = new Set<number>();
  readonly badSnapshots = new Set<number>();
  readonly blobs = new Set<string>();

  constructor(readonly id: string) {}

  /** The head that the stream will have after a repair; undefined if there is nothing to save. */
  get salvagedHead(): StreamHead | undefined {
    const kind = this.head?.kind ?? this.kind;
    if (kind === undefined || (this.isDeleted && !this.head)) return undefined;
    let position = this.head?.position ?? 0;
    for (const known of [...this.records, ...this.snapshots]) position = Math.max(position, known);
    if (position === this.head?.position) return this.head;
    while (this.badRecords.has(position + 1)) position++;
    return { id: this.id, kind, position, updatedAt: this.lastAt, summary: '{}' };
  }

  /** The positions up to `end` that have no intact record. */
  gaps(end: number): number[] {
    return Array.from({ length: end }, (_, index) => index + 1).filter((position) => !this.records.has(position));
  }
}

/** Which of a store's rows are intact. It keeps none of their contents, so a store of any size fits. */
export class Survey {
  readonly streams = new Map<string, SurveyedStream>();
  readonly blobs = new Set<string>();
  readonly badBlobs = new Set<string>();

  constructor(rows: Iterable<FoundRow>) {
    for (const found of rows) this.add(found);
  }

  private add({ table, row }: FoundRow): void {
    switch (table) {
      case 'streams':
        this.addHead(row);
        return;
      case 'records':
        this.addRecord(row);
        return;
      case 'snapshots': {
        const stream = this.stream(row[0]);
        (snapshotOf(row) ? stream.snapshots : stream.badSnapshots).add(Number(row[1]));
        return;
      }
      case 'blobs':
        (blobIn(row) ? this.blobs : this.badBlobs).add(String(row[0]));
        return;
      case 'deletions':
        this.stream(row[1]).isDeleted = true;
        return;
      case 'holdings':
        this.stream(row[0]).blobs.add(String(row[1]));
    }
  }

  private addHead(row: Row): void {
    const stream = this.stream(row[1]);
    const change = Number(row[0]);
    if (!passesChecksum(row)) stream.hasBadHead = true;
    else if (change > stream.change) [stream.head, stream.change] = [headOf(row), change];
  }

  private addRecord(row: Row): void {
    const stream = this.stream(row[0]);
    const found = recordOf(row);
    (found ? stream.records : stream.badRecords).add(Number(row[2]));
    if (!found) return;
    stream.kind = found.owner.kind;
    stream.lastAt = Math.max(stream.lastAt, found.record.at);
  }

  private stream(value: Row[number] | undefined): SurveyedStream {
    const id = String(value);
    const stream = this.streams.get(id) ?? new SurveyedStream(id);
    this.streams.set(id, stream);
    return stream;
  }
}
