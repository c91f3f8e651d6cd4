import type { StateStore } from '../storage/state-store';
import { checkedId } from './saved/checked-id';
import { openStoreInFolder } from './saved/open-folder';
import type { OpenedStore } from './saved/shared-stores';
import { StateVersions, textOfState } from './saved/state-versions';
import { OrderedCalls } from './saved/turns';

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
  private readonly turns: OrderedCalls;

  /** @internal */
  protected constructor(opened: OpenedStore) {
    this.store = opened.store;
    this.turns = new OrderedCalls(opened);
  }

  async saveSession(id: string, state: unknown): Promise<void> {
    const [stream, text] = [streamOf(id), textOfState(state)];
    await this.turns.alone(stream, id, () => new StateVersions(this.store, stream, id).save(text));
  }

  async loadSession(id: string): Promise<unknown> {
    const stream = streamOf(id);
    // A chain takes several reads, between which another process must not delete it and start a new one.
    return this.turns.alone(stream, id, () => new StateVersions(this.store, stream, id).load());
  }

  async listSessions(): Promise<string[]> {
    const heads = await this.turns.afterAll(() => this.store.list('saved-state'));
    return heads.filter(({ id }) => id.startsWith(STREAM_PREFIX)).map(({ id }) => sessionOf(id));
  }

  async deleteSession(id: string): Promise<void> {
    const stream = streamOf(id);
    await this.turns.alone(stream, id, () => this.store.delete(stream));
  }

  close(): Promise<void> {
    return this.turns.close();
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
