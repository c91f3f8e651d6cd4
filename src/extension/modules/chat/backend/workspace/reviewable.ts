import { isUnchanged } from '../model/overlay-entry';
import type { SessionState } from '../model/run-state';
import type { Overlay, RebasedEntry } from '../vfs/overlay';

/** What there is to review in a session. */
export async function changesIn(overlay: Overlay, state: SessionState): Promise<RebasedEntry[]> {
  return (await overlay.all()).flatMap((rebased) => toReview(rebased, state));
}

/** In an agent's session only its own changes are shown, as if what it inherited were on the disk. */
export function toReview({ entry, conflict }: RebasedEntry, { assignment }: SessionState): RebasedEntry[] {
  const shown = assignment ? { ...entry, base: entry.accepted, acceptedHunks: [] } : entry;
  return isUnchanged(shown) ? [] : [{ entry: shown, conflict }];
}
