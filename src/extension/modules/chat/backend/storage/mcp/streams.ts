import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { GreenroomError, hasCode, parseJson } from '../../../../../../shared/errors';
import { visibleLine } from '../../../../../../shared/visible';
import { FileLock } from '../../system/file-lock';
import { baseOf, hashesToFetch, loadBlob, storeBlobs, type BlobLookup } from '../blob-deltas';
import { scanTexts } from '../search/ranking';
import type { Append, RecordRange, SearchHit, SearchOptions, Snapshot, StoredRecord, StoreUsage } from '../state-store';
import {
  checkDeletion,
  checkPosition,
  checkValues,
  headAfter,
  Listeners,
  poller,
  positionedRecords,
} from '../store-rules';
import { Segments, type StreamCatalog } from './catalog';
import type { Ref, Route, StreamChange } from './format';
import { bytesOf, CommitJournal, Pointers, recentBytes } from './journal';
import type { StoreServer } from './servers';
import { readLocal, replaceLocal, Values } from './values';

const POLL_AFTER_FAILURE_MS = 5000;
/** Long enough for the holder to start a server that hangs, and to give up on it. */
const LOCK_WAIT_MS = 120_000;

/** The streams on a config's servers. No server can compare and set, so all calls take turns under a local lock. */
export class McpStreams {
  readonly listeners = new Listeners(poller(() => this.poll()));
  private readonly lock: FileLock;
  private readonly claim: NamespaceClaim;
  private readonly values: Values;
  private readonly segments: Segments;
  private readonly journal: CommitJournal;
  private outage?: Error;
  private nextPoll = 0;

  /** The names of its local files start with `prefix`. */
  constructor(servers: Readonly<Record<Route, StoreServer>>, localFolder: string, prefix: string) {
    this.lock = new FileLock(join(localFolder, 'lock'), { defersSuspension: true });
    this.claim = new NamespaceClaim(servers.logs, localFolder);
    this.values = new Values(servers, join(localFolder, `${prefix}.written`));
    this.segments = new Segments(this.values);
    const pointers = new Pointers(servers.logs, this.values, join(localFolder, `${prefix}.pointer`));
    this.journal = new CommitJournal(pointers, this.values, this.segments, (ids) => this.listeners.notify(ids));
  }

  /** Reads the store, and claims it for this local folder. */
  open(): Promise<void> {
    return this.reading(() => this.claim.hold());
  }

  append(append: Append): Promise<void> {
    return this.writing(async (catalog) => this.journal.commit(await this.changeFor(append, catalog)));
  }

  appendAll(appends: Iterable<Append>): Promise<void> {
    return this.writing(async (before) => {
      let [catalog, unpacked] = [before, 0];
      for (const append of appends) {
        const change = await this.changeFor(append, catalog);
        catalog = catalog.after(change);
        unpacked += bytesOf(change);
        if (unpacked > recentBytes) [catalog, unpacked] = [await this.segments.pack(catalog), 0];
      }
      if (catalog !== before) await this.journal.commitCatalog(catalog);
    });
  }

  delete(id: string, expected?: number): Promise<void> {
    return this.writing(async (catalog) => {
      const head = catalog.head(id);
      checkDeletion(id, head?.position ?? 0, expected);
      if (head) await this.journal.commit({ type: 'deleted', id });
    });
  }

  shrink(): Promise<void> {
    return this.writing(() => this.journal.shrink());
  }

  read(id: string, range?: RecordRange): Promise<StoredRecord[]> {
    return this.reading(({ streams }) => {
      const stream = streams.get(id);
      return stream ? this.segments.read(stream, range) : [];
    });
  }

  snapshot(id: string, through = Infinity): Promise<Snapshot | undefined> {
    return this.reading(async ({ streams }) => {
      for (const { position, ref } of streams.get(id)?.snapshots.toReversed() ?? []) {
        const data = position <= through ? await this.values.readIfIntact(ref) : undefined;
        if (data) return { position, data: data.toString() };
      }
      return undefined;
    });
  }

  blob(hash: string): Promise<Uint8Array | undefined> {
    return this.reading(async (catalog) => {
      const ref = catalog.blob(hash);
      const bytes = loadBlob(hash, await this.fetchChains(catalog, [hash], (each) => this.values.read(each)));
      if (ref && !bytes) throw this.values.damaged(ref);
      return bytes;
    });
  }

  search(query: string, options?: SearchOptions): Promise<SearchHit[]> {
    return this.reading(async (catalog) => scanTexts(await this.segments.texts(catalog), query, options));
  }

  usage(): Promise<StoreUsage> {
    return this.reading((catalog) => catalog.usage(this.journal.indexed));
  }

  /** Looks at the store as the last commit on this machine left it. */
  reading<Result>(look: (catalog: StreamCatalog) => Result | Promise<Result>): Promise<Result> {
    return this.inTurn(async () => {
      if (this.journal.isBehind()) await this.journal.catchUp();
      return look(this.journal.catalog);
    });
  }

