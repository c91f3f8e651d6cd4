import { join } from 'node:path';
import type { Content } from '../../model/content';
import { GreenroomError } from '../../model/errors';
import type { Overlay } from '../overlay';
import { checkIsWorkspacePath } from '../path-guards';
import { ancestorsOf } from '../paths';
import type { Roots } from '../roots';
import type { Areas } from './areas';
import { statsOf } from './folders';
import { Harvest } from './harvest';
import { KnownFiles } from './known-files';
import type { Launch } from './launch';
import { Leftovers } from './leftovers';
import type { Pace } from './pace';
import { pathFilter, type PathFilter } from './path-filter';
import { outlastSecond } from './stamps';
import { TrackedFiles } from './tracked-files';
import type { Identity, Label, Slot } from './tree-pool';
import { place } from './version';
import type { Way } from './way';

/** A private likeness of the workspace with a session's changes in it, for commands to run in. */
export interface CommandTree {
  readonly way: Way['name'];
  /** Each name that a command knows a folder by, with that folder's real name. */
  readonly aliases: ReadonlyMap<string, string>;
  /** How to start `argv` in the folder `cwd`, a workspace path; by default, the first root. */
  launch(argv: readonly string[], cwd?: string): Launch;
  /** Makes a filter for one output stream that turns the tree's paths into the real workspace's. */
  realPaths(): PathFilter;
  /**
   * Stages in the draft what commands changed since the tree was opened or last settled, and gives a sentence for each
   * thing that could not be staged. It may run again on a fresh draft.
   */
  harvest(overlay: Overlay): Promise<string[]>;
  /** Notes that the last harvest was stored. */
  settle(): void;
  /** Marks the tree as holding a person's work, so that only a cleanup deletes it if it is not closed in good order. Gives its folder. */
  keep(): string;
  close(condition?: Condition): Promise<void>;
}

/**
 * How a tree is left. `harvested`: all that ran in it had been ended before its last harvest. `used`: it may have been
 * changed since. `abandoned`: it holds changes that could not be stored, and is not used again.
 */
export type Condition = 'harvested' | 'used' | 'abandoned';

/** What an open tree is made of. */
export interface TreeParts {
  readonly slot: Slot;
  readonly way: Way;
  readonly roots: Roots;
  readonly areas: Areas;
  readonly env: NodeJS.ProcessEnv;
  readonly identity: Identity;
}

const MOST_NOTES = 20;

/** A tree that this process holds. */
export class OpenTree implements CommandTree {
  private readonly known: KnownFiles;
  /** The paths that hold the user's file only to give it a new time, each with the last time that it differed. */
  private readonly restored = new Map<string, number>();
  private readonly told = new Set<string>();
  private unsettled?: { taken: ReadonlyMap<string, Content>; notes: readonly string[] };
  private isClosed = false;

  constructor(private readonly parts: TreeParts) {
    this.known = new KnownFiles(join(parts.slot.folder, 'known'));
  }

  get way(): Way['name'] {
    return this.parts.way.name;
  }

  get aliases(): ReadonlyMap<string, string> {
    return this.parts.way.aliases;
  }

  /** Makes the tree show the saved files under `differences`. Leftovers stay only if it comes with an `earlier` label. */
  async fill(
    overlay: Overlay,
    differences: Map<string, Content>,
    earlier: Label | undefined,
    pace: Pace,
  ): Promise<void> {
    const { way, areas, roots, env } = this.parts;
    const differed = new Map(earlier?.differed.filter(([path]) => roots.split(path)));
    const leftovers = new Leftovers(overlay, differed.keys(), areas, new TrackedFiles(env));
    await way.reset(async (spot) => earlier !== undefined && leftovers.keeps(spot), pace);

    const restored = await this.restore(overlay, differed, differences);
    const contents = new Map([...restored, ...differences]);
    // Python trusts what it compiled for as long as the source keeps its size and its time in whole seconds.
    if (earlier && [...contents.keys()].some((path) => path.endsWith('.py'))) await outlastSecond(earlier.closedAt);
    await place(contents, { overlay, way, known: this.known, pace });
    this.known.tidy();
  }

  launch([file, ...args]: readonly string[], cwd?: string): Launch {
    const { way, roots } = this.open;
    if (file === undefined) throw new GreenroomError('invalid', 'There is no command to run.');
    if (cwd) checkIsWorkspacePath(cwd);
    return way.launch(file, args, roots.fileOf(cwd?.length ? cwd : (roots.all[0]?.name ?? '')));
  }

  realPaths(): PathFilter {
    return pathFilter(this.parts.way.aliases);
  }

  async harvest(overlay: Overlay): Promise<string[]> {
    const { way, areas, env, slot } = this.open;
    this.unsettled = undefined;
    const source = { way, areas, known: this.known, unstagedFolder: join(slot.folder, 'unstaged') };
    const harvest = await way.visit('read', async (view) => {
      const attempt = new Harvest(overlay, { ...source, view, tracked: new TrackedFiles(env) });
      await attempt.run();
      return attempt;
    });
    const notes = [...harvest.notes, ...way.gaps].filter((note) => !this.told.has(note));
    this.unsettled = { taken: harvest.taken, notes };
    if (notes.length <= MOST_NOTES) return notes;
    return [...notes.slice(0, MOST_NOTES), `${notes.length - MOST_NOTES} more changes were not staged either.`];
  }

  settle(): void {
    for (const [path, content] of this.unsettled?.taken ?? []) {
      this.known.contents.set(path, content);
      this.restored.delete(path);
    }
    for (const note of this.unsettled?.notes ?? []) this.told.add(note);
    this.unsettled = undefined;
  }

  keep(): string {
    const { slot } = this.open;
    slot.keep();
    return slot.folder;
  }

  async close(condition: Condition = 'used'): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const closedAt = Date.now();
    const paths = new Set([...this.known.contents.keys(), ...(this.unsettled?.taken.keys() ?? [])]);
    const differed = [...paths].map((path): [string, number] => [path, this.restored.get(path) ?? closedAt]);
    try {
      await this.parts.way.close(condition === 'harvested');
    } finally {
      const label = { ...this.parts.identity, closedAt, differed };
      await this.parts.slot.release(condition === 'abandoned' ? undefined : label);
    }
  }

  /**
   * The user's files that need a new time in the tree. One whose change was rejected is older than what was built from
   * that change, so a build would pass it over.
   */
  private async restore(
    overlay: Overlay,
    differed: ReadonlyMap<string, number>,
    differences: ReadonlyMap<string, Content>,
  ): Promise<Map<string, Content>> {
    const contents = new Map<string, Content>();
    for (const [path, time] of differed) {
      if ([path, ...ancestorsOf(path)].some((each) => differences.has(each))) continue;
      const stats = statsOf(this.parts.roots.fileOf(path));
      if (!stats?.isFile() || stats.mtimeMs > time) continue;
      const reading = await overlay.userContent(path);
      if ('unreadable' in reading) continue;
      contents.set(path, reading.content);
      this.restored.set(path, time);
    }
    return contents;
  }

  /** A closed tree may be another session's by now. */
  private get open(): TreeParts {
    if (this.isClosed) throw new GreenroomError('stale', 'The staged files of this command are closed. Run it again.');
    return this.parts;
  }
}
