import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import { basename, dirname, join } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { pathsInWords } from '../../../../../shared/wording';
import { stagedTreeMarker } from '../agents/commands/environment';
import { noteForModel } from '../agents/notes';
import type { Content } from '../events/files';
import { messageText } from '../events/messages';
import type { SessionState } from '../events/session-state';
import type { Launch } from '../system/run-process';
import type { CollectOptions } from '../tree/collect';
import { Follower } from '../tree/launcher';
import type { Tree } from '../tree/tree';
import type { Services } from './services';

/** What a person wants to run on a session's staged files. */
export type TerminalRequest = {
  /** The workspace path of the folder to start in; by default, the first root. */
  readonly folder?: string;
} & (
  | /** A program and its arguments. No shell reads them. */ { readonly argv: readonly string[] }
  | /** Their shell, whose prompt will say that it is on the staged files. */ { readonly shell: string }
);

/** A session's tree, held for a person's program. The host starts the program. */
export interface TerminalView {
  readonly id: string;
  /** The tree is shown at the real paths, by a bubblewrap whose child the program is. */
  readonly isMounted: boolean;
  readonly launch: Launch;
  /** Each name that the program knows a folder by, with that folder's real name. */
  readonly aliases: readonly (readonly [alias: string, real: string])[];
}

/** What came of a terminal's work since the host last asked. */
export interface TerminalChanges {
  /** The workspace paths at which a change was staged. */
  readonly staged: readonly string[];
  /** A sentence on each thing that was not staged, or that lost work. */
  readonly notes: readonly string[];
}

/** People's own programs, in the same tree as the agent's commands. */
export class Terminals {
  private readonly terminals = new Map<string, OpenTerminal>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(private readonly services: Services) {}

  /** From now until `close`, the program's changes are staged as they come, and it sees the session's and the user's. */
  open(session: string, request: TerminalRequest): Promise<TerminalView> {
    return this.track(this.start(session, request));
  }

  /** Stages what has changed in the terminal, and tells the agent. */
  async collect(id: string): Promise<TerminalChanges> {
    return this.track(this.named(id).collect());
  }

  /** Collects a last time, and lets go of the tree. Call it once the program has ended. */
  async close(id: string): Promise<TerminalChanges> {
    const terminal = this.named(id);
    this.terminals.delete(id);
    return this.track(terminal.close());
  }

  /** For the workspace's `close`: closes every terminal, before the store closes. */
  async closeAll(): Promise<void> {
    this.closing.abort(new GreenroomError('refused', 'The workspace was closed.'));
    await Promise.allSettled(this.underWay);
    await Promise.allSettled([...this.terminals.keys()].map((id) => this.close(id)));
  }

  private async start(session: string, request: TerminalRequest): Promise<TerminalView> {
    const { trees, location } = this.services;
    const tree = await trees.open(session, 'terminal', this.closing.signal);
    try {
      const { argv, env } =
        'shell' in request
          ? markedShell(request.shell, join(dirname(location.store), 'shell'))
          : { ...request, env: {} };
      const launch = await tree.launch(argv, { cwd: request.folder, endsWithParent: 'shell' in request });
      const id = randomUUID();
      this.terminals.set(id, new OpenTerminal(tree));
      const { isMounted, aliases } = tree.layout;
      return {
        id,
        isMounted,
        aliases: [...aliases],
        launch: { ...launch, env: { ...launch.env, ...env, ...stagedTreeMarker } },
      };
    } catch (error) {
      await tree.close();
      throw error;
    }
  }

  private named(id: string): OpenTerminal {
    const found = this.terminals.get(id);
    if (!found) throw new GreenroomError('not-found', 'This staged terminal is closed. Open another.');
    return found;
  }

  private track<Result>(work: Promise<Result>): Promise<Result> {
    this.underWay.add(work);
    return work.finally(() => this.underWay.delete(work));
  }
}

/** A terminal's use of a session's tree. It keeps the tree up to date, stages its changes, and gathers what to tell the person. */
class OpenTerminal {
  private readonly unreported = { staged: new Set<string>(), notes: new Set<string>() };
  /** By path, the last note that told the agent of it. */
  private readonly told = new Map<string, string>();
  private readonly stagedHere = new Map<string, Content>();
  private readonly follower: Follower;