  /** Runs `work` under the lock. Calls that queued behind an outage fail with it, and don't each wait for their own. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const known = this.outage;
    return this.lock.run(async () => {
      if (this.outage && this.outage !== known) throw this.outage;
      try {
        return await work();
      } catch (error) {
        if (hasCode(error, 'io')) this.outage = error;
        throw error;
      }
    }, LOCK_WAIT_MS);
  }

  close(): Promise<void> {
    this.listeners.clear();
    return this.lock.close();
  }

  /** A writer always asks the server, which may have a commit whose process died, or may have lost some. */
  private writing(work: (catalog: StreamCatalog) => Promise<void>): Promise<void> {
    return this.inTurn(async () => {
      // Catching up comes first, so that a newer release's store is refused before its claim is written.
      await this.journal.catchUp();
      await this.claim.hold();
      await work(this.journal.catalog);
    });
  }

  /** Checks an append, and writes the values that it names. */
  private async changeFor(append: Append, catalog: StreamCatalog): Promise<StreamChange> {
    checkValues(append);
    checkPosition(append, catalog.head(append.id));
    return {
      type: 'appended',
      head: headAfter(append),
      records: positionedRecords(append).map((record) => ({ ...record, revision: catalog.revision + 1 })),
      blobs: await this.writeBlobs(append, catalog),
      snapshot: append.snapshot === undefined ? undefined : await this.values.write('logs', append.snapshot),
    };
  }

  /** Writes the blobs that are not readable yet, and returns all that the stream must hold from now on. */
  private async writeBlobs({ id, blobs }: Append, catalog: StreamCatalog): Promise<[string, Ref][]> {
    const lookUp = await this.fetchChains(catalog, hashesToFetch(blobs), (ref) => this.values.readIfIntact(ref));
    const written = new Map<string, Uint8Array>();
    const refs: [string, Ref][] = [];
    for (const hash of storeBlobs(blobs, lookUp, (each, stored) => written.set(each, stored))) {
      const stored = written.get(hash);
      const ref = stored ? await this.values.write('blobs', stored) : catalog.blob(hash);
      if (ref && ref.key !== catalog.streams.get(id)?.blobs.get(hash)?.key) refs.push([hash, ref]);
    }
    return refs;
  }

  /** Fetches what is stored for these blobs and for all their bases. */
  private async fetchChains(
    catalog: StreamCatalog,
    hashes: readonly string[],
    read: (ref: Ref) => Promise<Uint8Array | undefined>,
  ): Promise<BlobLookup> {
    const fetched = new Map<string, Uint8Array>();
    const wanted = new Set(hashes);
    for (const hash of wanted) {
      const ref = catalog.blob(hash);
      if (!ref) continue;
      const stored = (await read(ref)) ?? new Uint8Array();
      fetched.set(hash, stored);
      wanted.add(baseOf(hash, stored) ?? hash);
    }
    return (hash) => fetched.get(hash);
  }

  private async poll(): Promise<void> {
    if (performance.now() < this.nextPoll) return;
    try {
      if (this.journal.isBehind()) await this.reading(() => undefined);
    } catch {
      // The store's own calls report what is wrong with it.
      this.nextPoll = performance.now() + POLL_AFTER_FAILURE_MS;
    }
  }
}

const CLAIM_KEY = 'claim';
const claimSchema = z.object({ id: z.string(), file: z.string() });

/**
 * A local folder's right to a namespace. The caller holds the store's lock.
 * Writers take turns under locks in one local folder, so a namespace must be used from one such folder at a time.
 *
 * 1. The server keeps a claim: a random id, and the local file that holds the same id.
 * 2. While that file exists, every other folder is refused.
 * 3. If it can't be seen, because it was lost or is on another machine, a folder without an id takes over. The folder
 *    that it took over from has an id, and is refused from then on.
 */
class NamespaceClaim {
  constructor(
    private readonly server: StoreServer,
    private readonly localFolder: string,
  ) {}

  /** Makes sure that the namespace is this folder's, and rejects with `busy` if it is another's. */
  async hold(): Promise<void> {
    const file = join(fs.realpathSync.native(this.localFolder), `${this.server.namespace}.claim`);
    const own = readLocal(file);
    const text = await this.server.use(({ values }) => values.get(CLAIM_KEY));
    const stored = claimSchema.safeParse(parseJson(text?.toString() ?? '')).data;
    if (stored) {
      if (stored.file === file && stored.id === own) return;
      if (stored.file !== file && fs.existsSync(stored.file)) throw this.refusal(stored.file);
      if (own !== undefined && stored.id !== own) throw this.refusal(file);
    }
    const id = own ?? randomUUID();
    // The server is written first, so that a crash in between does not look like a takeover by another folder.
    await this.server.use(({ values }) => values.put(CLAIM_KEY, Buffer.from(JSON.stringify({ id, file }))));
    replaceLocal(file, id);
  }

  private refusal(obstacle: string): GreenroomError {
    const { namespace, label } = this.server;
    return new GreenroomError(
      'busy',
      `Another workspace, such as a clone or a worktree, uses the namespace "${namespace}" on the ${label}, and two can lose each other's commits. ` +
        `Give this one a config with its own greenroom.namespace. Or, to take the history over, close the other and remove ${visibleLine(obstacle)}.`,
    );
  }
}
