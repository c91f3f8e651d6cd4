/*
 * A store of plain files: a log of JSON lines for each stream, and a file for each blob and snapshot.
 *
 * 1. Every call, reading too, holds the store's lock, and first checks the format and follows the journal.
 * 2. The logs are the only truth. What a process remembers of one is checked against its last commit before each use.
 * 3. A stream is its log up to the last intact commit line. What follows was torn, and the next append cuts it off.
 * 4. Records are synced before their commit line counts. So an unreadable line before a commit is damage, not a tear.
 * 5. A change to more than one readable file, or to the names in a folder, happens only while the synced journal says
 *    how to undo or finish it. It is acknowledged once its files, their folders and then the emptied journal are synced.
 * 6. Nothing is written while a power cut could bring an old journal back.
 * 7. Every line is verified by its checksum, and every blob by its hash, each time that it is returned.
 */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { withReserve } from '../../system/disk-reserve';
import { FileLock } from '../../system/file-lock';
import { FileLeases } from '../file-leases';
import { scanTexts } from '../search/ranking';
import { readSpool } from '../spool';
import type { StateStore } from '../state-store';
import { explainFileError, storeClosed, storeRemoved } from '../store-errors';
import { checkDeletion } from '../store-rules';
import { JsonChangeFeed, lastChange, raiseLastChange } from './change-feed';
import { listHeads, LogIndexes, readBlob, readSnapshot, readTail } from './logs';
import { createStore, FORMAT, formatOf, logPath, StoreFolder, writeFormat } from './store-folder';
import {
  deleteStream,
  followJournal,
  measureUsage,
  planAppends,
  settleJournal,
  shrink,
  storeAppends,
  type AppendPlan,
} from './writes';

/** Opens the store in the folder `path`, creating it if there is none. */
export async function openJsonStore(path: string): Promise<StateStore> {
  const folder = new StoreFolder(resolve(path));
  const lock = new FileLock(join(folder.root, 'greenroom.lock'), { defersSuspension: true });
  const leases = new FileLeases(join(folder.root, 'greenroom'));
  const logs = new LogIndexes(folder);
  const feed = new JsonChangeFeed(folder, transaction);
  /** The number of this opening's last change, which left the journal empty and synced. */
  let ownChange: number | undefined;
  let hasOpened = false;
  let isClosed = false;

  function transaction<T>(work: (format: number) => T | Promise<T>): Promise<T> {
    if (isClosed) return Promise.reject(storeClosed(folder.root));
    // Locking would bring back a removed folder.
    if (hasOpened && !existsSync(folder.root)) return Promise.reject(storeRemoved(folder.root));
    return lock.run(async () => {
      try {
        const format = formatOf(folder);
        if (format === undefined) {
          if (hasOpened) throw storeRemoved(folder.root);
          await createStore(folder);
        }
        hasOpened = true;
        await followJournal(folder);
        return await work(format ?? FORMAT);
      } catch (error) {
        throw explainFileError(folder.root, error);
      }
    });
  }

  const freeing = (work: () => Promise<void>): Promise<void> => withReserve(folder.root, () => transaction(work));
  const nextChange = (): number => Math.max(lastChange(folder) + 1, Date.now());

  /** Runs `work`, which changes the streams `ids` and takes the numbers up to `through`. */
  async function change(ids: readonly string[], through: number, work: () => Promise<void>): Promise<void> {
    const before = lastChange(folder);
    raiseLastChange(folder, through);
    if (before !== ownChange) await settleJournal(folder);
    await work();
    ownChange = through;
    feed.report(ids, before, through);
  }

  function append(appends: AppendPlan['appends']): Promise<void> {
    return transaction(async (format) => {
      const plan = planAppends(folder, appends, nextChange());
      if (format < FORMAT) await writeFormat(folder);
      await change([...plan.tails.keys()], plan.firstChange + plan.count, () => storeAppends(folder, plan));
    });
  }

  try {
    // Even the lock must stay out of a store that is too new.
    formatOf(folder);
    await transaction(() => undefined);
  } catch (error) {
    await lock.close();
    throw explainFileError(folder.root, error);
  }
  return {
    append: (one) => append(() => [one]),
    appendAll: (spool) => append(() => readSpool(spool)),
    read: (id, range) => transaction(async () => (await logs.of(id)).read(range)),
    snapshot: (id, through) => transaction(async () => readSnapshot(folder, id, await logs.of(id), through)),
    blob: (hash) => transaction(() => readBlob(folder, logs, hash)),
    head: (id) => transaction(() => readTail(folder, logPath(id)).commit?.head),
    list: (kind, filter) => transaction(() => listHeads(folder, kind, filter)),
    delete: (id, expected) =>
      freeing(async () => {
        checkDeletion(id, readTail(folder, logPath(id)).commit?.head.position ?? 0, expected);
        if (folder.stat(logPath(id))) await change([id], nextChange(), () => deleteStream(folder, logs, id));
      }),
    search: (query, options) => transaction(async () => scanTexts(await logs.texts(), query, options)),
    usage: () => transaction(async () => measureUsage(folder, await logs.all())),
    shrink: () => freeing(() => change([], nextChange(), async () => shrink(folder, await logs.all()))),
    watch: (listener) => feed.listeners.add(listener),
    lease: (name, waitMs) => leases.take(name, waitMs),
    isLeased: (name) => leases.isHeld(name),
    async close() {
      isClosed = true;
      feed.listeners.clear();
      // A lease may be what entitles a write under way, so it outlasts that write.
      await lock.close();
      await leases.close();
    },
  };
}
