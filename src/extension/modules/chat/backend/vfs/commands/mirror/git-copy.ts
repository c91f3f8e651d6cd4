/* A mirror's git folder is a copy that borrows the real one's objects, and that names no real place to write to. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gitFolderNamedBy } from '../areas';
import { statsOf, textOf, withSlashes } from '../folders';
import type { Places } from './places';

/** The files in which git may name a working tree or another git folder. */
const POINTERS = ['gitdir', 'commondir', 'config', 'config.worktree'];

/** Tells whether something in a git folder stays out of the mirror: a passing lock, or the store of large files. */
export function staysOut(file: string): boolean {
  return file.endsWith('.lock') || (basename(file) === 'lfs' && isGitFolder(dirname(file)));
}

/** Tells whether a folder in a git folder holds a repository's objects. */
export function isObjectStore(folder: string): boolean {
  return basename(folder) === 'objects' && isGitFolder(dirname(folder));
}

/** Makes `copy` an object store that reads from `real` and writes to itself. */
export function borrowObjects(real: string, copy: string): void {
  for (const name of ['info', 'pack']) fs.mkdirSync(join(copy, name), { recursive: true });
  fs.writeFileSync(join(copy, 'info', 'alternates'), `${withSlashes(real)}\n`);
}

/** The text that the mirror needs in a file of git's, if that may differ from the real one's. */
export function redirectedGitText(file: string, places: Places): string | undefined {
  if (POINTERS.includes(basename(file))) return places.redirectText(textOf(file));
  const folder = basename(file) === '.git' ? gitFolderNamedBy(file) : undefined;
  if (folder === undefined) return undefined;
  // Git would write to a repository that is not mirrored, so it is better that it finds none.
  const mirrored = places.areas.of(folder) === undefined ? 'outside-the-workspace' : places.locate(folder);
  return `gitdir: ${withSlashes(mirrored)}\n`;
}

function isGitFolder(folder: string): boolean {
  return ['HEAD', 'config'].every((name) => statsOf(join(folder, name))?.isFile());
}
