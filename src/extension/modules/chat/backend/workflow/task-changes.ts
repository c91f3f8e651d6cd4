/*
 * A worker's overlay lies over its supervisor's: what the supervisor has staged is the worker's `accepted`. So a task's
 * changes are its worker's pending hunks, and `accepted` is the base of their three-way merge.
 */
import { sameContent } from '../model/content';
import type { OverlayEntry } from '../model/overlay-entry';
import type { SessionState } from '../model/run-state';
import type { Contents } from '../vfs/contents';
import { patchBetween } from '../vfs/patch';
import { byPath } from '../vfs/paths';

/** Tells whether a worker has changed an entry, or only inherited it. */
export function isOwnChange({ accepted, staged }: OverlayEntry): boolean {
  return !sameContent(accepted, staged);
}

/** The entries that a worker has changed, sorted by path. */
export function workerChanges({ work }: SessionState): OverlayEntry[] {
  return [...work.overlay.values()].filter(isOwnChange).sort(byPath);
}

/** A worker's changes as a patch to read. */
export async function workerPatch(state: SessionState, contents: Contents): Promise<string> {
  return readablePatch(workerChanges(state), contents);
}

/** Some of a worker's changes as a patch to read, which names a binary file's change without spelling it out. */
export async function readablePatch(changes: readonly OverlayEntry[], contents: Contents): Promise<string> {
  let text = '';
  for (const { path, accepted, staged } of changes) {
    const patch = Buffer.from(await patchBetween(path, accepted, staged, contents)).toString();
    text += patch.replace(/^GIT binary patch\n.*/ms, 'Binary files differ\n');
  }
  return text;
}
