/* Starting a program with mounts of its own, on Linux. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { GreenroomError } from '../../../../../../shared/errors';
import { shellArgv } from '../../system/shells';
import { isRunning } from '../../system/watchdog';

/** The arguments that leave the whole system as it is. */
export const WHOLE_SYSTEM = ['--dev-bind', '/', '/'];

/** Shows the file or the folder `from` at `to`. */
export interface BindMount {
  readonly from: string;
  readonly to: string;
  readonly isWritable: boolean;
}

/** Shows `upper` over `lowers`, topmost first, at `to`. `work` and `point` are empty folders for this mount alone. */
export interface OverlayMount {
  readonly lowers: readonly string[];
  readonly upper: string;
  readonly work: string;
  readonly point: string;
  readonly to: string;
}

/** What a program sees of a tree, and where it starts. */
export interface Mounts {
  readonly binds: readonly BindMount[];
  readonly overlays: readonly OverlayMount[];
  readonly cwd: string;
}

/** Mounts each pair of options and place that follows, up to `--`, and then starts the rest. `$0` is `mount`. */
const MOUNT_OVERLAYS =
  'while [ "$1" != -- ]; do "$0" -t overlay -o "$1" overlay "$2" || exit; shift 2; done; shift; exec "$@"';

/** Tells whether a folder's name can stand among an overlay's options. */
export function canBeLayer(folder: string): boolean {
  return !/[,:\\"]/.test(folder);
}

/** The program `bwrap`. One before 0.11 knows no overlays, and needs `helpers` to mount them first. */
export class Bubblewrap {
  constructor(
    private readonly program: string,
    private readonly helpers?: { readonly unshare: string; readonly mount: string },
  ) {}

  /** The command that runs `argv` on `system`, which is bubblewrap's arguments for all that lies around the mounts. */
  command(system: readonly string[], { binds, overlays, cwd }: Mounts, argv: readonly string[]): string[] {
    const helpers = overlays.length > 0 ? this.helpers : undefined;
    const layered = overlays.flatMap(({ lowers, upper, work, point, to }) =>
      helpers
        ? ['--bind', point, to]
        : [...lowers.toReversed().flatMap((lower) => ['--overlay-src', lower]), '--overlay', upper, work, to],
    );
    const bound = binds.flatMap(({ from, to, isWritable }) => [isWritable ? '--bind' : '--ro-bind', from, to]);
    const rest = [...system, ...bound, ...layered, '--chdir', cwd, '--', ...argv];
    if (!helpers) return [this.program, ...rest];

    const mounted = overlays.flatMap(({ lowers, upper, work, point }) => [
      `userxattr,lowerdir=${lowers.join(':')},upperdir=${upper},workdir=${work}`,
      point,
    ]);
    // The helpers have to be root in their namespace, which the program must not take itself for.
    const user = ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
    return [
      helpers.unshare,
      '-Urm',
      '/bin/sh',
      '-c',
      MOUNT_OVERLAYS,
      helpers.mount,
      ...mounted,
      '--',
      this.program,
      ...user,
      ...rest,
    ];
  }

  /** Starts a process that only keeps its namespaces in being. It ends when its input closes, so it never outlives this one. */
  async hold(system: readonly string[], mounts: Mounts): Promise<NamespaceHolder> {
    // As the first process of a sandbox, bash also reaps the orphans there.
    const shell = shellArgv('echo; read -r _');
    const [file = '', ...args] = this.command(['--info-fd', '3', ...system], mounts, shell);
    const child = spawn(file, args, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
    const [complaint, info] = [text(child.stderr), text(child.stdio[3] as NodeJS.ReadableStream)];
    const closed = once(child, 'close');
    const isReady = await Promise.race([once(child.stdout, 'data').then(() => true), closed.then(() => false)]);
    if (!isReady) throw new GreenroomError('io', `Can't mount the staged files (${(await complaint).trim()}).`);
    return {
      pid: Number(/"child-pid": (\d+)/.exec(await info)?.[1]),
      isAlive: () => isRunning(child),
      async end() {
        child.stdin.destroy();
        await closed;
      },
    };
  }
}

/** A process whose namespaces others can enter, or look into through /proc. */
export interface NamespaceHolder {
  readonly pid: number;
  isAlive(): boolean;
  end(): Promise<void>;
}
