import type { Disk, PathKind } from './disk';
import type { Overlay } from './overlay';
import { ancestorsOf, childOf, nameOf, parentOf } from './paths';

/** A path and the kind of thing that it holds. */
export interface TreeEntry {
  readonly path: string;
  readonly kind: PathKind;
}

/** The shape of the workspace as the agent sees it: the disk under the overlay. A staged file implies its folders. */
export class StagedTree {
  readonly disk: Disk;
  private index?: { edition: number; folders: Map<string, Map<string, PathKind | undefined>> };

  constructor(readonly overlay: Overlay) {
    this.disk = overlay.files.disk;
  }

  kindOf(path: string): PathKind | undefined {
    if (path === '') return 'folder';
    const staged = this.stagedIn(parentOf(path));
    return staged?.has(nameOf(path)) ? staged.get(nameOf(path)) : this.disk.kindOf(path);
  }

  /** What a folder holds, sorted by name. */
  children(folder: string): TreeEntry[] {
    const roots = this.disk.roots;
    const kinds: Map<string, PathKind | undefined> = roots.split(folder)
      ? this.disk.children(folder)
      : new Map(folder === '' ? roots.outermost.map(({ name }) => [name, 'folder']) : []);
    for (const [name, kind] of this.stagedIn(folder) ?? []) kinds.set(name, kind);
    return [...kinds.keys()].sort().flatMap((name) => {
      const kind = kinds.get(name);
      return kind ? [{ path: childOf(folder, name), kind }] : [];
    });
  }

  /** Everything under `folder`, each folder before what it holds, leaving out whatever `enter` turns down. */
  async *walk(folder: string, enter?: (entry: TreeEntry) => Promise<boolean>): AsyncGenerator<TreeEntry> {
    for (const entry of this.children(folder)) {
      if (enter && !(await enter(entry))) continue;
      yield entry;
      if (entry.kind === 'folder') yield* this.walk(entry.path, enter);
    }
  }

  /** The names in `folder` that the overlay speaks for; undefined stands for a deletion. */
  private stagedIn(folder: string): ReadonlyMap<string, PathKind | undefined> | undefined {
    if (this.index?.edition !== this.overlay.edition) {
      const folders = new Map<string, Map<string, PathKind | undefined>>();
      const set = (path: string, kind: PathKind | undefined): void => {
        const names = folders.get(parentOf(path)) ?? new Map<string, PathKind | undefined>();
        folders.set(parentOf(path), names.set(nameOf(path), kind));
      };
      const entries = [...this.overlay.entries.values()];
      for (const { path, staged } of entries) set(path, staged?.kind);
      for (const { path, staged } of entries) if (staged) for (const above of ancestorsOf(path)) set(above, 'folder');
      this.index = { edition: this.overlay.edition, folders };
    }
    return this.index.folders.get(folder);
  }
}
