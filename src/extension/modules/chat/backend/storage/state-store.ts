/*
 * What every back end promises. `test/unit/backend/storage/store-contract.ts` checks it.
 *
 * 1. An append that resolved survives a crash or a power cut. One that did not resolve is wholly there or wholly absent.
 * 2. A stream's records are numbered from 1 without gaps and never change.
 * 3. A blob is committed with the records that name it, and lives as long as a stream that was given it, or was given
 *    a blob that is stored as a delta from it (`blob-deltas.ts`).
 * 4. Data that fails its checksum is never returned: the call rejects with `damaged`.
 * 5. A lease has one holder, is never taken from a live one, and is free once its holder dies.
 */
import { GreenroomError } from '../../../../../shared/errors';
import type { Blob } from '../events/blob';

/** What a stream holds: an agent's session, a state saved through the library, or what this machine's user has allowed. */
export type StreamKind = 'session' | 'saved-state' | 'settings';

/** One entry of a stream. The store does not look inside `data`. */
export interface NewRecord {
  readonly type: string;
  readonly version: number;
  /** Milliseconds since the epoch. */
  readonly at: number;
  /** JSON text. */
  readonly data: string;
  /** What a search should find it by. Reading the record does not give this back. */
  readonly text?: string;
}

/** A record and its place in its stream. */
export interface StoredRecord extends NewRecord {
  readonly position: number;
}

/** What is known of a stream without reading it. */
export interface StreamHead {
  readonly id: string;
  readonly kind: StreamKind;
  /** The position of the last record. */
  readonly position: number;
  readonly updatedAt: number;
  /** JSON text that the writer derived from the records. It is not checksummed, so that a list never fails. */
  readonly summary: string;
}

/** Narrows a list by the text of the summaries, which costs far less than reading and parsing them all. */
export interface SummaryFilter {
  readonly has?: string;
  readonly lacks?: string;
}

/** One transaction on one stream. */
export interface Append extends Omit<StreamHead, 'position'> {
  /** The position that the writer last saw; 0 creates the stream. */
  readonly expected: number;
  readonly records: readonly NewRecord[];
  readonly blobs: readonly Blob[];
  /** JSON text of the state after the last of `records`. */
  readonly snapshot?: string;
}

/** A state that spares a reader the records up to and including `position`. */
export interface Snapshot {
  readonly position: number;
  readonly data: string;
}

/** Which records to read. Without options: all of them, oldest first. */
export interface RecordRange {
  readonly after?: number;
  readonly through?: number;
  readonly types?: readonly string[];
  readonly limit?: number;
  readonly newestFirst?: boolean;
}

/** Some of a text, on one line. */
export interface Snippet {
  readonly snippet: string;
  /** The `[start, end)` ranges of `snippet` that matched, in order. */
  readonly highlights: readonly (readonly [number, number])[];
}

/** How to search. */
export interface SearchOptions {
  /** The most hits to return; 20 by default. */
  readonly limit?: number;
  /** Whether a hit needs `all` of the query's words, which is the default, or `any`. */
  readonly match?: 'all' | 'any';
  readonly snippetCharacters?: number;
}

/** A record that a search found. */
export interface SearchHit extends Snippet, Pick<StoredRecord, 'position' | 'type' | 'at'> {
  readonly stream: string;
}

/** An estimate of how a store's room is used. */
export interface StoreUsage {
  readonly bytes: number;
  /** The part of `bytes` that holds no data. */
  readonly freeBytes: number;
  /** The bytes that each set of streams holds. They are freed once all of those streams are deleted. */
  readonly shares: readonly { readonly holders: readonly string[]; readonly bytes: number }[];
}

/** The sole right to do something, across processes. */
export interface Lease {
  release(): Promise<void>;
}

