import { basename, join, relative } from 'node:path';
import { IgnoreRules } from '../ignore-rules';
import type { Overlay } from '../overlay';
import { ancestorsOf } from '../paths';
import type { Roots } from '../roots';
import { StagedTree } from '../staged-tree';
import type { Areas } from './areas';
import { liesIn, statsOf, textOf } from './folders';
import type { TrackedFiles } from './tracked-files';
import type { Spot } from './way';

/** Tells the sources in a tree, whose changes are staged, from leftovers, which stay there for the next command. */
export class Leftovers {
  private readonly roots: Roots;
  private readonly rules: IgnoreRules;
  private readonly sources = new Set<string>();

  /** The `paths` and the overlay's entries are sources whatever the ignore rules say. */
  constructor(
    overlay: Overlay,
    paths: Iterable<string>,
    private readonly areas: Areas,
    private readonly tracked: TrackedFiles,
  ) {
    this.roots = overlay.files.disk.roots;
    this.rules = new IgnoreRules(new StagedTree(overlay));
    for (const path of [...paths, ...overlay.entries.keys()]) {
      for (const each of [path, ...ancestorsOf(path)]) this.sources.add(each);
    }
  }

  /** Tells whether a spot, with all that it holds, stays in the tree as commands left it. */
  async keeps({ file, copy, isFolder }: Spot): Promise<boolean> {
    if (this.areas.isGit(file)) return !this.holdsGitLock({ file, copy, isFolder });
    const path = this.roots.pathOf(file);
    if (path === undefined) return basename(file) === 'node_modules' && this.areas.isBesideWorkspace(file);
    if (this.sources.has(path) || !this.roots.split(path)?.inner) return false;
    const isIgnored =
      (await this.rules.ignores({ path, kind: isFolder ? 'folder' : 'file' })) || (isFolder && ignoresItself(copy));
    return isIgnored && !(await this.tracked.includes(file));
  }

  /** Tells whether nothing at a spot can be a source of the workspace. */
  async holdsNoSource(spot: Spot): Promise<boolean> {
    return this.areas.isGit(spot.file) || this.areas.isBesideWorkspace(spot.file) || this.keeps(spot);
  }

  /** A git that was killed leaves its lock, which would stop every later one. */
  private holdsGitLock({ file, copy, isFolder }: Spot): boolean {
    if (!isFolder) return file.endsWith('.lock');
    const folders = [file, ...this.areas.gitFolders.filter((folder) => liesIn(folder, file))];
    return folders.some((folder) => statsOf(join(copy, relative(file, folder), 'index.lock')));
  }
}

/** Tools mark their caches and environments with an ignore file that ignores everything, itself too. */
function ignoresItself(folder: string): boolean {
  const rules = textOf(join(folder, '.gitignore'));
  return /^\*\r?$/m.test(rules) && !/^!/m.test(rules);
}
