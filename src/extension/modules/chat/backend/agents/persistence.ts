import { join } from 'node:path';
import { GreenroomError } from '../model/errors';
import { openStoreInWorker } from '../storage/sqlite/store-thread';
import type { StateStore } from '../storage/state-store';
import { exactJson } from './exact-json';

/** Durable state for any agent, by id. Calls take effect in the order that they were made. */
export interface PersistenceService {
  /** Saves a string or any JSON value. Once this resolves, the state survives a crash or a power cut. */
  saveSession(id: string, state: unknown): Promise<void>;
  /** A value equal to the one saved last, or null if there is none. */
  loadSession(id: string): Promise<unknown>;
  /** The ids, most recently saved first. */
  listSessions(): Promise<string[]>;
  /** Removes a session, if it exists. */
  deleteSession(id: string): Promise<void>;
  /** Waits for the calls under way. */
  close(): Promise<void>;
}

const streamPrefix = 'saved-state:';
const recordType = 'state';
const writerWaitMs = 30_000;

/** A `PersistenceService` in one SQLite file, which any number of processes may share. */
export class SqlitePersistence implements PersistenceService {
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(private readonly store: StateStore) {}

  /** Opens `greenroom.sqlite` in `folder`, creating both if need be. */
  static async open(folder: string): Promise<SqlitePersistence> {
    if (typeof folder !== 'string' || folder === '') {
      throw new GreenroomError('invalid', 'SqlitePersistence.open needs the path of a folder.');
    }
    return new SqlitePersistence(await openStoreInWorker(join(folder, 'greenroom.sqlite')));
  }

  async saveSession(id: string, state: unknown): Promise<void> {
    const data = exactJson(state);
    await this.write(id, async (stream) => {
      const expected = (await this.store.head(stream))?.position ?? 0;
      const at = Date.now();
      await this.store.append({
        id: stream,
        kind: 'saved-state',
        expected,
        updatedAt: at,
        summary: '{}',
        records: [{ type: recordType, version: 1, at, data }],
        blobs: [],
      });
    });
  }

  async loadSession(id: string): Promise<unknown> {
    const [last] = await this.inTurn(() => this.store.read(streamOf(id), { newestFirst: true, limit: 1 }));
    if (!last) return null;
    if (last.type === 'lost') {
      throw new GreenroomError('damaged', `The last state of ${id} was lost to damage. Save it again or delete it.`);
    }
    if (last.type !== recordType || last.version !== 1) {
      throw new GreenroomError('too-new', `${id} was saved by a newer release. Update greenroom-agent to load it.`);
    }
    return JSON.parse(last.data) as unknown;
  }

  async listSessions(): Promise<string[]> {
    const heads = await this.inTurn(() => this.store.list('saved-state'));
    return heads.filter(({ id }) => id.startsWith(streamPrefix)).map(({ id }) => sessionOf(id));
  }

  async deleteSession(id: string): Promise<void> {
    await this.write(id, (stream) => this.store.delete(stream));
  }

  close(): Promise<void> {
    return this.inTurn(() => this.store.close());
  }

  /** Writers of one session take turns. Retrying on `stale` instead would let a busy one starve the others. */
  private write(id: string, work: (stream: string) => Promise<void>): Promise<void> {
    const stream = streamOf(id);
    return this.inTurn(async () => {
      const lease = await this.store.lease(stream, writerWaitMs);
      if (!lease)
        throw new GreenroomError('busy', `Another process is stuck saving ${id}. Resume or end it and retry.`);
      try {
        await work(stream);
      } finally {
        await lease.release();
      }
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }
}

/** The prefix keeps these streams apart from Greenroom's own sessions, and JSON makes any string storable. */
function streamOf(id: string): string {
  if (typeof id !== 'string') throw new GreenroomError('invalid', `A session's id must be a string, not ${typeof id}.`);
  return streamPrefix + JSON.stringify(id);
}

function sessionOf(stream: string): string {
  return JSON.parse(stream.slice(streamPrefix.length)) as string;
}
