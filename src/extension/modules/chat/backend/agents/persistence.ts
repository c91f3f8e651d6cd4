/*
 * Durable state for any agent. Each id has a stream with one record per save: the whole state, or a delta of an
 * earlier record's state.
 *
 * 1. A delta's base is chosen by `skipBase`, so a load follows a short chain however often the state was saved.
 * 2. A base is read from the store, never remembered, so no delta refers to a record that was deleted or lost meanwhile.
 */
import * as z from 'zod';
import { GreenroomError, parseJson, unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { sizeInWords } from '../../../../../shared/wording';
import { deltaSchema } from '../events/framework-events';
import { checkedId, openStoreInFolder, OrderedCalls, type OpenedStore } from '../storage/shared-store';
import type { NewRecord, StateStore, StoredRecord } from '../storage/state-store';
import { exactJson } from '../text/exact-json';
import { applyDelta, deltaBetween, skipBase } from '../text/text-delta';

/** Durable state for any agent, by id. Calls on one id take effect in the order that they were made. */
export interface PersistenceService {
  /** Saves a string or any JSON value. Once this resolves, the state survives a crash or a power cut. */
  saveSession(id: string, state: unknown): Promise<void>;
  /** A value equal to the one saved last, or null if there is none. */
  loadSession(id: string): Promise<unknown>;
  /** The ids, most recently saved first, once the calls under way have ended. */
  listSessions(): Promise<string[]>;
  /** Removes a session, if it exists. */
  deleteSession(id: string): Promise<void>;
  /** Waits for the calls under way. */
  close(): Promise<void>;
}

const STREAM_PREFIX = 'saved-state:';

class StorePersistence implements PersistenceService {
  private readonly store: StateStore;
  private readonly calls: OrderedCalls;

  /** @internal */
  protected constructor(opened: OpenedStore) {
    this.store = opened.store;
    this.calls = new OrderedCalls(opened);
  }

  async saveSession(id: string, state: unknown): Promise<void> {
    const [stream, text] = [streamOf(id), textOfState(state)];
    await this.calls.exclusively(stream, id, () => new StateVersions(this.store, stream, id).save(text));
  }

  async loadSession(id: string): Promise<unknown> {
    const stream = streamOf(id);
    // A chain takes several reads, between which another process must not delete it and start a new one.
    return this.calls.exclusively(stream, id, () => new StateVersions(this.store, stream, id).load());
  }

  async listSessions(): Promise<string[]> {
    const heads = await this.calls.afterAll(() => this.store.list('saved-state'));
    return heads.filter(({ id }) => id.startsWith(STREAM_PREFIX)).map(({ id }) => sessionOf(id));
  }

  async deleteSession(id: string): Promise<void> {
    const stream = streamOf(id);
    await this.calls.exclusively(stream, id, () => this.store.delete(stream));
  }

  close(): Promise<void> {
    return this.calls.close();
  }
}

/** A `PersistenceService` in one SQLite file, which any number of processes may share. */
export class SqlitePersistence extends StorePersistence {
  private constructor(opened: OpenedStore) {
    super(opened);
  }

  /** Opens `greenroom.sqlite` in `folder`, creating both if need be. */
  static async open(folder: string): Promise<SqlitePersistence> {
    return new SqlitePersistence(await openStoreInFolder('sqlite', folder));
  }
}

/** A `PersistenceService` in JSON files, which any number of processes may share. */
export class FileSystemPersistence extends StorePersistence {
  private constructor(opened: OpenedStore) {
    super(opened);
  }

  /** Opens the files in `folder`, creating it if need be. */
  static async open(folder: string): Promise<FileSystemPersistence> {
    return new FileSystemPersistence(await openStoreInFolder('json', folder));
  }
}

/** The prefix keeps these streams apart from Greenroom's own sessions, and JSON makes any string storable. */
function streamOf(id: string): string {
  return STREAM_PREFIX + JSON.stringify(checkedId(id));
}

function sessionOf(stream: string): string {
  return JSON.parse(stream.slice(STREAM_PREFIX.length)) as string;
}

/** A state as JSON. A string is left as it is, since each delta would otherwise escape it twice. */
interface StateText {
  readonly text: string;
  readonly isString: boolean;
}

const changeSchema = z.object({ base: z.int().positive(), isString: z.boolean(), delta: deltaSchema });

/** Throws unless `state` would come back equal. */
function textOfState(state: unknown): StateText {
  const isString = typeof state === 'string';
  const text = isString ? state : exactJson(state);
  if (Buffer.byteLength(text) <= limits.savedStateBytes) return { text, isString };
  const limit = sizeInWords(limits.savedStateBytes);
  throw new GreenroomError('refused', `Can't save: the state is over ${limit}. Save it in smaller parts.`);
}

/** The versions of the state that its program calls `id`. */
class StateVersions {
  constructor(
    private readonly store: StateStore,
    private readonly stream: string,
    private readonly id: string,
  ) {}

  /** The last version, or null. */
  async load(): Promise<unknown> {
    const head = await this.store.head(this.stream);
    if (!head) return null;
    const { text, isString } = await this.textAt(head.position);
    return isString ? text : this.parsed(text);
  }

  /** The caller holds the stream's lease. */
  async save(state: StateText): Promise<void> {
    const expected = (await this.store.head(this.stream))?.position ?? 0;
    const change = expected === 0 ? undefined : await this.changeFrom(skipBase(expected) + 1, state);
    const record = change ?? { type: 'state', data: state.isString ? JSON.stringify(state.text) : state.text };
    const at = Date.now();
    await this.store.append({
      id: this.stream,
      kind: 'saved-state',
      expected,
      updatedAt: at,
      summary: '{}',
      records: [{ ...record, version: 1, at }],
      blobs: [],
    });
  }

  /** Undefined if the whole state is no larger, or the base can't be read. */
  private async changeFrom(
    base: number,
    { text, isString }: StateText,
  ): Promise<Pick<NewRecord, 'type' | 'data'> | undefined> {
    const earlier = await unlessFails(this.textAt(base), 'damaged', 'too-new');
    if (!earlier) return undefined;
    const data = JSON.stringify({ base, isString, delta: deltaBetween(earlier.text, text) });
    return data.length < text.length ? { type: 'change', data } : undefined;
  }

  private async textAt(position: number): Promise<StateText> {
    const changes: z.infer<typeof changeSchema>[] = [];
    let record = await this.recordAt(position);
    while (record.type === 'change') {
      const change = changeSchema.safeParse(this.parsed(record.data)).data;
      if (!change || change.base >= record.position) throw this.lost();
      changes.push(change);
      record = await this.recordAt(change.base);
    }
    const isString = record.data.startsWith('"');
    return changes.reduceRight<StateText>(
      (base, change) => ({ text: applyDelta(base.text, change.delta), isString: change.isString }),
      { text: isString ? String(this.parsed(record.data)) : record.data, isString },
    );
  }

  private async recordAt(position: number): Promise<StoredRecord> {
    const [record] = await this.store.read(this.stream, { after: position - 1, through: position });
    if (!record || record.type === 'lost') throw this.lost();
    if (record.version === 1 && (record.type === 'state' || record.type === 'change')) return record;
    throw new GreenroomError('too-new', `${this.id} was saved by a newer release. Update greenroom-agent to load it.`);
  }

  private parsed(text: string): unknown {
    const value = parseJson(text);
    if (value === undefined) throw this.lost();
    return value;
  }

  private lost(): GreenroomError {
    return new GreenroomError(
      'damaged',
      `The last state of ${this.id} was lost to damage. Save it again or delete it.`,
    );
  }
}
