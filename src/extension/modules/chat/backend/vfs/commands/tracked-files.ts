import { execFile } from 'node:child_process';
import { dirname, relative } from 'node:path';
import { promisify } from 'node:util';
import { repositoryOf } from '../ignore-rules';
import { withSlashes } from './folders';

/** What the user's repositories track, for one operation. Git is asked once for each, and only if it has to be. */
export class TrackedFiles {
  private readonly listings = new Map<string, Promise<string[]>>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** Tells whether git tracks the absolute `file`, or something inside it. */
  async includes(file: string): Promise<boolean> {
    const repository = repositoryOf(dirname(file));
    if (repository === undefined) return false;
    const listing = this.listings.get(repository) ?? this.list(repository);
    this.listings.set(repository, listing);
    const sorted = await listing;
    const path = withSlashes(relative(repository, file));
    return firstFrom(sorted, path) === path || firstFrom(sorted, `${path}/`)?.startsWith(`${path}/`) === true;
  }

  private async list(repository: string): Promise<string[]> {
    // A repository's config can name a program as its file monitor.
    const args = ['-c', 'core.fsmonitor=false', '-C', repository, 'ls-files', '-z'];
    const env = Object.fromEntries(Object.entries(this.env).filter(([name]) => !name.startsWith('GIT_')));
    try {
      const { stdout } = await promisify(execFile)('git', args, { env, maxBuffer: Infinity, windowsHide: true });
      return stdout.split('\0').sort();
    } catch {
      // Without git, or with a repository that it refuses, the ignore rules alone decide.
      return [];
    }
  }
}

/** The first of the `sorted` texts that does not come before `text`. */
function firstFrom(sorted: readonly string[], text: string): string | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') < text) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}
