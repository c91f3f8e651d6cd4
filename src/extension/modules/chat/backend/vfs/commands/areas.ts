import os from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { GreenroomError } from '../../model/errors';
import { repositoryOf } from '../ignore-rules';
import { realName, type Roots } from '../roots';
import { liesIn, statsOf, textOf } from './folders';

/** The real folders that a tree stands in for: the roots, the repositories around them, and those ones' git folders. */
export class Areas {
  /** None lies in another. */
  readonly folders: readonly string[];
  /** Those of the repositories around the roots. */
  readonly gitFolders: string[] = [];
  private readonly rootFolders: readonly string[];

  constructor(roots: Roots, scratch: string) {
    this.rootFolders = roots.outermost.map(({ folder }) => folder);
    const folders = new Set<string>();
    for (const folder of this.rootFolders) {
      if (liesIn(scratch, folder)) {
        throw new GreenroomError(
          'refused',
          `Can't run commands in ${folder}: it holds Greenroom's own data, ${scratch}. Open a folder inside it.`,
        );
      }
      if (!statsOf(folder)?.isDirectory()) {
        throw new GreenroomError('not-found', `Can't run commands: the workspace's folder ${folder} is missing.`);
      }
      const top = repositoryOf(folder);
      // A repository of dotfiles is no project.
      folders.add(top === undefined || liesIn(scratch, top) || liesIn(os.homedir(), top) ? folder : top);
      if (top !== undefined) this.gitFolders.push(...gitFoldersOf(top));
    }
    const all = [...new Set([...folders, ...this.gitFolders])];
    this.folders = all.filter((folder) => !all.some((other) => other !== folder && liesIn(folder, other))).sort();
  }

  /** The area that holds the absolute `file`. */
  of(file: string): string | undefined {
    return this.folders.find((folder) => liesIn(file, folder));
  }

  /** Tells whether `file` is, or lies in, a repository's own data. */
  isGit(file: string): boolean {
    // A worktree may lie inside its repository's git folder, so only what is below a root counts there.
    if (this.rootFolders.some((folder) => liesIn(folder, file))) return false;
    const root = this.rootFolders.find((folder) => liesIn(file, folder)) ?? '';
    if ((file.slice(root.length) + sep).includes(`${sep}.git${sep}`)) return true;
    return this.gitFolders.some((folder) => folder.length > root.length && liesIn(file, folder));
  }

  /** Tells whether `file` neither lies in a root nor holds one. */
  isBesideWorkspace(file: string): boolean {
    return !this.rootFolders.some((folder) => liesIn(file, folder) || liesIn(folder, file));
  }
}

/** Where a `.git` file, as a worktree or a submodule has, says that its repository is. */
export function gitFolderNamedBy(file: string): string | undefined {
  const named = /^gitdir: (.+?)\r?$/m.exec(textOf(file))?.[1];
  return named === undefined ? undefined : realName(resolve(dirname(file), named));
}

function gitFoldersOf(repository: string): string[] {
  const own = gitFolderNamedBy(join(repository, '.git')) ?? realName(join(repository, '.git'));
  const shared = realName(resolve(own, textOf(join(own, 'commondir')).trim()));
  return [own, shared].filter((folder) => statsOf(folder)?.isDirectory());
}
