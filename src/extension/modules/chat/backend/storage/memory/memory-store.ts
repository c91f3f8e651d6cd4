import { setImmediate as nextTurn } from 'node:timers/promises';
import { checkDeletion } from '../append-rules';
import { readSpool } from '../archive/spool';
import { Listeners } from '../listeners';
import type { Append, StateStore } from '../state-store';
import { storeClosed, missingBlob } from '../store-errors';
import { MemoryLeases } from './memory-leases';
import { MemoryStreams } from './memory-streams';

const name = 'in memory';

/** A new store that touches no file, is seen by nobody else, and forgets everything when it closes. */
export function openMemoryStore(): StateStore {
  let open: MemoryStreams | undefined = new MemoryStreams();
  const listeners = new Listeners();
  const leases = new MemoryLeases();

  async function use<T>(work: (streams: MemoryStreams) => T): Promise<T> {
    if (!open) throw storeClosed(name);
    const result = work(open);
    // A loop of calls must not starve this thread's timers and messages.
    await nextTurn();
    return result;
  }

  function add(streams: MemoryStreams, appends: readonly Append[]): void {
    streams.check(appends);
    for (const append of appends) streams.add(append);
    if (appends.length > 0) listeners.notify([...new Set(appends.map(({ id }) => id))]);
  }

  return {
    append: (append) => use((streams) => add(streams, [append])),
    appendAll: (spool) => use((streams) => add(streams, [...readSpool(spool)])),
    read: (id, range) => use((streams) => streams.read(id, range)),
    snapshot: (id, through) => use((streams) => streams.snapshot(id, through)),
    blob: (hash) =>
      use((streams) => {
        const bytes = streams.blob(hash);
        if (!bytes) throw missingBlob(name, hash);
        return bytes;
      }),
    head: (id) => use((streams) => streams.head(id)),
    list: (kind) => use((streams) => streams.list(kind)),
    delete: (id, expected) =>
      use((streams) => {
        checkDeletion(id, streams.head(id)?.position ?? 0, expected);
        if (streams.remove(id)) listeners.notify([id]);
      }),
    search: (query, options) => use((streams) => streams.search(query, options)),
    usage: () => use((streams) => streams.usage()),
    shrink: () => use(() => undefined),
    watch: (listener) => listeners.add(listener),
    async lease(leaseName, waitMs) {
      const lease = await leases.take(leaseName, waitMs);
      return use(() => lease);
    },
    isLeased: (leaseName) => use(() => leases.isHeld(leaseName)),
    async close() {
      open = undefined;
      listeners.clear();
      leases.close();
      await nextTurn();
    },
  };
}