/** Append-only streams of records, and the blobs that they name. */
export interface StateStore {
  /** Rejects with `stale`, storing nothing, unless the stream is at `expected`. */
  append(append: Append): Promise<void>;
  /** Stores every append in the spool that is open as this file descriptor, or none. */
  appendAll(spool: number): Promise<void>;
  /** An unknown stream has no records. */
  read(id: string, range?: RecordRange): Promise<StoredRecord[]>;
  /** The newest intact snapshot at or before `through`. A damaged one is passed over, as records can rebuild it. */
  snapshot(id: string, through?: number): Promise<Snapshot | undefined>;
  /** Rejects with `not-found` if no stream holds it. */
  blob(hash: string): Promise<Uint8Array>;
  head(id: string): Promise<StreamHead | undefined>;
  /** Greatest `updatedAt` first; of equals, the one appended to last. */
  list(kind: StreamKind, filter?: SummaryFilter): Promise<StreamHead[]>;
  /**
   * Removes a stream, if it exists, with the blobs that no other stream holds. With `expected`, it rejects with `stale`
   * unless the stream is at that position.
   */
  delete(id: string, expected?: number): Promise<void>;
  /** The records whose `text` matches what a person typed, best first. */
  search(query: string, options?: SearchOptions): Promise<SearchHit[]>;
  /** With `totalsOnly`, a store may leave `shares` empty, which spares it from reading every record. */
  usage(options?: { readonly totalsOnly?: boolean }): Promise<StoreUsage>;
  /** Removes the blobs that nothing needs and every trace of what was deleted, and gives the room back. */
  shrink(): Promise<void>;
  /** Reports the streams that any process, this one too, appended to or deleted. Returns a function that stops it. */
  watch(listener: (ids: readonly string[]) => void): () => void;
  /** Takes the lease `name`, waiting up to `waitMs` for it. Undefined if it is held, by this process too. */
  lease(name: string, waitMs?: number): Promise<Lease | undefined>;
  /** Asking never makes another's `lease` fail. */
  isLeased(name: string): Promise<boolean>;
  /** Waits for calls under way, and releases this store's leases. */
  close(): Promise<void>;
}

/** A lease to take, how long to wait for it, and what to tell the user if it stays held. */
export interface LeaseRequest {
  readonly name: string;
  readonly waitMs: number;
  readonly busy: string;
}

/** Does `work` while holding a lease. */
export async function withLease<Result>(
  store: Pick<StateStore, 'lease'>,
  { name, waitMs, busy }: LeaseRequest,
  work: () => Promise<Result>,
): Promise<Result> {
  const lease = await store.lease(name, waitMs);
  if (!lease) throw new GreenroomError('busy', busy);
  try {
    return await work();
  } finally {
    await lease.release();
  }
}

/** A view of `store` that can only be read. Every run, decision and flush starts with an append or a lease, so none can start. */
export function readOnlyStore(store: StateStore, why: string): StateStore {
  const refuse = (): Promise<never> => Promise.reject(new GreenroomError('refused', why));
  return { ...methodsOf(store), append: refuse, appendAll: refuse, delete: refuse, shrink: refuse, lease: refuse };
}

/** A store as a plain object, for a wrapper to replace some of its methods. */
export function methodsOf(store: StateStore): StateStore {
  return {
    append: (append) => store.append(append),
    appendAll: (spool) => store.appendAll(spool),
    delete: (id, expected) => store.delete(id, expected),
    shrink: () => store.shrink(),
    lease: (name, waitMs) => store.lease(name, waitMs),
    read: (id, range) => store.read(id, range),
    snapshot: (id, through) => store.snapshot(id, through),
    blob: (hash) => store.blob(hash),
    head: (id) => store.head(id),
    list: (kind, filter) => store.list(kind, filter),
    search: (query, options) => store.search(query, options),
    usage: (options) => store.usage(options),
    watch: (listener) => store.watch(listener),
    isLeased: (name) => store.isLeased(name),
    close: () => store.close(),
  };
}
