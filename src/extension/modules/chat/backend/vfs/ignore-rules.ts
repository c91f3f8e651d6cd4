import fs from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { remembered } from '../../../../../shared/maps';
import type { WorkspaceRoot } from '../events/files';
import { askGit } from '../system/git';
import { ancestorsOf, childOf, isGitName, nameOf, parentOf } from './paths';
import type { StagedTree, TreeEntry } from './staged-tree';

/** The files in any folder that say what to ignore. A later one overrides an earlier. */
export const ignoreFileNames = ['.gitignore', '.ignore'];

interface Layer {
  /** Absolute; the rules are relative to it. */
  readonly folder: string;
  readonly rules: Ignore;
}

/** What git would ignore in the staged tree, for one operation. Staged ignore files count. */
export class IgnoreRules {
  private readonly layers = new Map<string, Promise<Layer[]>>();
  private readonly ignoredFolders = new Map<string, Promise<boolean>>();
  private readonly tracked = new Map<string, Promise<Set<string>>>();

  constructor(private readonly tree: StagedTree) {}

  /** Tells whether listings and searches leave an entry out: it is ignored, and neither is nor holds a staged or tracked file. */
  async hides(entry: TreeEntry): Promise<boolean> {
    if (!(await this.ignores(entry))) return false;
    const { overlay, disk } = this.tree;
    if (overlay.entries.has(entry.path) || overlay.pathsBy('folder', [entry.path]).length > 0) return false;
    const root = disk.roots.split(entry.path)?.root;
    return !root || !(await this.trackedIn(root)).has(entry.path);
  }

  /** The files of a root that git tracks although a rule ignores them, and the folders above those. */
  trackedIn({ name, folder }: WorkspaceRoot): Promise<Set<string>> {
    return remembered(this.tracked, name, async () => {
      const args = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
      const listed = repositoryOf(folder) === undefined ? undefined : await askGit(folder, args);
      const files = (listed?.split('\0').slice(0, -1) ?? []).map((file) => childOf(name, file));
      return new Set(files.flatMap((file) => [file, ...ancestorsOf(file)]));
    });
  }

  /** Tells whether an entry, or a folder above it, is ignored. */
  async ignores(entry: TreeEntry): Promise<boolean> {
    if (!this.tree.disk.roots.split(entry.path)?.inner) return false;
    const folder = parentOf(entry.path);
    const inIgnored = remembered(this.ignoredFolders, folder, () => this.ignores({ path: folder, kind: 'folder' }));
    return (await inIgnored) || this.matches(entry);
  }

  /** Tells whether a rule ignores the entry itself, whatever holds for the folders above it. */
  private async matches({ path, kind }: TreeEntry): Promise<boolean> {
    const { roots } = this.tree.disk;
    if (!roots.split(path)?.inner) return false;
    if (isGitName(nameOf(path))) return true;
    const file = roots.fileOf(path);
    for (const { folder, rules } of await this.layersIn(parentOf(path))) {
      const inner = relative(folder, file).split(sep).join('/');
      const { ignored, unignored } = rules.test(kind === 'folder' ? `${inner}/` : inner);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** The rules that hold inside a folder, nearest first. */
  private layersIn(path: string): Promise<Layer[]> {
    return remembered(this.layers, path, async () => {
      const { roots } = this.tree.disk;
      const folder = roots.fileOf(path);
      const texts = await Promise.all(ignoreFileNames.map((name) => stagedText(this.tree, childOf(path, name))));
      const own = layerOf(folder, texts);
      if (isRepository(folder)) return [...own, ...excludesOf(folder)];
      return [...own, ...(roots.split(path)?.inner ? await this.layersIn(parentOf(path)) : layersAbove(folder))];
    });
  }
}

/** The text of a file of rules, in UTF-8; empty if there is none that can be read. */
export async function stagedText(tree: StagedTree, path: string): Promise<string> {
  if (tree.kindOf(path) !== 'file') return '';
  const { overlay } = tree;
  const found = await unlessFails(overlay.get(path), 'refused');
  return found ? new TextDecoder().decode(await overlay.contents.bytes(found.entry.staged)) : '';
}

/** The top of the git repository that is or holds an absolute `folder`. */
export function repositoryOf(folder: string): string | undefined {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** As git does, this passes over a `.git` folder without a HEAD, such as a stray one in the temporary folder. */
function isRepository(folder: string): boolean {
  const git = join(folder, '.git');
  return (
    fs.existsSync(join(git, 'HEAD')) ||
    (fs.existsSync(git) && fs.statSync(git, { throwIfNoEntry: false })?.isFile() === true)
  );
}

/** Tells whether a root is a repository, or is bound by the rules of one above it. */
export function followsRepository(root: string): boolean {
  return repositoryOf(root) === root || layersAbove(root).length > 0;
}

/** A workspace that is a subfolder of a repository is bound by the rules above it. */
function layersAbove(root: string): Layer[] {
  const top = repositoryOf(root);
  if (top === undefined) return [];
  const layers: Layer[] = [];
  for (let folder = root; folder !== top;) {
    folder = dirname(folder);
    const texts = ignoreFileNames.map((name) => diskText(join(folder, name)));
    layers.push(...layerOf(folder, texts));
  }
  // A root that its repository ignores was opened on purpose, and would otherwise look empty.
  const ignored = layers.some(({ folder, rules }) => rules.ignores(`${relative(folder, root).split(sep).join('/')}/`));
  return ignored ? [] : [...layers, ...excludesOf(top)];
}

function excludesOf(repository: string): Layer[] {
  return layerOf(repository, [diskText(join(repository, '.git', 'info', 'exclude'))]);
}

function layerOf(folder: string, texts: readonly string[]): Layer[] {
  if (!texts.some(Boolean)) return [];
  return [{ folder, rules: ignore({ ignoreCase: false, allowRelativePaths: true }).add(texts.join('\n')) }];
}

function diskText(file: string): string {
  try {
    const stats = fs.statSync(file);
    return stats.isFile() && stats.size <= limits.textBytes ? fs.readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}
