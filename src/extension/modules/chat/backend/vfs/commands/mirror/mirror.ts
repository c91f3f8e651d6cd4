/*
 * 1. A mirror shares no file with the user: each is a copy or a copy-on-write clone, and no link leads back.
 * 2. Its inventory says what it copied. Comparing that with the user's files finds what to copy again, and comparing it
 *    with the mirror finds what commands did.
 */
import fs from 'node:fs';
import { join, relative, sep } from 'node:path';
import { GreenroomError } from '../../../model/errors';
import { describeSize } from '../../../model/limits';
import type { Areas } from '../areas';
import { FolderWriter } from '../folder-writer';
import { namesIn, remove, statsOf } from '../folders';
import type { Launch } from '../launch';
import { Pace } from '../pace';
import { matchesStamp, outlast } from '../stamps';
import type { SpotFilter, View, Way } from '../way';
import { Copier, type Optional } from './copier';
import { findDifferences } from './differences';
import { loadInventory, saveInventory, type Inventory, type Item } from './inventory';
import { Places } from './places';

/** The variables by which programs and packages are found. An active Python environment puts the workspace in them. */
const SEARCH_VARIABLE = /^(PATH|NODE_PATH|PYTHONPATH|VIRTUAL_ENV)$/i;

/** A folder of copies that is kept in step with the user's files. It works on every system. */
export class Mirror implements Way {
  readonly name = 'mirror';
  gaps: string[] = [];
  private readonly places: Places;
  private inventory: Inventory = new Map();

  constructor(
    private readonly folder: string,
    areas: Areas,
    private readonly optional: Optional,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.places = new Places(join(folder, 'files'), areas);
  }

  get aliases(): ReadonlyMap<string, string> {
    return this.places.aliases;
  }

  async reset(keep: SpotFilter, pace: Pace): Promise<void> {
    const inventoryFile = join(this.folder, 'inventory');
    const saved = statsOf(this.places.top)?.isDirectory() ? loadInventory(inventoryFile) : undefined;
    if (!saved) {
      await remove(this.places.top);
      fs.mkdirSync(this.places.top);
    }
    this.inventory = saved ?? new Map<string, Item>();
    const hasUndone = await this.undo(keep, pace);
    const copier = new Copier(this.places, this.optional, pace);
    try {
      await copier.run(this.inventory);
    } finally {
      if (hasUndone || copier.hasChangedInventory) {
        const copiedAt = Date.now();
        saveInventory(inventoryFile, this.inventory);
        await outlast(copiedAt);
      }
    }
    const { files, bytes } = this.optional.limit;
    this.gaps = copier.leftOut.map(
      (file) => `Commands do not see ${file}: it holds more than ${files} files or ${describeSize(bytes)} to copy.`,
    );
  }

  visit<Result>(_access: 'read' | 'write', use: (view: View) => Promise<Result>): Promise<Result> {
    return use(this.places);
  }

  async changes(_view: View, skip: SpotFilter): Promise<string[]> {
    return (await findDifferences(this.places, this.inventory, skip, new Pace())).map(({ file }) => file);
  }

  userChanged(file: string): boolean {
    const area = this.places.areas.of(file) ?? file;
    let item = this.inventory.get(area);
    for (const name of relative(area, file).split(sep)) item = item instanceof Map ? item.get(name) : undefined;
    const stats = statsOf(file);
    if (!item || !stats) return Boolean(item ?? stats);
    return item instanceof Map ? !stats.isDirectory() : !matchesStamp(file, stats, item[0]);
  }

  treeTarget(file: string, target: string): string {
    return this.places.redirectLink(file, target);
  }

  launch(file: string, args: readonly string[], cwd: string): Launch {
    const folder = this.places.locate(cwd);
    return {
      file: this.places.redirectText(file),
      args: args.map((arg) => this.redirectArgument(arg)),
      cwd: folder,
      // Git must not take a repository that happens to lie above the mirror for the project's.
      env: { ...this.redirectedVariables(), PWD: folder, GIT_CEILING_DIRECTORIES: this.folder },
    };
  }

  private redirectedVariables(): Record<string, string> {
    const variables = Object.entries(this.env).flatMap(([name, value = '']) => {
      const redirected = SEARCH_VARIABLE.test(name) ? this.places.redirectText(value) : value;
      return redirected === value ? [] : [[name, redirected] as const];
    });
    return Object.fromEntries(variables);
  }

  /** Output shows the real paths, so commands come to name them, and must not reach the real files by that. */
  private redirectArgument(arg: string): string {
    const redirected = this.places.redirectText(arg);
    if (redirected === arg || this.places.needsNoQuoting) return redirected;
    throw new GreenroomError(
      'refused',
      "Can't run a command that names the workspace by its absolute path, which leads to the real files and not " +
        'to the staged ones. Use relative paths.',
    );
  }

  /** Takes out what commands did, so that the copier puts the user's files back. True if the inventory changed. */
  private async undo(keep: SpotFilter, pace: Pace): Promise<boolean> {
    const writer = new FolderWriter(this.places.top);
    let hasChangedInventory = false;
    for (const difference of (await findDifferences(this.places, this.inventory, keep, pace)).reverse()) {
      const { copy, isFolder, inventory, name } = difference;
      // All that a new folder still holds by now is to be kept.
      if (isFolder && !inventory?.has(name) && namesIn(copy).length > 0) continue;
      await writer.remove(copy);
      if (inventory?.delete(name)) hasChangedInventory = true;
    }
    return hasChangedInventory;
  }
}
