import fs from 'node:fs';
import { dirname } from 'node:path';
import { liesIn, remove, statsOf, unlock } from './folders';

/** Makes room for files under one folder. It never goes through a link, which a command may have pointed anywhere. */
export class FolderWriter {
  private readonly folders = new Set<string>();

  constructor(private readonly top: string) {}

  /** Makes `folder` and those above it real folders, in place of whatever is there. */
  makeFolder(folder: string): void {
    if (folder === this.top || this.folders.has(folder)) return;
    if (!liesIn(folder, this.top)) throw new Error(`${folder} is outside ${this.top}.`);
    this.makeFolder(dirname(folder));
    const stats = statsOf(folder);
    if (stats?.isDirectory()) unlock(folder, stats);
    else {
      if (stats) fs.unlinkSync(folder);
      fs.mkdirSync(folder);
    }
    this.folders.add(folder);
  }

  /** Leaves `file` absent, in a real folder. */
  async makeRoom(file: string): Promise<void> {
    this.makeFolder(dirname(file));
    await this.remove(file);
  }

  async remove(file: string): Promise<void> {
    if (!this.isRealFolder(dirname(file))) return;
    if (this.folders.has(file)) this.folders.clear();
    await remove(file);
  }

  private isRealFolder(folder: string): boolean {
    if (folder === this.top || this.folders.has(folder)) return true;
    return liesIn(folder, this.top) && this.isRealFolder(dirname(folder)) && statsOf(folder)?.isDirectory() === true;
  }
}
