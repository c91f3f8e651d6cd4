/*
 * Atomic commits on servers that have no transactions.
 *
 * 1. A commit writes its values, then one entry, then the pointer. Until the pointer is written, nothing names the
 *    rest, so a commit is wholly there or wholly absent wherever it is cut short.
 * 2. An entry is a change on top of its parent, or an index of everything. Opening reads the last index and the changes
 *    since. An index is written once those changes have cost about as much as it does.
 * 3. Values are removed only once both of the server's pointers name an index that does not need them.
 */
import * as z from 'zod';
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import { sizeOf, StreamCatalog, type Segments } from './catalog';
import {
  entrySchema,
  formatVersion,
  pointerSchema,
  type JournalEntry,
  type Pointer,
  type Ref,
  type StreamChange,
} from './format';
import type { StoreServer } from './servers';
import { readLocal, replaceLocal, type Values } from './values';

const FEWEST_CHANGES = 50;
/** Spread over the commits between two indexes, an index costs each at most this much. */
const INDEX_BYTES_PER_CHANGE = 16_000;
/** The records that may be held in memory before they are packed. */
export const recentBytes = 2_000_000;

interface JournalState {
  readonly pointer?: Pointer;
  readonly catalog: StreamCatalog;
  /** What the last index says. */
  readonly indexed: StreamCatalog;
  /** The last index, and the changes since. */
  readonly entries: readonly Ref[];
  readonly recordBytes: number;
}

const emptyState: JournalState = {
  catalog: StreamCatalog.empty,
  indexed: StreamCatalog.empty,
  entries: [],
  recordBytes: 0,
};

/** A store's commits. The caller holds the store's lock. */
export class CommitJournal {
  private state = emptyState;
  /** Whether the server may have a commit that this machine's copy of the pointer lacks. */
  private isInDoubt = true;

  constructor(
    private readonly pointers: Pointers,
    private readonly values: Values,
    private readonly segments: Segments,
    private readonly onChange: (ids: string[]) => void,
  ) {}

  get catalog(): StreamCatalog {
    return this.state.catalog;
  }

  get indexed(): StreamCatalog {
    return this.state.indexed;
  }

  /** Whether there may be commits to catch up with. It needs neither the lock nor a server. */
  isBehind(): boolean {
    return this.isInDoubt || this.pointers.copy()?.entry.key !== this.state.pointer?.entry.key;
  }

  /** Reads the entries that this process has not seen. */
  async catchUp(): Promise<void> {
    const pointer = await this.pointers.newest();
    const unseen: [Ref, JournalEntry][] = [];
    for (let ref = pointer?.entry; ref && ref.key !== this.state.pointer?.entry.key;) {
      const entry: JournalEntry = await this.values.readJson(ref, entrySchema);
      unseen.push([ref, entry]);
      ref = entry.type === 'change' ? entry.parent : undefined;
    }
    const state = unseen.reduceRight((before, [ref, entry]) => stateAfter(before, ref, entry), this.state);
    this.arriveAt(pointer ? { ...state, pointer } : emptyState);
  }

  /** Commits one change. The caller has caught up. */
  async commit(change: StreamChange): Promise<void> {
    const { pointer, entries, recordBytes } = this.state;
    const indexBytes = entries[0]?.bytes ?? 0;
    const isIndexDue =
      entries.length > Math.max(FEWEST_CHANGES, indexBytes / INDEX_BYTES_PER_CHANGE) ||
      recordBytes + bytesOf(change) > Math.max(recentBytes, indexBytes);
    if (pointer && !isIndexDue) await this.write({ type: 'change', parent: pointer.entry, change });
    else await this.commitCatalog(this.catalog.after(change));
  }

  /** Commits any number of changes, as the index of the catalog that they lead to. */
  async commitCatalog(catalog: StreamCatalog): Promise<void> {
    const pointer = await this.writeIndex(catalog);
    // The commit must not look failed if the sweep fails. The unused values stay listed, and `shrink` reports the fault.
    await this.sweep(pointer).catch(() => undefined);
  }

  /** Removes every value that no stream needs. */
  async shrink(): Promise<void> {
    await this.sweep(await this.writeIndex(this.catalog));
    await this.values.compact();
  }

  private async writeIndex(catalog: StreamCatalog): Promise<Pointer> {
    const packed = await this.segments.pack(catalog);
    const kept = new Set(packed.refs().map(({ key }) => key));
    const { entries, indexed } = this.state;
    const held = [...entries, ...indexed.refs(), ...this.catalog.refs()];
    this.values.mayBecomeUnused(held.filter(({ key }) => !kept.has(key)));
    return this.write(packed.toIndex());
  }

