/*
 * 1. Each command mounts the tree's upper layers over the real folders, at their real paths, for itself alone.
 * 2. This process writes only to the layers, or to the same mounts at another path, so no slip of its own can
 *    write the user's files.
 * 3. The layers are rearranged only while no command runs. Looking at them takes a mount that cannot write.
 */
import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Areas } from '../areas';
import { remove, statsOf, unlock } from '../folders';
import type { Launch } from '../launch';
import { Pace } from '../pace';
import { changedAfter, outlastByTouching } from '../stamps';
import type { SpotFilter, View, Way } from '../way';
import { WHOLE_SYSTEM, withMounts } from './bubblewrap';
import { carryOver, changesIn, makeFolderLike } from './upper-layer';

/** Overlay mounts through bubblewrap, on Linux. They cost the same in a workspace of any size. */
export class OverlayMount implements Way {
  readonly name = 'overlay';
  readonly aliases = new Map<string, string>();
  readonly gaps = [];
  private resetAt = 0;

  constructor(
    private readonly folder: string,
    private readonly areas: Areas,
    private readonly bwrap: string,
  ) {}

  async reset(keep: SpotFilter, pace: Pace): Promise<void> {
    // `Date.now` rounds down, and a file that was written just before must not count as written after.
    this.resetAt = Date.now() + 1;
    const [upper, work] = [join(this.folder, 'upper'), join(this.folder, 'work')];
    const old = join(work, 'old');
    await remove(work);
    fs.mkdirSync(work);
    if (statsOf(upper)) fs.renameSync(upper, old);
    fs.mkdirSync(upper);
    // This is quick, and stopping half way would lose what was to be kept.
    const unstoppable = new Pace();
    for (const file of this.areas.folders) {
      const other = this.partOf(upper, file);
      await carryOver({ file, upper: this.partOf(old, file), other }, keep, unstoppable);
      makeFolderLike(other, file);
      fs.mkdirSync(this.partOf(join(this.folder, 'view'), file), { recursive: true });
    }
    await outlastByTouching(this.resetAt, work);
    await pace.rest();
  }

  /** Files go straight into the layer, which saves a mount, unless a folder has to replace something on their way. */
  add<Result>(files: readonly string[], use: (view: View) => Promise<Result>): Promise<Result> {
    if (!files.every((file) => this.isInPlainFolder(file))) return this.visit('write', use);
    for (const file of files) makeFolderLike(dirname(this.upperOf(file)), dirname(file));
    return use({ top: join(this.folder, 'upper'), locate: (file) => this.upperOf(file) });
  }

  visit<Result>(access: 'read' | 'write', use: (view: View) => Promise<Result>): Promise<Result> {
    const view = join(this.folder, 'view');
    const mounts = this.areas.folders.flatMap((area) => this.mountOf(area, this.partOf(view, area), access));
    return withMounts(this.bwrap, mounts, (root) =>
      use({ top: root + view, locate: (file) => this.partOf(root + view, file) }),
    );
  }

  async changes(view: View, skip: SpotFilter): Promise<string[]> {
    const files: string[] = [];
    for (const area of this.areas.folders) {
      const at = { file: area, upper: this.upperOf(area), other: view.locate(area) };
      for await (const file of changesIn(at, skip, new Pace())) files.push(file);
    }
    return files;
  }

  userChanged(file: string): boolean | 'unsure' {
    const stats = statsOf(file);
    if (stats) return !stats.isDirectory() && changedAfter(stats, this.resetAt);
    let above = dirname(file);
    while (!statsOf(above)) above = dirname(above);
    if (!changedAfter(fs.lstatSync(above), this.resetAt)) return false;
    // A file that the mount copied up to be written keeps the time at which the user's was last read.
    const upper = statsOf(this.upperOf(file));
    return (upper?.isFile() === true && upper.atimeMs < this.resetAt) || 'unsure';
  }

  treeTarget(_file: string, target: string): string {
    return target;
  }

  launch(file: string, args: readonly string[], cwd: string): Launch {
    const mounts = this.areas.folders.flatMap((area) => this.mountOf(area, area, 'write'));
    return {
      file: this.bwrap,
      args: [...WHOLE_SYSTEM, ...mounts, '--chdir', cwd, '--', file, ...args],
      cwd: this.areas.of(cwd) ?? cwd,
      env: {},
    };
  }

  /** Deletes the old layer, and the folders that the system leaves, which not even their owner may list. */
  close(): Promise<void> {
    return remove(join(this.folder, 'work'));
  }

  /** Tells whether each name above `file` is a folder or absent, both among the user's files and in the layer. */
  private isInPlainFolder(file: string): boolean {
    const folder = dirname(file);
    if (this.areas.of(folder) === undefined || folder === file) return true;
    const isPlain = [folder, this.upperOf(folder)].every((each) => statsOf(each)?.isDirectory() !== false);
    return isPlain && this.isInPlainFolder(folder);
  }

  private mountOf(area: string, destination: string, access: 'read' | 'write'): string[] {
    const [lower, upper] = [['--overlay-src', area], this.upperOf(area)];
    unlock(upper, fs.lstatSync(upper));
    if (access === 'read') return [...lower, '--overlay-src', upper, '--ro-overlay', destination];
    // Mounting empties the work folder, so two mounts cannot share one.
    return [...lower, '--overlay', upper, fs.mkdtempSync(join(this.folder, 'work', 'mount-')), destination];
  }

  private upperOf(file: string): string {
    return this.partOf(join(this.folder, 'upper'), file);
  }

  /** The place of `file` in a folder that has a numbered part for each area. */
  private partOf(folder: string, file: string): string {
    const area = this.areas.of(file) ?? file;
    return join(folder, String(this.areas.folders.indexOf(area)), relative(area, file));
  }
}
