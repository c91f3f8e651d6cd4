/* Telling a folder or file that was renamed from one that was copied or replaced, without writing in it. */
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { listFolder, statOf } from './files';

/** How workspace files end. */
export const workspaceFileEnding = '.code-workspace';

/** A rename is looked for in the last few parts of a path, and not in huge folders, so that opening stays quick. */
const searchedLevels = 3;
const searchedEntries = 2000;

/** Checks a stored `TrackedPath`. */
export const trackedPathSchema = z.object({
  path: z.string().min(1),
  /**
   * Device, inode and birth time. A rename keeps all three, a copy has another inode, and a reused inode has another
   * birth time. It is absent where it would prove nothing: without a birth time, or for a file with hard links.
   */
  fingerprint: z.string().optional(),
});

/** A folder or file as it was once seen. */
export type TrackedPath = z.infer<typeof trackedPathSchema>;

/** What is at `given` now, under its real path. */
export async function trackPath(given: string): Promise<TrackedPath | undefined> {
  const stats = await statOf(given);
  if (!stats) return undefined;
  const real = await fs.realpath(given);
  if (stats.birthtimeNs <= 0n || (stats.isFile() && stats.nlink > 1n)) return { path: real };
  return { path: real, fingerprint: [stats.dev, stats.ino, stats.birthtimeNs].join(':') };
}

/** `given` with the symlinks resolved in as much of it as still exists. */
export async function realPathOf(given: string): Promise<string> {
  const tracked = await trackPath(given);
  const parent = path.dirname(given);
  return tracked?.path ?? (parent === given ? given : path.join(await realPathOf(parent), path.basename(given)));
}

/** Tells whether the two are certainly the same folder or file. */
export function hasSameFingerprint(
  a: Omit<TrackedPath, 'path'> | undefined,
  b: Omit<TrackedPath, 'path'> | undefined,
): boolean {
  return a?.fingerprint !== undefined && a.fingerprint === b?.fingerprint;
}

/** The last item with the fingerprint of `tracked`. Failing that, the last at its path, unless that one has moved away. */
export async function findTracked<T>(
  items: readonly T[],
  trackedOf: (item: T) => TrackedPath,
  tracked: TrackedPath,
): Promise<T | undefined> {
  const certain = items.findLast((item) => hasSameFingerprint(trackedOf(item), tracked));
  if (certain) return certain;
  const atPath = items.findLast((item) => trackedOf(item).path === tracked.path);
  return atPath && !(await findMoved(trackedOf(atPath))) ? atPath : undefined;
}

/** Where `tracked` is now, if it or a near parent was renamed, or it was moved into a folder beside it. */
export async function findMoved(tracked: TrackedPath): Promise<TrackedPath | undefined> {
  if (tracked.fingerprint === undefined) return undefined;
  for await (const candidate of pathsNear(tracked.path)) {
    // An editor that saves by renaming the old file to a backup name has not moved the workspace.
    if (tracked.path.endsWith(workspaceFileEnding) && !candidate.endsWith(workspaceFileEnding)) continue;
    // A neighbour that cannot be looked at is no reason to fail.
    const found = await trackPath(candidate).catch(() => undefined);
    if (hasSameFingerprint(found, tracked) && found?.path !== tracked.path) return found;
  }
  return undefined;
}

/** The path that lies relative to `to` as `other` lies relative to `from`. */
export function movedAlong(other: string, from: string, to: string): string {
  return path.resolve(to, path.relative(from, other));
}

/** `folder` and every folder above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpFrom(parent)];
}

async function* pathsNear(old: string): AsyncGenerator<string> {
  for (const renamed of foldersUpFrom(old).slice(0, searchedLevels)) {
    const parent = path.dirname(renamed);
    for (const name of (await listFolder(parent)).slice(0, searchedEntries)) {
      yield path.join(parent, name, path.relative(renamed, old));
      if (renamed === old) yield path.join(parent, name, path.basename(old));
    }
  }
}