  private async sweep(pointer: Pointer): Promise<void> {
    await this.pointers.writeSpare(pointer);
    await this.values.sweep([pointer.entry, ...this.catalog.refs()]);
  }

  private async write(entry: JournalEntry): Promise<Pointer> {
    const ref = await this.values.write('logs', JSON.stringify(entry));
    const pointer: Pointer = { format: formatVersion, sequence: (this.state.pointer?.sequence ?? 0) + 1, entry: ref };
    this.isInDoubt = true;
    await this.pointers.write(pointer);
    this.arriveAt({ ...stateAfter(this.state, ref, entry), pointer });
    return pointer;
  }

  private arriveAt(state: JournalState): void {
    const changed = state.catalog.changedSince(this.catalog);
    this.state = state;
    this.isInDoubt = false;
    if (changed.length > 0) this.onChange(changed);
  }
}

function stateAfter(before: JournalState, ref: Ref, entry: JournalEntry): JournalState {
  if (entry.type === 'index') {
    const catalog = StreamCatalog.fromIndex(entry);
    return { catalog, indexed: catalog, entries: [ref], recordBytes: 0 };
  }
  return {
    catalog: before.catalog.after(entry.change),
    indexed: before.indexed,
    entries: [...before.entries, ref],
    recordBytes: before.recordBytes + bytesOf(entry.change),
  };
}

/** About how much memory a change's records take. */
export function bytesOf(change: StreamChange): number {
  return change.type === 'appended' ? sizeOf(change.records) : 0;
}

const SLOTS = [0, 1];
const versionSchema = z.object({ format: z.number() });

/**
 * The pointer to a store's last commit.
 *
 * 1. Commits write their pointer to two keys in turn, with a checksum, so a torn write leaves the one before.
 * 2. This machine keeps a copy of the newest pointer that any of its processes has seen. It tells the others to catch
 *    up, outranks an older pointer that a server wrote late, and shows when a server has lost commits.
 */
export class Pointers {
  constructor(
    private readonly server: StoreServer,
    private readonly values: Values,
    private readonly copyFile: string,
  ) {}

  /** This machine's copy, which costs no call. */
  copy(): Pointer | undefined {
    return this.decode(readLocal(this.copyFile));
  }

  /** Undefined for a store without commits. */
  async newest(): Promise<Pointer | undefined> {
    const texts: (string | undefined)[] = [];
    for (const slot of SLOTS) texts.push((await this.server.use(({ values }) => values.get(keyOf(slot))))?.toString());
    const [stored] = texts.flatMap((text) => this.decode(text) ?? []).sort((a, b) => b.sequence - a.sequence);
    const copy = this.copy();
    if (stored && stored.sequence > (copy?.sequence ?? 0)) {
      replaceLocal(this.copyFile, encode(stored));
      return stored;
    }
    if (!copy) {
      if (texts.includes(undefined)) return undefined;
      throw new GreenroomError('damaged', `The ${this.server.label} has no readable commit pointer. Restore its data.`);
    }
    if (stored?.entry.key === copy.entry.key || (await this.values.readIfIntact(copy.entry))) return copy;
    throw new GreenroomError(
      'damaged',
      `The ${this.server.label} has lost commits: it has ${stored?.sequence ?? 0} of ${copy.sequence}. ` +
        `Restore its data, or remove ${this.copyFile} to go on from what it has.`,
    );
  }

  /** Commits. */
  async write(pointer: Pointer): Promise<void> {
    await this.put(pointer.sequence % 2, pointer);
    replaceLocal(this.copyFile, encode(pointer));
  }

  /** Overwrites the previous pointer too, so that the values that only it needs can be removed. */
  writeSpare(pointer: Pointer): Promise<void> {
    return this.put((pointer.sequence + 1) % 2, pointer);
  }

  private async put(slot: number, pointer: Pointer): Promise<void> {
    await this.server.use(({ values }) => values.put(keyOf(slot), Buffer.from(encode(pointer))));
  }

  private decode(text = ''): Pointer | undefined {
    const [checksum, json = ''] = text.split('\n');
    if (checksum !== hashOf(json)) return undefined;
    const value = parseJson(json);
    if ((versionSchema.safeParse(value).data?.format ?? 0) <= formatVersion) return pointerSchema.safeParse(value).data;
    throw new GreenroomError('too-new', `The ${this.server.label} holds a newer Greenroom's data. Update to open it.`);
  }
}

function keyOf(slot: number): string {
  return `pointer-${slot}`;
}

function encode(pointer: Pointer): string {
  const json = JSON.stringify(pointer);
  return `${hashOf(json)}\n${json}`;
}
