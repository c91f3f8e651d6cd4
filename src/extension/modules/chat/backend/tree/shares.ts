/*
 * 1. A heavy ignored folder is not copied. Each command mounts an overlay there: the user's folder below, and above it
 *    a layer that takes what commands write.
 * 2. An overlay does not notice later changes to its layers, which is why each command has a mount of its own.
 */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { hashOf } from '../events/blob';
import { hasSecretName } from '../vfs/secrets';
import { Copies, removeFolder } from './copies';
import {
  exceeds,
  FOLDER,
  liesIn,
  namesIn,
  statsOf,
  unlessInaccessible,
  walk,
  withSlashes,
  type FileTotals,
  type Yielder,
} from './folders';
import type { TreeLayout } from './layout';
import type { Manifest } from './manifest';
import { canBeLayer, type OverlayMount } from './sandbox/bubblewrap';
import { isInstalled } from './toolchains';

/** A lighter folder is copied, which is quick, and lets commands remove it. */
export const HEAVY: FileTotals = { files: 1000, bytes: 32 * 1024 ** 2 };
/** Each mount costs every command a little. */
const MOST_SHARES = 32;
/** After a search for the user's writes, the next waits this many times as long as the search took. */
const TAKEOVER_SHARE = 20;

/** The folders that a tree shares copy-on-write. */
export class SharedFolders {
  private nextTakeover = 0;

  /** `layers` is the folder for what commands write. `areOffered` says that this machine can mount overlays. */
  constructor(
    private readonly layers: string,
    private readonly layout: TreeLayout,
    private readonly manifest: Manifest,
    private readonly areOffered: boolean,
  ) {}

  /** The shared folder that is or holds `file`. */
  of(file: string): string | undefined {
    return this.manifest.all('shared').find((folder) => liesIn(file, folder));
  }

  /** Where this process finds what commands wrote at `file`. */
  locate(file: string): string {
    const folder = this.of(file);
    return folder === undefined ? this.layout.locate(file) : this.upperOf(folder) + file.slice(folder.length);
  }

  /** Tells whether the folder at `place` is worth sharing, and may be. A secret in it would have to be hidden. */
  async suits(place: string, yielder: Yielder): Promise<boolean> {
    if (!this.areOffered || this.manifest.all('shared').length >= MOST_SHARES) return false;
    // An overlay cannot copy up what belongs to another user.
    if (![place, this.layers].every(canBeLayer) || statsOf(place)?.uid !== process.getuid?.()) return false;
    if (!(await exceeds(place, HEAVY, yielder))) return false;
    for await (const { file, stats } of walk(place, yielder, (folder) => !isInstalled(folder))) {
      if (stats.isFile() && hasSecretName(withSlashes(file))) return false;
    }
    return true;
  }

  /** The layers through which another tree can show `folder` as this one does. */
  layersOf(folder: string): string[] {
    return [this.upperOf(folder), ...(this.manifest.get(folder)?.lowers ?? [])];
  }

  /** What one program has to mount. A folder that a command has moved away is left out. */
  mounts(): OverlayMount[] {
    const present = this.manifest.all('shared').filter((folder) => statsOf(this.layout.locate(folder))?.isDirectory());
    return present.map((folder) => {
      const [upper = '', ...lowers] = this.layersOf(folder);
      for (const each of [upper, join(this.layers, 'mounts')]) fs.mkdirSync(each, { recursive: true });
      // Mounting empties the work folder, so two mounts cannot share one.
      const own = fs.mkdtempSync(join(this.layers, 'mounts', 'mount-'));
      const [work, point, empty] = [join(own, 'work'), join(own, 'point'), join(own, 'empty')];
      for (const each of [work, point, empty]) fs.mkdirSync(each);
      return {
        lowers: [...lowers.filter((lower) => statsOf(lower)?.isDirectory()), empty],
        upper,
        work,
        point,
        to: folder,
      };
    });
  }

  /** When a command moves a folder, only the empty mount point of a shared folder inside moves. This mounts it there again. */
  async followMoves(ignored: AsyncIterable<string>): Promise<void> {
    const { manifest, layout } = this;
    const gone = manifest.all('shared').filter((folder) => !statsOf(layout.locate(folder)));
    for await (const file of gone.length > 0 ? ignored : []) {
      const [place, from] = [layout.locate(file), gone.find((folder) => basename(folder) === basename(file))];
      if (from === undefined || manifest.get(file) || !statsOf(place)?.isDirectory() || namesIn(place).length > 0)
        continue;
      gone.splice(gone.indexOf(from), 1);
      manifest.set(file, { role: 'shared', copy: FOLDER, lowers: this.layersOf(from) });
    }
  }

  /** Makes the user's file show again where they have written it after a command did. */
  async takeOver(yielder: Yielder): Promise<void> {
    const startedAt = performance.now();
    if (startedAt < this.nextTakeover) return;
    for (const folder of this.manifest.all('shared')) {
      const upper = this.upperOf(folder);
      const realOf = (copy: string): string => folder + copy.slice(upper.length);
      const enters = (copy: string): boolean => statsOf(realOf(copy))?.isDirectory() === true;
      for await (const { file: copy, stats } of walk(upper, yielder, enters)) {
        const real = stats.isDirectory() ? undefined : statsOf(realOf(copy));
        if (real && real.ctimeMs > stats.ctimeMs) await replace(new Copies(upper), copy, realOf(copy), real);
      }
    }
    const took = performance.now() - startedAt;
    this.nextTakeover = took < TAKEOVER_SHARE ? 0 : startedAt + took * TAKEOVER_SHARE;
  }

  /** Forgets the layer of a folder that is no longer shared. */
  drop(folder: string): Promise<void> {
    return removeFolder(this.upperOf(folder));
  }

  /** Deletes what the mounts needed, once no program is left. */
  tidy(): Promise<void> {
    return removeFolder(join(this.layers, 'mounts'));
  }

  private upperOf(folder: string): string {
    return join(this.layers, hashOf(folder).slice(0, 12));
  }
}

/** It copies, since a folder that a command made anew would go on hiding the user's file. */
async function replace(layer: Copies, copy: string, file: string, stats: fs.Stats): Promise<void> {
  const target = stats.isSymbolicLink() ? unlessInaccessible(() => fs.readlinkSync(file)) : undefined;
  if (target !== undefined) await layer.link(copy, target, false);
  else if (stats.isFile()) await layer.copy(file, copy, { size: stats.size, time: stats.mtimeMs });
  else await layer.remove(copy);
}
