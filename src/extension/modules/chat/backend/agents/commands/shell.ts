import { pathsInWords } from '../../../../../../shared/wording';
import type { SessionEvent } from '../../events/events';
import type { Content } from '../../events/files';
import type { CallPermissions } from '../../storage/permissions';
import { shellArgv } from '../../system/shells';
import type { Collected, CollectOptions } from '../../tree/collect';
import { TreeFiles } from '../../tree/command-files';
import { Follower } from '../../tree/launcher';
import { withoutSecrets, type Sandbox } from '../../tree/sandbox/sandbox';
import type { Tree } from '../../tree/tree';
import type { ThrowawayTree, Trees } from '../../tree/trees';
import { stagedVersion } from '../../tree/version';
import type { Staging } from '../../vfs/overlay';
import type { SecretAccess } from '../../vfs/secrets';
import { noteForModel } from '../notes';
import { BackgroundCommands } from './background';
import { encodingFor, type PreparedCommand } from './launch';

/** What a run needs in order to run commands. */
export interface CommandSettings {
  readonly trees: Trees;
  readonly env: NodeJS.ProcessEnv;
  readonly permissions: CallPermissions;
  /** The user's own rules for commands that need no approval; `all` allows every one. */
  readonly allowed: 'all' | readonly string[];
  /** The user's own rules for the other outside calls that need none. */
  readonly allowedTools?: readonly string[];
  /** Every other command waits for approval, even where there is a sandbox. */
  readonly asksFirst: boolean;
}

/** A command that may run. */
export interface Command {
  readonly line: string;
  /** A workspace path. */
  readonly cwd?: string;
  readonly seconds: number;
  /** It runs in the sandbox. */
  readonly isConfined: boolean;
}

/** Where one run's commands run. It opens the session's tree and the sandbox at first use, and keeps them until the run ends. */
export class Shell {
  readonly files: TreeFiles;
  readonly background: BackgroundCommands;
  private tree?: Tree;
  private scratch?: ThrowawayTree;
  private sandbox?: Sandbox;
  private follower?: Follower;
  private readonly stagedByBackground = new Map<string, Content>();
  private hasRunCommand = false;
  /** When a command started that can write the user's real files, because no mount or sandbox hides them. */
  private exposedSince?: number;

  constructor(
    private readonly session: string,
    private readonly staging: Staging,
    private readonly commands: CommandSettings,
    private readonly options: { readonly signal: AbortSignal; readonly allowSecretFiles: SecretAccess },
  ) {
    const openIfThere = async (): Promise<Tree | undefined> =>
      (this.tree ?? (await commands.trees.exists(session))) ? this.open() : undefined;
    this.files = new TreeFiles(staging, openIfThere);
    this.background = new BackgroundCommands(staging.log, session);
  }

  /** The session's tree, up to date. */
  async open(): Promise<Tree> {
    if (!this.tree) return (this.tree = await this.commands.trees.open(this.session, 'run', this.options.signal));
    await (this.follower ? this.keepInStep() : this.tree.update(this.options.signal));
    return this.tree;
  }

  /** A copy of the session's tree that lasts for the run, up to date except where commands have changed it. */
  async openScratch(): Promise<Tree> {
    const { signal } = this.options;
    if (this.scratch) await this.scratch.tree.update(signal);
    else this.scratch = await this.commands.trees.openCopy(this.session, stagedVersion, signal);
    return this.scratch.tree;
  }

  /** How to start a command in `tree`, with notes for the model, which only the run's first command gets. */
  async prepare(
    tree: Tree,
    { line, cwd, seconds, isConfined }: Command,
  ): Promise<{ prepared: PreparedCommand; notes: string[] }> {
    const { trees, env } = this.commands;
    if (isConfined) this.sandbox ??= (await trees.machine()).openSandbox?.();
    if (isConfined && !this.sandbox) throw new Error('A command was to be confined where there is no sandbox.');
    const confinement = isConfined ? { sandbox: this.sandbox, showsSecrets: this.options.allowSecretFiles } : {};
    const launch = await tree.launch(shellArgv(line), { cwd, ...confinement });
    const encoding = await encodingFor(this.staging, line, cwd);
    return {
      prepared: { launch, env: isConfined ? withoutSecrets(env) : env, seconds, encoding },
      notes: this.admit(tree, isConfined),
    };
  }

