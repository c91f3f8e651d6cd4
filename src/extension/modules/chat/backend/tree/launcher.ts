import os from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import type { Launch } from '../system/run-process';
import { checkIsWorkspacePath, realName } from '../vfs/paths';
import { isAllowed, type SecretAccess } from '../vfs/secrets';
import { statsOf } from './folders';
import { placesIn } from './git-copy';
import type { TreeParts } from './parts';
import { WHOLE_SYSTEM, type BindMount, type Mounts } from './sandbox/bubblewrap';
import type { Machine } from './sandbox/machine';
import type { Sandbox } from './sandbox/sandbox';
import { cacheVariables, toolchainVariables } from './toolchains';

/** How to start a program in a tree. */
export interface LaunchOptions {
  /** The workspace path of the folder to start in; by default, the first root. */
  readonly cwd?: string;
  /** Instead of `cwd`: an absolute folder, which may lie outside the workspace. */
  readonly folder?: string;
  /** For a shell: bubblewrap passes on no hang-up, so one that is busy would outlive its terminal. */
  readonly endsWithParent?: boolean;
  /** Without one, it has the user's rights, home folder and network. */
  readonly sandbox?: Sandbox;
  /** The workspace's likely secrets that it may read even in a sandbox. */
  readonly showsSecrets?: SecretAccess;
}

/** What every program in a tree is started with. */
export interface LauncherSetup {
  readonly machine: Machine;
  readonly env: NodeJS.ProcessEnv;
  /** Greenroom's own data, which a sandbox hides. */
  readonly ownData: readonly string[];
}

/** Works out how programs get to see a tree. */
export class Launcher {
  constructor(
    private readonly parts: TreeParts,
    private readonly setup: LauncherSetup,
  ) {}

  async launch(
    argv: readonly string[],
    { cwd, folder, endsWithParent, sandbox, showsSecrets = !sandbox }: LaunchOptions = {},
  ): Promise<Launch> {
    const { layout, manifest } = this.parts;
    const { machine, env, ownData } = this.setup;
    if (argv.length === 0) throw new GreenroomError('invalid', 'There is no command to run.');
    const start = folder ?? this.startOf(cwd);
    const area = layout.areas.of(start);
    const seenStart = area === undefined ? start : layout.seen(start);
    const { roots } = layout.areas;
    const shown = manifest.all('secret').filter((secret) => isAllowed(showsSecrets, roots, roots.pathOf(secret)));
    const mounts = this.mountsFor(start, shown);
    const secrets = layout.isMounted ? [] : manifest.all('secret').filter((secret) => !shown.includes(secret));
    const confinement = {
      mounts,
      tree: layout.top,
      temp: this.parts.temp,
      home: realName(env.HOME ?? os.homedir()),
      needed: (env.PATH ?? '')
        .split(delimiter)
        .filter((each) => isAbsolute(each) && layout.areas.of(each) === undefined),
      hidden: [...ownData, ...secrets.flatMap((secret) => [secret, layout.locate(secret)])],
    };
    const system = endsWithParent ? [...WHOLE_SYSTEM, '--die-with-parent'] : WHOLE_SYSTEM;
    const [file = '', ...args] =
      (await sandbox?.confine(argv, confinement)) ?? machine.bubblewrap?.command(system, mounts, argv) ?? argv;
    const temp = {
      TMPDIR: this.parts.temp,
      ...(process.platform === 'win32' && { TEMP: this.parts.temp, TMP: this.parts.temp }),
    };
    return {
      file,
      args,
      // With mounts, the folder may exist only among them.
      cwd: layout.isMounted ? (area ?? start) : seenStart,
      env: {
        ...toolchainVariables(layout, env, argv),
        ...(sandbox && cacheVariables(this.parts.temp)),
        ...temp,
        PWD: seenStart,
      },
    };
  }

  /** Calls `use` with a function that finds each file as programs see it. Only a mount can show a shared folder. */
  async visit<Result>(use: (locate: (file: string) => string) => Promise<Result>): Promise<Result> {
    const { layout, manifest } = this.parts;
    const { bubblewrap } = this.setup.machine;
    if (!bubblewrap || manifest.all('shared').length === 0) return use((file) => layout.locate(file));
    const holder = await bubblewrap.hold(WHOLE_SYSTEM, this.mountsFor('/', []));
    return use((file) => `/proc/${holder.pid}/root${file}`).finally(() => holder.end());
  }

  private startOf(cwd = ''): string {
    const { layout, shares } = this.parts;
    const { roots } = layout.areas;
    if (cwd !== '') checkIsWorkspacePath(cwd);
    const start = roots.fileOf(cwd === '' ? (roots.all[0]?.name ?? '') : cwd);
    if (statsOf(layout.locate(start))?.isDirectory() ?? shares.of(start) !== undefined) return start;
    throw new GreenroomError('not-found', `${cwd} is not a folder among the staged files. Start from another.`);
  }

  private mountsFor(cwd: string, secrets: readonly string[]): Mounts {
    const { layout, manifest, shares } = this.parts;
    if (!layout.isMounted) return { binds: [], overlays: [], cwd };
    const readOnly = (from: string, to: string): BindMount[] =>
      statsOf(from) && statsOf(layout.locate(to)) ? [{ from, to, isWritable: false }] : [];
    const binds = [
      ...layout.areas.folders.map((area) => ({ from: layout.locate(area), to: area, isWritable: true })),
      ...manifest.all('objects').flatMap((objects) => readOnly(objects, placesIn(objects).borrowed)),
      ...secrets.flatMap((file) => readOnly(file, file)),
    ];
    return { binds, overlays: shares.mounts(), cwd };
  }
}

/** Between two rounds. Where a round is slow the pause grows, so that they take a small share of the time. */
const PAUSE = { leastMs: 200, timesTheWork: 10 };

/** Keeps a tree in step for as long as a terminal or a background command runs in it. */
export class Follower {
  private timer?: NodeJS.Timeout;
  private round: Promise<void> = Promise.resolve();
  private isStopped = false;

  /** A `step` that fails leaves its work in the tree, so the owner's next collection does it or reports the failure. */
  constructor(private readonly step: () => Promise<void>) {
    this.stepIn(PAUSE.leastMs);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.round;
  }

  private stepIn(pauseMs: number): void {
    const take = async (): Promise<void> => {
      const startedAt = performance.now();
      await this.step().catch(() => undefined);
      if (!this.isStopped) this.stepIn(Math.max(PAUSE.leastMs, (performance.now() - startedAt) * PAUSE.timesTheWork));
    };
    this.timer = setTimeout(() => void (this.round = take()), pauseMs).unref();
  }
}