  constructor(private readonly tree: Tree) {
    this.follower = new Follower(() => this.keepInStep());
  }

  async collect(): Promise<TerminalChanges> {
    await this.keepInStep();
    return this.takeChanges();
  }

  /** Collects a last time. If that fails, the changes stay in the tree, and the next to open it stages them. */
  async close(): Promise<TerminalChanges> {
    let isCollected = false;
    try {
      await this.follower.stop();
      await this.stageChanges({ isThorough: true });
      isCollected = true;
      return this.takeChanges();
    } finally {
      await this.tree.close(isCollected);
    }
  }

  /**
   * While an agent's command runs, that command stages the tree's changes. Without mounts the update waits too, because
   * the command must find out which of the user's files changed while it ran.
   */
  private async keepInStep(): Promise<void> {
    const isCommandRunning = await this.tree.isCommandRunning();
    if (!isCommandRunning) await this.stageChanges({ isMidway: true });
    if (!isCommandRunning || this.tree.layout.isMounted) await this.tree.update();
  }

  /** What has been staged or noted since the last call. */
  private takeChanges(): TerminalChanges {
    const { staged, notes } = this.unreported;
    const collected = { staged: [...staged].sort(), notes: [...notes] };
    for (const reported of [staged, notes]) reported.clear();
    return collected;
  }

  private async stageChanges(how: Pick<CollectOptions, 'isMidway' | 'isThorough'>): Promise<void> {
    let news = { paths: [] as string[], text: '' };
    const { staged, unstaged, notes } = await this.tree.collect({
      ...how,
      maker: "a terminal's changes",
      by: (await this.tree.isCommandRunning()) ? 'shared' : 'terminal',
      own: this.stagedHere,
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
    return work.inbox.some((message) => messageText(message) === this.told.get(path));
  }
}

const MARK = '(staged) ';

/**
 * How to start the user's `shell` with their own start-up files, and with a mark in front of their prompt, so that it is
 * never taken for one on the real files. What that needs is written to `folder`. An unknown shell gets the usual variables.
 */
function markedShell(shell: string, folder: string): { argv: string[]; env: Record<string, string> } {
  const write = (name: string, text: string): string => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  switch (
    basename(shell)
      .toLowerCase()
      .replace(/\.exe$/, '')
  ) {
    case 'bash': {
      const mark = `[[ $PS1 == *'${MARK}'* ]] || PS1='${MARK}'$PS1`;
      const script = `[ -f ~/.bashrc ] && . ~/.bashrc\n__greenroom_mark() { ${mark}; }\nPROMPT_COMMAND+=$'\\n__greenroom_mark'\n`;
      return { argv: [shell, '--rcfile', write('bashrc', script)], env: {} };
    }
    case 'zsh': {
      const own = (name: string): string =>
        `ZDOTDIR=$GREENROOM_ZDOTDIR\n[[ -f $ZDOTDIR/${name} ]] && . $ZDOTDIR/${name}\n`;
      write(
        '.zshenv',
        `__greenroom_folder=$ZDOTDIR\n${own('.zshenv')}GREENROOM_ZDOTDIR=$ZDOTDIR\nZDOTDIR=$__greenroom_folder\n`,
      );
      write(
        '.zshrc',
        `${own('.zshrc')}__greenroom_mark() { [[ $PS1 == *'${MARK}'* ]] || PS1='${MARK}'$PS1 }\nprecmd_functions+=(__greenroom_mark)\n`,
      );
      return { argv: [shell], env: { ZDOTDIR: folder, GREENROOM_ZDOTDIR: process.env.ZDOTDIR ?? os.homedir() } };
    }
    case 'fish':
      return {
        argv: [
          shell,
          '-C',
          `functions -c fish_prompt __own_prompt; function fish_prompt; echo -n '${MARK}'; __own_prompt; end`,
        ],
        env: {},
      };
    case 'pwsh':
    case 'powershell':
      return {
        argv: [
          shell,
          '-NoExit',
          '-Command',
          `$global:OwnPrompt = $function:prompt; function global:prompt { '${MARK}' + (& $OwnPrompt) }`,
        ],
        env: {},
      };
    default:
      return { argv: [shell], env: { PS1: `${MARK}$ `, PROMPT: `${MARK}$P$G` } };
  }
}
