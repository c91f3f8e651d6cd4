import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { hashOf } from '../events/blob';

/** Where the staged trees of a store's workspace are kept: beside the store, wherever commands can cope with that. */
export function treesFolder(store: string): string {
  // On macOS a store lies under "Application Support", and many build scripts break on a space in their path.
  if (process.platform === 'darwin' && store.includes(' '))
    return join(homedir(), 'Library', 'Caches', 'Greenroom', hashOf(store));
  return join(dirname(store), 'trees');
}
