import fs from 'node:fs';
import type { WorkspaceStores } from './open-stores';

const POLL_MS = 1000;

/**
 * Reports, once, that opening the workspace now would not give the store that is open: another was chosen, or this one
 * was removed. Opening it again tells the user which. Returns a function that stops it.
 */
export function watchForOtherStore(
  { chosen, location }: Partial<WorkspaceStores> & Pick<WorkspaceStores, 'location'>,
  listener: () => void,
): () => void {
  const wasThere = fs.existsSync(location.store);
  const timer = setInterval(() => {
    const wasRemoved = wasThere && !fs.existsSync(location.store);
    if (!wasRemoved && !chosen?.isOutdated) return;
    clearInterval(timer);
    listener();
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
