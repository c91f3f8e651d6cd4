/* What every back end makes of an append or a deletion, so that all of them accept and refuse the same ones. */
import { hashOf } from '../model/blob';
import { GreenroomError } from '../model/errors';
import type { Append, StoredRecord, StreamHead } from './state-store';

/** The most that one record, snapshot or blob may hold. SQLite has 2 GB of memory here, and needs several copies. */
const maxValueBytes = 256 * 1024 * 1024;

/** What a round trip through UTF-8 would not give back unchanged. `JSON.stringify` never produces it. */
const unstorableText = /^\uFEFF|\p{Surrogate}/u;

/** Refuses what could be written but not read back. */
export function checkValues(
  { id, updatedAt, summary, snapshot = '', records, blobs }: Append,
  mostBytes = maxValueBytes,
): void {
  const invalid = (why: string): Error => new GreenroomError('invalid', `Can't save to ${id}: ${why}.`);
  const texts = [id, summary, snapshot, ...records.flatMap(({ type, data }) => [type, data])];
  const numbers = [updatedAt, ...records.flatMap(({ version, at }) => [version, at])];
  const values = [...texts, ...records.map(({ text = '' }) => text), ...blobs.map(({ bytes }) => bytes)];
  if (values.some((value) => Buffer.byteLength(value) > mostBytes)) {
    const limit = `${mostBytes / 1024 / 1024} MB`;
    throw new GreenroomError('refused', `Can't save to ${id}: one value is over ${limit}. Save it in smaller parts.`);
  }
  if (texts.some((text) => unstorableText.test(text))) throw invalid('a text is not well-formed Unicode');
  if (!numbers.every(Number.isFinite)) throw invalid('a time or a version is not a number');
  if (blobs.some(({ hash, bytes }) => hashOf(bytes) !== hash)) throw invalid('a blob does not match its hash');
}

/** Refuses an append to a stream that is not where its writer saw it, or is of another kind. */
export function checkPosition({ id, kind, expected }: Append, head?: Pick<StreamHead, 'kind' | 'position'>): void {
  if ((head?.position ?? 0) !== expected) {
    throw new GreenroomError('stale', `${id} changed elsewhere, so nothing was saved. Read it again and retry.`);
  }
  if (head && head.kind !== kind) throw new GreenroomError('invalid', `${id} is a ${head.kind}, not a ${kind}.`);
}

/** Refuses to delete a stream whose `position`, 0 if it does not exist, is not the one that its deleter saw. */
export function checkDeletion(id: string, position: number, expected?: number): void {
  if (expected !== undefined && position !== expected) {
    throw new GreenroomError('stale', `${id} changed elsewhere, so it was not deleted. Look at it again.`);
  }
}

/** The head of a stream once this append is stored. */
export function headAfter({ id, kind, expected, records, updatedAt, summary }: Append): StreamHead {
  return { id, kind, position: expected + records.length, updatedAt, summary };
}

/** An append's records, each with its position. */
export function positionedRecords({ expected, records }: Append): StoredRecord[] {
  return records.map((record, index) => ({ ...record, position: expected + 1 + index }));
}

/**
 * Of the positions of a stream's snapshots, those to remove: each that leaves a gap no wider than that gap's distance
 * from the newest. Their number then grows with the logarithm of the stream's length, and going back n records replays
 * at most about n.
 */
export function spareSnapshots(positions: Iterable<number>): number[] {
  const [newest = 0, ...older] = [...positions].sort((a, b) => b - a);
  const spare: number[] = [];
  let kept = newest;
  for (const [index, position] of older.entries()) {
    const gapWithoutIt = kept - (older[index + 1] ?? 0);
    if (gapWithoutIt > newest - kept) kept = position;
    else spare.push(position);
  }
  return spare;
}
