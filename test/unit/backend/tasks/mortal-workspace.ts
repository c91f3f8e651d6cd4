import type { WorkspaceQuery } from '../../../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import {
  openSqliteStore,
  type SqliteStateStore,
} from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { Append } from '../../../../src/extension/modules/chat/backend/storage/state-store';
import { assembleWorkspace } from '../../../../src/extension/modules/chat/backend/workspace/open-workspace';

/** Says whether a process dies at an append: just before it is stored, or just after and without hearing so. */
export type Fate = (append: Append) => 'before' | 'after' | undefined;

/** A workspace on the real store, as in a process that is killed at an append: from then on, every call fails. */
export async function openMortal(query: WorkspaceQuery, fate: Fate) {
  const location = await locateWorkspace(query);
  const real = await openSqliteStore(location.store);
  let dead = false;
  const unlessDead =
    <Arguments extends unknown[], Result>(call: (...given: Arguments) => Promise<Result>) =>
    (...given: Arguments) =>
      dead ? Promise.reject(new Error('Killed.')) : call(...given);
  const store: SqliteStateStore = {
    ...real,
    append: unlessDead(async (append) => {
      const death = fate(append);
      dead = death !== undefined;
      if (death !== 'before') await real.append(append);
      if (death) throw new Error('Killed.');
    }),
    read: unlessDead(real.read),
    snapshot: unlessDead(real.snapshot),
    blob: unlessDead(real.blob),
    head: unlessDead(real.head),
    list: unlessDead(real.list),
    delete: unlessDead(real.delete),
  };
  return { workspace: await assembleWorkspace({ location, store, host: {} }), isDead: () => dead };
}