  /** Takes note that a program is about to work in `tree`. Returns notes for the model, which only the run's first one gets. */
  admit(tree: Tree, isConfined: boolean): string[] {
    const { layout } = tree;
    const isElsewhere = !layout.isMounted && !this.hasRunCommand && tree === this.tree;
    const places = layout.areas.rootFolders.map((folder) => layout.seen(folder)).join(' and ');
    this.hasRunCommand ||= tree === this.tree;
    if (!layout.isMounted && !isConfined) this.exposedSince ??= Date.now();
    return isElsewhere
      ? [`Commands see the workspace at ${places}. Its usual path leads to the user's own files, so never use that.`]
      : [];
  }

  /** Keeps the tree up to date for the rest of the run. Call it once a background command has started. */
  follow(): void {
    this.follower ??= new Follower(async () => {
      await this.background.obeyStops();
      if (this.tree && !(await this.tree.isCommandRunning())) await this.keepInStep(true);
    });
  }

  /** Stores what background commands have printed and changed, so that the next tool sees it. */
  async catchUp(): Promise<void> {
    if (!this.follower) return;
    await this.background.storeOutput();
    await this.keepInStep(true);
  }

  /** The notes and events about real files that changed while a command could write them. */
  async realWrites(): Promise<{ notes: string[]; events: SessionEvent[] }> {
    const since = this.exposedSince;
    if (!this.background.isRunning) this.exposedSince = undefined;
    const writes = since === undefined ? undefined : await this.tree?.updateAfterCommand(since);
    return describeRealWrites(writes);
  }

  /** Ends the background commands and the sandbox, and stages what is left. It can be opened again. */
  async close(): Promise<void> {
    const { tree, scratch, sandbox, follower, hasRunCommand } = this;
    try {
      await follower?.stop();
      await this.background.stopAll().finally(() => sandbox?.close());
      if (hasRunCommand) await this.collect({ isThorough: true });
    } finally {
      this.tree = this.scratch = this.sandbox = this.follower = undefined;
      this.hasRunCommand = false;
      await Promise.resolve(scratch?.discard()).finally(() => tree?.close());
    }
  }

  private async keepInStep(isMidway = false): Promise<void> {
    await this.collect({ isMidway });
    await this.tree?.update();
  }

  /** Stages the changes that background commands have made, and tells the model. */
  private async collect(how: Pick<CollectOptions, 'isMidway' | 'isThorough'>): Promise<void> {
    const real = await this.realWrites();
    const events = (collected: Collected): ReturnType<NonNullable<CollectOptions['events']>> => {
      const sentences = [...real.notes, ...describeChanges(collected)];
      const told =
        sentences.length > 0 ? [noteForModel(`A command in the background went on. ${sentences.join(' ')}`)] : [];
      return Promise.resolve({ after: [...real.events, ...told] });
    };
    await this.tree?.collect({
      ...how,
      maker: 'a background command',
      by: 'background',
      own: this.stagedByBackground,
      events,
    });
  }
}

/** What to tell the model, and to store, of real files that changed while a command could write them. */
export function describeRealWrites(writes: Awaited<ReturnType<Tree['updateAfterCommand']>>): {
  notes: string[];
  events: SessionEvent[];
} {
  if (!writes) return { notes: [], events: [] };
  const { id, kept, lost } = writes;
  const text =
    `The user's real files changed while a command ran, outside of any review: ${pathsInWords([...kept, ...lost].sort())}. ` +
    'If the command wrote them, tell the user, who can put them back with `greenroom undo --command`.';
  return { notes: [text], events: [{ type: 'real-files-changed', id, paths: kept, lost }] };
}

/** What to tell the model of a command's changes. */
export function describeChanges({ staged, unstaged, notes }: Collected): string[] {
  return [
    ...notes,
    ...(unstaged.length > 0 ? [`No longer staged: ${pathsInWords(unstaged)}.`] : []),
    ...(staged.length > 0 ? [`It changed, and so staged: ${pathsInWords(staged)}`] : []),
  ];
}
