import { clip } from '../../agents/excerpt';
import { note } from '../../agents/review-notes';
import { sameData, type Content } from '../../model/content';
import type { RunState } from '../../model/run-state';
import type { CommandTree } from '../../vfs/commands/command-trees';
import type { Overlay } from '../../vfs/overlay';
import type { Staging } from '../../vfs/staging';
import type { Collected } from './terminals';

/** Between two collections that nobody asked for. In a large tree the pause grows, so that they take a small share. */
const PAUSE = { leastMs: 5000, timesTheWork: 20 };
const NOTE_CHARACTERS = 2000;

/** What a session stages, by path. */
export type StagedContents = ReadonlyMap<string, Content>;

/** Reads what a draft stages. */
export async function stagedIn(overlay: Overlay): Promise<StagedContents> {
  return new Map((await overlay.all()).map(({ entry }) => [entry.path, entry.staged]));
}

/** One person's tree, from which it takes changes into a session, one collection at a time. */
export class OpenTerminal {
  private readonly unreported = { staged: new Set<string>(), notes: new Set<string>(), outdated: new Set<string>() };
  /** By path, the last note that told the agent of it. */
  private readonly told = new Map<string, string>();
  private queue: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly staging: Staging,
    private readonly session: string,
    private readonly tree: CommandTree,
    private lastStaged: StagedContents,
  ) {
    this.collectIn(PAUSE.leastMs);
  }

  async collect(): Promise<Collected> {
    await this.enqueue();
    const { staged, notes, outdated } = this.unreported;
    const collected = { staged: [...staged].sort(), notes: [...notes], outdated: [...outdated].sort() };
    for (const reported of [staged, notes, outdated]) reported.clear();
    return collected;
  }

  /** Collects a last time. If that fails, the tree is left as it is, for the person to rescue. */
  async close(): Promise<Collected> {
    clearTimeout(this.timer);
    this.timer = undefined;
    let collected: Collected | undefined;
    try {
      collected = await this.collect();
      return collected;
    } finally {
      await this.tree.close(collected ? 'used' : 'abandoned');
    }
  }

  private collectIn(pauseMs: number): void {
    const collect = async (): Promise<void> => {
      const startedAt = Date.now();
      // What fails to be stored stays in the tree, so the host's next `collect` stores it or reports the failure.
      await this.enqueue().catch(() => undefined);
      if (this.timer) this.collectIn(Math.max(PAUSE.leastMs, (Date.now() - startedAt) * PAUSE.timesTheWork));
    };
    this.timer = setTimeout(() => void collect(), pauseMs).unref();
  }

  private enqueue(): Promise<void> {
    const done = this.queue.then(() => this.stageChanges());
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async stageChanges(): Promise<void> {
    const found = await this.staging.transact(this.session, async (overlay, state) => {
      const outdated = await this.changedByOthers(overlay);
      const notes = await this.tree.harvest(overlay);
      const staged = overlay.changedPaths;
      const untold = staged.filter((path) => !this.isAboutToHear(path, state));
      const text = `The user's own commands changed these files, and the changes are staged: ${clip(untold.join(', '), NOTE_CHARACTERS)}`;
      return {
        result: { staged, notes, outdated, untold, text, now: await stagedIn(overlay) },
        change: overlay.change(untold.length > 0 ? [note(text)] : []),
      };
    });
    this.tree.settle();
    this.lastStaged = found.now;
    for (const path of found.untold) this.told.set(path, found.text);
    for (const kind of ['staged', 'notes', 'outdated'] as const) {
      for (const each of found[kind]) this.unreported[kind].add(each);
    }
  }

  /** A file that is saved a hundred times between two of the agent's steps makes one note. */
  private isAboutToHear(path: string, { work }: RunState): boolean {
    return work.inbox.some(({ text }) => text === this.told.get(path));
  }

  /** Accepting and flushing leave what the agent sees as it is, so they outdate nothing. */
  private async changedByOthers(overlay: Overlay): Promise<string[]> {
    const paths: string[] = [];
    for (const { entry } of await overlay.all()) {
      const shown = this.lastStaged.get(entry.path);
      if (!sameData(shown === undefined ? entry.base : shown, entry.staged)) paths.push(entry.path);
    }
    for (const [path, shown] of this.lastStaged) {
      if (overlay.entries.has(path)) continue;
      const reading = await overlay.userContent(path);
      if ('unreadable' in reading || !sameData(shown, reading.content)) paths.push(path);
    }
    return paths;
  }
}
