/* The logic that all back ends share, so that they accept, refuse and return the same things. */
import { GreenroomError } from '../../../../../shared/errors';
import { hashOf } from '../events/blob';
import type {
  Append,
  RecordRange,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
  SummaryFilter,
} from './state-store';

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

/** Whether `list(kind, filter)` includes a head. */
export function isListed({ kind, summary }: StreamHead, wanted: StreamKind, filter: SummaryFilter = {}): boolean {
  const { has = '', lacks } = filter;
  return kind === wanted && summary.includes(has) && (lacks === undefined || !summary.includes(lacks));
}

/** An append's records, each with its position. */
export function positionedRecords({ expected, records }: Append): StoredRecord[] {
  return records.map((record, index) => ({ ...record, position: expected + 1 + index }));
}

/**
 * The positions of the snapshots to remove. A snapshot goes if the gap that it leaves is no wider than that gap's
 * distance from the newest snapshot. The number kept then grows with the logarithm of the stream's length, and going
 * back n records replays at most about n.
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

/** The items that a range selects, in its order. `all` has one item for each record of a stream, oldest first. */
export function inRange<T extends { readonly type: string }>(all: readonly T[], range: RecordRange = {}): T[] {
  const { types, limit = Infinity, newestFirst = false } = range;
  const after = Math.max(range.after ?? 0, 0);
  const through = Math.min(range.through ?? all.length, all.length);
  const selected: T[] = [];
  for (let step = 0; step < through - after && selected.length < limit; step++) {
    const item = all[newestFirst ? through - 1 - step : after + step];
    if (item && (types?.includes(item.type) ?? true)) selected.push(item);
  }
  return selected;
}

/** The usage of a store that consists of these parts, with one share for each set of holders. */
export function usageOf(parts: StoreUsage['shares'], freeBytes = 0): StoreUsage {
  const shares = new Map<string, { holders: string[]; bytes: number }>();
  for (const part of parts) {
    const holders = [...part.holders].sort();
    const key = JSON.stringify(holders);
    shares.set(key, { holders, bytes: (shares.get(key)?.bytes ?? 0) + part.bytes });
  }
  return { bytes: parts.reduce((sum, { bytes }) => sum + bytes, freeBytes), freeBytes, shares: [...shares.values()] };
}

/** Hears which streams changed. */
export type Listener = (ids: readonly string[]) => void;

/** The listeners of one store. */
export class Listeners {
  private readonly entries = new Set<{ readonly listener: Listener }>();

  /** `onWatching` hears when the first listener comes and when the last one goes. */
  constructor(private readonly onWatching?: (watching: boolean) => void) {}

  get isWatched(): boolean {
    return this.entries.size > 0;
  }

  /** Adds a listener, and returns a function that removes it. */
  add(listener: Listener): () => void {
    const entry = { listener };
    if (this.entries.add(entry).size === 1) this.onWatching?.(true);
    return () => {
      if (this.entries.delete(entry) && this.entries.size === 0) this.onWatching?.(false);
    };
  }

  /** Calls each listener apart from the caller, so that one that throws cannot fail a save that was committed. */
  notify(ids: readonly string[]): void {
    for (const entry of this.entries) queueMicrotask(() => this.entries.has(entry) && entry.listener(ids));
  }

  clear(): void {
    this.entries.clear();
    this.onWatching?.(false);
  }
}

const POLL_MS = 100;

/** Returns a switch that, while it is on, calls `look` at short intervals, and never twice at once. */
export function poller(look: () => Promise<void>): (isOn: boolean) => void {
  let timer: NodeJS.Timeout | undefined;
  let isLooking = false;
  const tick = async (): Promise<void> => {
    if (isLooking) return;
    isLooking = true;
    // The store may be missing, busy or damaged, which its own calls report. The next look tries again.
    await look().catch(() => undefined);
    isLooking = false;
  };
  return (isOn) => {
    clearInterval(timer);
    if (isOn) timer = setInterval(() => void tick(), POLL_MS).unref();
  };
}
