/*
 * Finding a path from a part of it. The disk is listed once and kept, since that is what takes long in a large
 * repository. What a session has staged is laid over the list at each question, and each answer is checked against the tree.
 */
import type { Snapshot } from 'fuzzysort';
import { followsRepository, IgnoreRules } from './ignore-rules';
import { ancestorsOf, childOf, nameOf } from './paths';
import { Ripgrep } from './ripgrep';
import type { StagedTree } from './staged-tree';

/** The files on the disk that are not ignored, and their folders, at one moment. */
export class PathIndex {
  private prepared?: Snapshot;
  private byName?: Map<string, string[]>;

  private constructor(private readonly onDisk: readonly string[]) {}

  static async read(tree: StagedTree): Promise<PathIndex> {
    const rules = new IgnoreRules(tree);
    const ripgrep = new Ripgrep({ pattern: '' }, new AbortController().signal);
    const listed = tree.disk.roots.outermost.map(async (root) => {
      const flags = followsRepository(root.folder) ? [] : ['--no-require-git', '--no-ignore-parent'];
      const [files, tracked] = await Promise.all([ripgrep.files(root.folder, [...flags, './']), rules.trackedIn(root)]);
      return [...files.map((file) => childOf(root.name, file)), ...tracked];
    });
    return new PathIndex(withFolders((await Promise.all(listed)).flat()));
  }

  /** Up to `limit` paths that hold the letters of `typed` in order, the likeliest first. */
  async matching(tree: StagedTree, typed: string, limit: number): Promise<string[]> {
    const { go, snapshot } = await import('fuzzysort');
    this.prepared ??= snapshot(this.onDisk);
    // Of two equal matches the staged one comes first, since the conversation is about it.
    const found = [stagedPaths(tree), this.prepared].flatMap((paths) => go(typed, paths, { limit, threshold: 0 }));
    const isNamed = (path: string): number => Number(nameOf(path).toLowerCase().startsWith(typed.toLowerCase()));
    found.sort((a, b) => isNamed(b.target) - isNamed(a.target) || b.score - a.score);
    return [...new Set(found.map(({ target }) => target))].filter((path) => tree.kindOf(path)).slice(0, limit);
  }

  /** The file whose path ends in the names of `ending`, if there is exactly one. */
  endingIn(tree: StagedTree, ending: string): string | undefined {
    this.byName ??= groupedByName(this.onDisk);
    const named = new Set([...(this.byName.get(nameOf(ending)) ?? []), ...tree.overlay.entries.keys()]);
    const files = [...named].filter((path) => path.endsWith(`/${ending}`) && tree.kindOf(path) === 'file');
    return files.length === 1 ? files[0] : undefined;
  }
}

function stagedPaths({ overlay }: StagedTree): string[] {
  return withFolders([...overlay.entries.keys()]);
}

function withFolders(files: readonly string[]): string[] {
  return [...new Set(files.flatMap((file) => [file, ...ancestorsOf(file)]))];
}

function groupedByName(paths: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const path of paths) {
    const group = groups.get(nameOf(path));
    if (group) group.push(path);
    else groups.set(nameOf(path), [path]);
  }
  return groups;
}
