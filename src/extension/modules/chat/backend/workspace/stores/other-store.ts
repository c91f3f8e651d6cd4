import fs from 'node:fs';
import { readIdentity } from '../../registry/store-folders';
import type { WorkspaceStores } from './open-stores';

const POLL_MS = 1000;

/**
 * Reports, once, that opening the workspace now would not give the store that is open: another was chosen or relinked,
 * or this one was removed. Returns a function that stops it.
 */
export function watchForOtherStore(
  { chosen, location }: Pick<WorkspaceStores, 'chosen' | 'location'>,
  listener: () => void,
): () => void {
  const wasThere = fs.existsSync(location.store);
  const isOutdated = async (): Promise<boolean> => {
    if (chosen?.isOutdated || (wasThere && !fs.existsSync(location.store))) return true;
    return (await readIdentity(location.store))?.setAside === true;
  };
  let isWatching = true;
  const stop = (): void => {
    isWatching = false;
    clearInterval(timer);
  };
  const look = async (): Promise<void> => {
    // What cannot be read now is read at the next look.
    if (!(await isOutdated().catch(() => false)) || !isWatching) return;
    stop();
    listener();
  };
  const timer = setInterval(() => void look(), POLL_MS).unref();
  return stop;
}
