import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { GreenroomError } from '../model/errors';
import type { WorkspaceRoot } from '../model/workspace-root';
import { childOf, isWithin } from './paths';

/** Translates between workspace paths and places on this machine. */
export class Roots {
  /** Outermost first, so that a file inside nested roots has one path. */
  private readonly outermostFirst: readonly WorkspaceRoot[];

  constructor(readonly all: readonly WorkspaceRoot[]) {
    this.outermostFirst = all.toSorted((a, b) => a.folder.length - b.folder.length);
  }

  /** The roots that lie in no other root. */
  get outermost(): WorkspaceRoot[] {
    return this.all.filter((root) => this.pathOf(root.folder) === root.name);
  }

  /** The root that `path` starts with and the rest of it; undefined if that root has left the workspace. */
  split(path: string): { root: WorkspaceRoot; inner: string } | undefined {
    const root = this.all.find(({ name }) => isWithin(path, name));
    return root && { root, inner: root.name ? path.slice(root.name.length + 1) : path };
  }

  /** The absolute location of `path`. */
  fileOf(path: string): string {
    const place = this.split(path);
    if (place) return join(place.root.folder, place.inner);
    throw new GreenroomError(
      'not-found',
      `${path} is in a folder that is not in the workspace. Add that folder again.`,
    );
  }

  /** The path of an absolute `file` whose symlinks are resolved; undefined if it lies outside every root. */
  pathOf(file: string): string | undefined {
    for (const root of this.outermostFirst) {
      const inner = relative(root.folder, file);
      const outside = inner === '..' || inner.startsWith(`..${sep}`) || isAbsolute(inner);
      if (!outside) return childOf(root.name, inner.split(sep).join('/'));
    }
    return undefined;
  }

  /** The path of an absolute `file` under whichever name a host knows it. It need not exist. */
  pathOfAnyName(file: string): string | undefined {
    return this.pathOf(realName(file));
  }
}

/** An absolute name with its links resolved, as far as it exists. */
export function realName(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return dirname(file) === file ? file : join(realName(dirname(file)), basename(file));
  }
}
