/*
 * 1. A mirror shares no file with the user: each is a copy or a copy-on-write clone, and no link leads back.
 * 2. Its inventory says what it copied. Comparing that with the user's files finds what to copy again, and comparing it
 *    with the mirror finds what commands did.
 * 3. A file's copy goes unchecked at a reset only if the same user's last harvest found its folder unchanged, and
 *    nothing has run since. The folder's names are checked even then, in case a cleaner of caches has been by.
 */
import fs from 'node:fs';
import { join, relative, sep } from 'node:path';
import { GreenroomError } from '../../../model/errors';
import { sizeInWords } from '../../../model/wording';
import type { Areas } from '../areas';
import { FolderWriter } from '../folder-writer';
import { namesIn, remove, statsOf, unlessClosed } from '../folders';
import type { Launch } from '../launch';
import { Pace } from '../pace';
import { matchesStamp, outlast } from '../stamps';
import type { SpotFilter, View, Way } from '../way';
import { Copier, type Optional } from './copier';
import { findDifferences } from './differences';
import { Inventory, isStamped, type Item } from './inventory';
import { Places } from './places';
import { surveyCopies } from './survey';

/** The variables by which programs and packages are found. An active Python environment puts the workspace in them. */
const SEARCH_VARIABLE = /^(PATH|NODE_PATH|PYTHONPATH|VIRTUAL_ENV)$/i;

/** A folder of copies that is kept in step with the user's files. It works on every system. */
export class Mirror implements Way {
  readonly name = 'mirror';
  gaps: string[] = [];
  private readonly places: Places;
  private inventory = new Inventory();
  /** The user's folders whose copies the last harvest found unchanged. */
  private unchanged: readonly string[] = [];

  /** `user` names a session's version in one run of Greenroom, so it never outlives a loss of power. */
  constructor(
    private readonly folder: string,
    private readonly user: string,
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
    const saved = statsOf(this.places.top)?.isDirectory() ? Inventory.load(inventoryFile) : undefined;
    if (!saved) {
      await remove(this.places.top);
      fs.mkdirSync(this.places.top);
    }
    this.inventory = saved ?? new Inventory();
    await this.undo(keep, pace);
    const copier = new Copier(this.places, this.optional, pace);
    try {
      await copier.run(this.inventory);
    } finally {
      if (this.inventory.isUnsaved) {
        const copiedAt = Date.now();
        this.inventory.save(inventoryFile);
        await outlast(copiedAt);
      }
    }
    const { files, bytes } = this.optional.limit;
    this.gaps = copier.leftOut.map(
      (file) => `Commands do not see ${file}: it holds more than ${files} files or ${sizeInWords(bytes)} to copy.`,
    );
  }

  visit<Result>(_access: 'read' | 'write', use: (view: View) => Promise<Result>): Promise<Result> {
    return use(this.places);
  }

  add<Result>(_files: readonly string[], use: (view: View) => Promise<Result>): Promise<Result> {
    return use(this.places);
  }

  async changes(_view: View, skip: SpotFilter): Promise<string[]> {
    const pace = new Pace();
    const { survey, unchanged } = await surveyCopies(this.places, this.inventory, { skip, pace });
    this.unchanged = unchanged;
    return (await findDifferences(this.places, this.inventory, survey, skip, pace)).map(({ file }) => file);
  }

  userChanged(file: string): boolean {
    const area = this.places.areas.of(file) ?? file;
    let item: Item | undefined = this.inventory.get(area);
    for (const name of relative(area, file).split(sep)) item = item instanceof Inventory ? item.get(name) : undefined;
    const stats = statsOf(file);
    if (!item || !stats) return Boolean(item ?? stats);
    return isStamped(item) ? !matchesStamp(file, stats, item.real) : !stats.isDirectory();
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

  async close(isAsHarvested: boolean): Promise<void> {
    if (!isAsHarvested) return;
    // The list only saves time, and one that is cut short names fewer folders.
    const list = [this.user, ...this.unchanged, ''].join('\0');
    await fs.promises.writeFile(this.unchangedFile, list).catch(() => undefined);
  }

  private get unchangedFile(): string {
    return join(this.folder, 'unchanged');
  }

  /** What `close` left for this user. It holds for one reset. */
  private takeUnchanged(): Set<string> {
    const [user, ...folders] = unlessClosed(() => fs.readFileSync(this.unchangedFile, 'utf8'))?.split('\0') ?? [];
    fs.rmSync(this.unchangedFile, { force: true });
    return new Set(user === this.user ? folders.slice(0, -1) : []);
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

  /** Takes out what commands did, so that the copier puts the user's files back. */
  private async undo(keep: SpotFilter, pace: Pace): Promise<void> {
    const writer = new FolderWriter(this.places.top);
    const trusted = this.takeUnchanged();
    const { survey } = await surveyCopies(this.places, this.inventory, { skip: keep, trusted, pace });
    for (const difference of (await findDifferences(this.places, this.inventory, survey, keep, pace)).reverse()) {
      const { copy, isFolder, inventory, name } = difference;
      // All that a new folder still holds by now is to be kept.
      if (isFolder && !inventory?.get(name) && namesIn(copy).length > 0) continue;
      await writer.remove(copy);
      inventory?.delete(name);
    }
  }
}
