import { dirname, join, sep } from 'node:path';
import { initialState } from '../events/session-state';
import { Contents } from '../vfs/contents';
import { Disk } from '../vfs/disk';
import { IgnoreRules } from '../vfs/ignore-rules';
import { Overlay, type Staging } from '../vfs/overlay';
import { Roots } from '../vfs/paths';
import { StagedTree } from '../vfs/staged-tree';
import { UserFiles } from '../vfs/user-files';
import { namesIn, statsOf, textOf, type Yielder } from './folders';
import { roleInGit } from './git-copy';
import type { Role } from './manifest';
import type { TreeParts } from './parts';

/** A file keeps these roles, so that no new ignore rule hides a change to it. */
const LASTING: readonly (Role | undefined)[] = ['source', 'beside', 'omitted'];

/** Decides what each file is to a tree, for one operation. */
export class FileRoles {
  private readonly known = new Map<string, Role>();

  private constructor(
    private readonly parts: TreeParts,
    private readonly side: 'real' | 'copy',
    private readonly rules: { readonly workspace: IgnoreRules; readonly beside: IgnoreRules; readonly areas: Roots },
    private readonly staged: { has(file: string): boolean },
  ) {}

  /** For the user's files, by the ignore files of `overlay`. What is `staged` is a source whatever those say. */
  static ofUserFiles(parts: TreeParts, overlay: Overlay, staged: { has(file: string): boolean }): Promise<FileRoles> {
    return FileRoles.open(parts, 'real', overlay, staged);
  }

  /** For what is in the tree, by the ignore files there. */
  static async ofCopies(parts: TreeParts): Promise<FileRoles> {
    const { layout, staging } = parts;
    const overlay = await plainView(staging, new Disk(layout.areas.roots, (file) => layout.locate(file)));
    return FileRoles.open(parts, 'copy', overlay, new Set());
  }

  private static async open(
    parts: TreeParts,
    side: FileRoles['side'],
    overlay: Overlay,
    staged: FileRoles['staged'],
  ): Promise<FileRoles> {
    const areas = new Roots(parts.layout.areas.folders.map((folder, index) => ({ name: String(index), folder })));
    const beside = new IgnoreRules(new StagedTree(await plainView(parts.staging, new Disk(areas))));
    return new FileRoles(parts, side, { workspace: new IgnoreRules(new StagedTree(overlay)), beside, areas }, staged);
  }

  async of(file: string, isFolder: boolean): Promise<Role> {
    const role = this.known.get(file) ?? (await this.decide(file, isFolder));
    this.known.set(file, role);
    return role;
  }

  /** Tells whether commands' changes in a folder have to be found. */
  async isFollowed(folder: string): Promise<boolean> {
    return ['source', 'beside', 'git'].includes(await this.of(folder, true));
  }

  /** The files and folders in the tree whose changes stay there, without those inside such a folder, or git's. */
  async *ignored(yielder: Yielder): AsyncGenerator<string> {
    const { layout, manifest } = this.parts;
    const waiting = [...layout.areas.folders];
    for (const folder of waiting) {
      await yielder.rest();
      for (const name of namesIn(layout.locate(folder))) {
        const file = folder + sep + name;
        if (manifest.get(file)?.given?.kind === 'file' || layout.areas.isGit(file)) continue;
        const isFolder = statsOf(layout.locate(file))?.isDirectory() === true;
        if (['ignored', 'shared', 'omitted'].includes(await this.of(file, isFolder))) yield file;
        else if (isFolder) waiting.push(file);
      }
    }
  }

  private async decide(file: string, isFolder: boolean): Promise<Role> {
    const { layout, manifest, repositories } = this.parts;
    const { areas } = layout;
    const earlier = manifest.get(file)?.role;
    if (earlier === 'shared' || (earlier === 'secret' && this.side === 'copy')) return earlier;
    if (this.staged.has(file)) return 'source';
    if (earlier && LASTING.includes(earlier)) return earlier;
    const above = areas.folders.includes(file) ? undefined : await this.of(dirname(file), true);
    if (above === 'ignored' || above === 'shared' || above === 'omitted' || above === 'objects') return 'ignored';
    if (areas.isGit(file)) return roleInGit(file, this.side);

    const path = areas.roots.pathOf(file);
    const unlessIgnored = path === undefined ? 'beside' : 'source';
    if (areas.holdsRoot(file)) return unlessIgnored;
    const rules = path === undefined ? this.rules.beside : this.rules.workspace;
    const entry = { path: path ?? this.rules.areas.pathOf(file) ?? '', kind: isFolder ? 'folder' : 'file' } as const;
    const isIgnored =
      (await rules.ignores(entry)) || (isFolder && ignoresItself(this.side === 'real' ? file : layout.locate(file)));
    return isIgnored && !(await repositories.tracks(file)) ? 'ignored' : unlessIgnored;
  }
}

/** An overlay that shows a disk as it is. */
export async function plainView(
  staging: Staging,
  disk: Disk,
  contents = new Contents(staging.log.store),
): Promise<Overlay> {
  return new Overlay(initialState.work, await UserFiles.open(disk), contents);
}

/** Tools mark their caches and environments with an ignore file that ignores everything, itself too. */
function ignoresItself(folder: string): boolean {
  const rules = textOf(join(folder, '.gitignore'));
  return /^\*\r?$/m.test(rules) && !/^!/m.test(rules);
}
