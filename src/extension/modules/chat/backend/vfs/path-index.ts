/*
 * Finding a path from a part of it. The disk is listed once and kept, since that is what takes long in a large
 * repository. What a session has staged is laid over the list at each question, and each answer is checked against the tree.
 */
import fuzzysort from 'fuzzysort';
import { followsRepository, IgnoreRules } from './ignore-rules';
import { childOf, nameOf, parentOf } from './paths';
import { Ripgrep } from './ripgrep';
import type { StagedTree } from './staged-tree';

/** How many paths are scored. To score all of 100,000 takes a second and 200 MB. */
const MOST_SCORED = 1000;

/** The files on the disk that are not ignored, and their folders, at one moment. */
export class PathIndex {
  private folded?: readonly string[];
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
  matching(tree: StagedTree, typed: string, limit: number): string[] {
    const lists = [withFolders([...tree.overlay.entries.keys()]), this.shortlist(fold(typed))];
    // Of two equal matches the staged one comes first, since the conversation is about it.
    const found = lists.flatMap((paths) => fuzzysort.go(typed, paths, { limit, threshold: 0 }));
    fuzzysort.cleanup();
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

  /** The paths that are worth scoring: by how plainly they hold `wanted`, and then the shortest. */
  private shortlist(wanted: string): string[] {
    this.folded ??= this.onDisk.map(fold);
    const ranks: string[][] = [[], [], [], []];
    for (const [index, path] of this.folded.entries()) {
      if (!holdsInOrder(path, wanted, 0)) continue;
      const name = path.lastIndexOf('/') + 1;
      const rank = path.startsWith(wanted, name)
        ? 0
        : path.includes(wanted)
          ? 1
          : holdsInOrder(path, wanted, name)
            ? 2
            : 3;
      const list = ranks[rank] ?? [];
      if (list.length < MOST_SCORED) list.push(this.onDisk[index] ?? '');
    }
    return ranks.flat().slice(0, MOST_SCORED);
  }
}

/** Without case or accents. */
function fold(text: string): string {
  return (/\P{ASCII}/u.test(text) ? text.normalize('NFD').replace(/\p{M}/gu, '') : text).toLowerCase();
}

function holdsInOrder(text: string, letters: string, from: number): boolean {
  let at = from;
  for (const letter of letters) {
    at = text.indexOf(letter, at) + 1;
    if (at === 0) return false;
  }
  return true;
}

/** The shortest first. */
function withFolders(files: readonly string[]): string[] {
  const paths = new Set<string>();
  for (const file of files) {
    for (let path = file; path !== '' && !paths.has(path); path = parentOf(path)) paths.add(path);
  }
  return [...paths].sort((a, b) => a.length - b.length);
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
