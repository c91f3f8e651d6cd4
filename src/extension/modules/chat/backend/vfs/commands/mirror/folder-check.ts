import { sep } from 'node:path';
import { isLocked, namesIn, statsOf } from '../folders';
import { hasStamp, isFresh, STAMP_LENGTH, stampOf, type Stamp } from '../stamps';
import { splitNames } from './inventory';

/** What one folder is expected to hold. It is plain data, for any thread to check. */
export interface FolderCheck {
  readonly folder: string;
  readonly subfolders: readonly string[];
  /** The names of its files, packed. */
  readonly names: string;
  /** Those files' stamps. Without them, only the names are checked. */
  readonly stamps?: Float64Array;
  /** A stamp of the folder's own that vouches for its names. */
  readonly listed?: Stamp;
}

/** Whether a folder is as expected. A stamp says that it is, and can vouch for its names next time. */
export type Verdict = boolean | Stamp;

/** On Windows, a FAT folder keeps its times when its names change. */
const FOLDER_TIMES_TELL = process.platform !== 'win32';

/** Checks one folder, but not what its subfolders hold. */
export function checkFolder(check: FolderCheck): Verdict {
  const stats = statsOf(check.folder);
  if (!stats?.isDirectory() || isLocked(stats)) return false;
  if (check.listed && hasStamp(stats, check.listed)) return hasStamps(check);
  const canVouch = FOLDER_TIMES_TELL && !isFresh(stats);
  return hasNames(check) && hasStamps(check) && (canVouch ? stampOf(stats) : true);
}

function hasNames({ folder, subfolders, names }: FolderCheck): boolean {
  const expected = new Set([...subfolders, ...splitNames(names)]);
  const found = namesIn(folder);
  return found.length === expected.size && found.every((name) => expected.has(name));
}

function hasStamps({ folder, names, stamps }: FolderCheck): boolean {
  if (!stamps) return true;
  return splitNames(names).every((name, index) => {
    const stats = statsOf(folder + sep + name);
    return stats !== undefined && hasStamp(stats, stamps, index * STAMP_LENGTH);
  });
}
