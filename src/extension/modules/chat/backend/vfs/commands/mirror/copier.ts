import fs, { type Stats } from 'node:fs';
import { sep } from 'node:path';
import { FolderWriter } from '../folder-writer';
import { exceeds, isClosed, measure, namesIn, statsOf, type Bulk } from '../folders';
import { makeLink } from '../links';
import type { Pace } from '../pace';
import { isFresh, matchesStamp, safeStampOf, stampOf } from '../stamps';
import { borrowObjects, isObjectStore, redirectedGitText, staysOut } from './git-copy';
import { Inventory, isStamped, type Stamped } from './inventory';
import type { Places } from './places';
import { redirectedPythonText } from './python-environment';
import { surveyUserFiles, type Survey } from './survey';

/** What a mirror may do without, if it is larger than `limit`. */
export interface Optional {
  readonly limit: Bulk;
  includes(file: string, isFolder: boolean): Promise<boolean>;
}

/** A larger file is copied off this thread. */
const QUICK_COPY_BYTES = 1024 * 1024;

/** One pass that brings a mirror up to date with the user's files. The inventory is true wherever the pass stops. */
export class Copier {
  readonly leftOut: string[] = [];
  private readonly writer: FolderWriter;
  private survey: Survey = new Map();

  constructor(
    private readonly places: Places,
    private readonly optional: Optional,
    private readonly pace: Pace,
  ) {
    this.writer = new FolderWriter(places.top);
  }

  async run(inventory: Inventory): Promise<void> {
    this.survey = await surveyUserFiles(this.places, inventory, this.pace);
    for (const area of this.places.areas.folders) {
      const stats = statsOf(area);
      if (stats) await this.update(inventory, area, area, this.places.locate(area), stats, false);
    }
  }

  /** `fits` says that a folder above was measured, and found small enough. */
  private async updateFolder(inventory: Inventory, folder: string, copy: string, fits: boolean): Promise<void> {
    const names = this.survey.get(inventory) ?? (await this.dropAbsent(inventory, folder, copy));
    for (const name of names) {
      if (this.pace.isDue) await this.pace.rest();
      const file = folder + sep + name;
      const stats = statsOf(file);
      const item = inventory.get(name);
      if (!stats) await this.drop(inventory, name, copy + sep + name);
      else if (!isStamped(item) || !confirm(inventory, name, item, file, stats)) {
        await this.update(inventory, name, file, copy + sep + name, stats, fits);
      } else if (!item.copy) this.leftOut.push(file);
    }
  }

  /** Gives the names that a folder has now. Removals come first, since where case is ignored a new name may be an old one's. */
  private async dropAbsent(inventory: Inventory, folder: string, copy: string): Promise<Set<string>> {
    const all = namesIn(folder);
    const names = new Set(this.places.areas.isGit(folder) ? all.filter((name) => !staysOut(folder + sep + name)) : all);
    for (const name of inventory.names()) if (!names.has(name)) await this.drop(inventory, name, copy + sep + name);
    return names;
  }

  private async update(
    inventory: Inventory,
    name: string,
    file: string,
    copy: string,
    stats: Stats,
    fits: boolean,
  ): Promise<void> {
    const item = inventory.get(name);
    if (stats.isDirectory() && item instanceof Inventory) return this.updateFolder(item, file, copy, fits);
    if (stats.isDirectory() && item === 'borrowed') return;
    await this.drop(inventory, name, copy);

    const isGit = this.places.areas.isGit(file);
    const mayBeLarge = stats.isDirectory() || stats.size > this.optional.limit.bytes;
    const isOptional = !fits && !isGit && mayBeLarge && (await this.optional.includes(file, stats.isDirectory()));
    if (isOptional && exceeds(await measure(file, this.pace, this.optional.limit), this.optional.limit)) {
      this.leftOut.push(file);
      inventory.set(name, { real: { stamp: stampOf(stats) } });
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      const real = safeStampOf(file, stats);
      const copied = await this.copyLeaf(file, copy, stats, isGit);
      if (copied) inventory.set(name, { real, copy: stampOf(copied) });
    } else if (stats.isDirectory() && isGit && isObjectStore(file)) {
      await this.writer.makeRoom(copy);
      borrowObjects(file, copy);
      inventory.set(name, 'borrowed');
    } else if (stats.isDirectory()) {
      const inside = new Inventory(isGit || isOptional);
      this.writer.makeFolder(copy);
      inventory.set(name, inside);
      await this.updateFolder(inside, file, copy, fits || isOptional);
    }
  }

  /** Undefined if the user's file has gone, or is closed to us. */
  private async copyLeaf(file: string, copy: string, stats: Stats, isGit: boolean): Promise<Stats | undefined> {
    await this.writer.makeRoom(copy);
    try {
      const redirectedText = isGit ? redirectedGitText : redirectedPythonText;
      const text = stats.isFile() ? redirectedText(file, this.places) : undefined;
      if (stats.isSymbolicLink()) makeLink(copy, this.places.redirectLink(file, fs.readlinkSync(file)), file);
      else if (text !== undefined) fs.writeFileSync(copy, text, { mode: stats.mode });
      else if (stats.size <= QUICK_COPY_BYTES) fs.copyFileSync(file, copy, fs.constants.COPYFILE_FICLONE);
      else await fs.promises.copyFile(file, copy, fs.constants.COPYFILE_FICLONE);
      // Build tools compare these times.
      fs.lutimesSync(copy, stats.atimeMs / 1000, Math.max(0, stats.mtimeMs) / 1000);
      return fs.lstatSync(copy);
    } catch (error) {
      if (!isClosed(error)) throw error;
      await this.writer.remove(copy);
      return undefined;
    }
  }

  private async drop(inventory: Inventory, name: string, copy: string): Promise<void> {
    if (inventory.delete(name)) await this.writer.remove(copy);
  }
}

/** Tells whether the user's file is as it was copied. Once it is no longer fresh, it need not be hashed again. */
function confirm(inventory: Inventory, name: string, item: Stamped, file: string, stats: Stats): boolean {
  const hasAged = item.real.hash !== undefined && !isFresh(stats);
  if (!matchesStamp(file, stats, item.real)) return false;
  if (hasAged) inventory.set(name, { ...item, real: { stamp: item.real.stamp } });
  return true;
}
