import { join, resolve } from 'node:path';
import { GreenroomError } from '../../model/errors';
import { openJsonStore } from '../../storage/json/json-store';
import { openStoreInWorker } from '../../storage/sqlite/store-thread';
import { shareStore, type OpenedStore } from './shared-stores';

/** Opens a store in a folder that a caller of the library has named, creating both if need be. */
export async function openStoreInFolder(kind: 'sqlite' | 'json', folder: unknown): Promise<OpenedStore> {
  if (typeof folder !== 'string' || folder === '') {
    throw new GreenroomError('invalid', "Can't open a store: pass the path of a folder.");
  }
  const path = resolve(folder);
  return shareStore(`${kind}:${path}`, async () => {
    // A workspace's own file has the same name.
    const store = await (kind === 'sqlite' ? openStoreInWorker(join(path, 'greenroom.sqlite')) : openJsonStore(path));
    return { store, close: () => store.close() };
  });
}
