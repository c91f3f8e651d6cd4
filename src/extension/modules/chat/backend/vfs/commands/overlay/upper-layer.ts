/* The upper layer of an overlay mount holds all that was written to it. A deletion is a character device there. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn, statsOf, unlock } from '../folders';
import type { Pace } from '../pace';
import type { SpotFilter } from '../way';

/** One spot in the user's files, in an upper layer, and in another folder of the same shape. */
interface Aligned {
  readonly file: string;
  readonly upper: string;
  readonly other: string;
}

function inside({ file, upper, other }: Aligned, name: string): Aligned {
  return { file: join(file, name), upper: join(upper, name), other: join(other, name) };
}

/**
 * Moves what is to be kept from a layer into the fresh one, `other`. A layer is not tidied in place, because a folder
 * that a command made anew hides the user's, by a mark that Node can neither read nor remove.
 */
export async function carryOver(at: Aligned, keep: SpotFilter, pace: Pace): Promise<void> {
  await pace.rest();
  const stats = statsOf(at.upper);
  if (!stats) return;
  if (stats.isDirectory()) unlock(at.upper, stats);
  const isFolder = (stats.isCharacterDevice() ? statsOf(at.file) : stats)?.isDirectory() === true;
  if (await keep({ file: at.file, copy: at.upper, isFolder })) {
    if (await isOutdated(at, pace)) return;
    makeFolderLike(dirname(at.other), dirname(at.file));
    fs.renameSync(at.upper, at.other);
  } else if (stats.isDirectory() && statsOf(at.file)?.isDirectory() !== false) {
    for (const name of namesIn(at.upper)) await carryOver(inside(at, name), keep, pace);
  }
}

/** Makes a folder of a layer, and those above it. A mount shows their modes in place of the user's. */
export function makeFolderLike(folder: string, real: string): void {
  if (statsOf(folder)) return;
  makeFolderLike(dirname(folder), dirname(real));
  fs.mkdirSync(folder);
  const mode = statsOf(real)?.mode;
  if (mode !== undefined) fs.chmodSync(folder, mode | 0o700);
}

/** Tells whether the user has since written any of the files that the layer covers here. */
async function isOutdated(at: Aligned, pace: Pace): Promise<boolean> {
  if (pace.isDue) await pace.rest();
  const real = statsOf(at.file);
  const upper = real && statsOf(at.upper);
  if (!real || !upper) return false;
  if (!real.isDirectory() || !upper.isDirectory()) return real.ctimeMs > upper.ctimeMs;
  for (const name of namesIn(at.upper)) if (await isOutdated(inside(at, name), pace)) return true;
  return false;
}

/** What a layer changes inside a folder, where `other` is that folder as the mount shows it. */
export async function* changesIn(at: Aligned, skip: SpotFilter, pace: Pace): AsyncGenerator<string> {
  const written = namesIn(at.upper);
  const shown = new Set(namesIn(at.other));
  const hidden = statsOf(at.file)?.isDirectory() ? namesIn(at.file).filter((name) => !shown.has(name)) : [];
  for (const name of new Set([...written, ...hidden])) {
    if (pace.isDue) await pace.rest();
    const inner = inside(at, name);
    const stats = shown.has(name) ? statsOf(inner.upper) : undefined;
    const wasFolder = statsOf(inner.file)?.isDirectory() === true;
    const isFolder = stats?.isDirectory() === true;
    // The mount keeps the mode that a folder had when it first looked.
    if (isFolder) unlock(inner.upper, stats);
    if (await skip({ file: inner.file, copy: inner.other, isFolder: stats ? isFolder : wasFolder })) continue;
    if (!isFolder || !wasFolder) yield inner.file;
    if (isFolder) yield* changesIn(inner, skip, pace);
    else if (wasFolder) yield* everythingIn(inner.file, skip, pace);
  }
}

async function* everythingIn(folder: string, skip: SpotFilter, pace: Pace): AsyncGenerator<string> {
  for (const name of namesIn(folder)) {
    if (pace.isDue) await pace.rest();
    const file = join(folder, name);
    const isFolder = statsOf(file)?.isDirectory() === true;
    if (await skip({ file, copy: file, isFolder })) continue;
    yield file;
    if (isFolder) yield* everythingIn(file, skip, pace);
  }
}
