import { noteForModel } from '../../agents/review-notes';
import type { Content } from '../../model/content';
import type { SessionState } from '../../model/run-state';
import { pathsInWords } from '../../model/wording';
import type { Collecting } from '../../tree/collect';
import { Follower } from '../../tree/follow';
import type { Tree } from '../../tree/tree';
import type { TerminalChanges } from './terminals';

/** A person's hold on a session's tree. It keeps the tree in step, and gathers what there is to tell them. */
export class OpenTerminal {
  private readonly unreported = { staged: new Set<string>(), notes: new Set<string>() };
  /** By path, the last note that told the agent of it. */
  private readonly told = new Map<string, string>();
  private readonly own = new Map<string, Content>();
  private readonly follower: Follower;

  constructor(private readonly tree: Tree) {
    this.follower = new Follower(() => this.keepInStep());
  }

  async collect(): Promise<TerminalChanges> {
    await this.keepInStep();
    return this.news();
  }

  /** Collects a last time. If that fails, the changes stay in the tree, and the next to open it stages them. */
  async close(): Promise<TerminalChanges> {
    let isCollected = false;
    try {
      await this.follower.stop();
      await this.stageChanges({ isThorough: true });
      isCollected = true;
      return this.news();
    } finally {
      await this.tree.close(isCollected);
    }
  }

  /** An agent's command collects for itself. Without mounts, it also has to find which of the user's files change meanwhile. */
  private async keepInStep(): Promise<void> {
    const isShared = await this.tree.isCommandRunning();
    if (!isShared) await this.stageChanges({ isMidway: true });
    if (!isShared || this.tree.layout.isMounted) await this.tree.update();
  }

  /** Gives, once, what there is to tell. */
  private news(): TerminalChanges {
    const { staged, notes } = this.unreported;
    const collected = { staged: [...staged].sort(), notes: [...notes] };
    for (const reported of [staged, notes]) reported.clear();
    return collected;
  }

  private async stageChanges(how: Pick<Collecting, 'isMidway' | 'isThorough'>): Promise<void> {
    let news = { paths: [] as string[], text: '' };
    const { staged, unstaged, notes } = await this.tree.collect({
      ...how,
      maker: "a terminal's changes",
      own: this.own,
      events: (collected, _draft, state) => {
        const paths = [...collected.staged, ...collected.unstaged].filter((path) => !this.isAboutToHear(path, state));
        news = {
          paths,
          text: `The user's own commands changed these files, and the changes are staged: ${pathsInWords(paths)}`,
        };
        return Promise.resolve({ after: paths.length > 0 ? [noteForModel(news.text)] : [] });
      },
    });
    for (const path of news.paths) this.told.set(path, news.text);
    for (const path of [...staged, ...unstaged]) this.unreported.staged.add(path);
    for (const each of notes) this.unreported.notes.add(each);
  }

  /** A file that is saved a hundred times between two of the agent's steps makes one note. */
  private isAboutToHear(path: string, { work }: SessionState): boolean {
    return work.inbox.some(({ text }) => text === this.told.get(path));
  }
}
