/*
 * 1. One process holds a run's network and process space. All that runs in them dies with it, and it dies with Greenroom.
 * 2. Each command enters those, and gets mounts of its own in a user namespace below the holder's. So it sees the shared
 *    folders and the host's sockets as they are when it starts, and cannot reach the holder's mounts through /proc.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import { realName } from '../../vfs/paths';
import { liesIn, statsOf } from '../folders';
import { WHOLE_SYSTEM, type Bubblewrap, type NamespaceHolder } from './bubblewrap';
import { knownSecretsIn, searchForSecrets, type Confinement, type Sandbox } from './sandbox';

/** Bubblewrap's arguments for what a run's commands share. */
export const NAMESPACES = [
  '--unshare-user',
  '--unshare-net',
  '--unshare-pid',
  '--unshare-ipc',
  '--as-pid-1',
  '--proc',
  '/proc',
];
const ENTER = ['--user', '--mount', '--net', '--pid', '--ipc', '--preserve-credentials'];
/** Where the host's programs keep their sockets and their passing files. */
const PRIVATE = ['/run', '/var/tmp'];

/** A sandbox made with bubblewrap. */
export class LinuxSandbox implements Sandbox {
  private holder?: Promise<NamespaceHolder>;
  private found?: readonly string[];

  /** `scratch` is a folder of Greenroom's own. */
  constructor(
    private readonly bubblewrap: Bubblewrap,
    private readonly nsenter: string,
    private readonly scratch: string,
  ) {}

  async confine(argv: readonly string[], confinement: Confinement): Promise<string[]> {
    const { pid } = await (this.holder = this.liveHolder(this.holder));
    const command = this.bubblewrap.command(this.systemFor(confinement), confinement.mounts, argv);
    return [this.nsenter, '--target', String(pid), ...ENTER, '--', ...command];
  }

  async close(): Promise<void> {
    await (await this.holder?.catch(() => undefined))?.end();
  }

  private async liveHolder(earlier?: Promise<NamespaceHolder>): Promise<NamespaceHolder> {
    const holder = await earlier?.catch(() => undefined);
    return holder?.isAlive()
      ? holder
      : this.bubblewrap.hold([...WHOLE_SYSTEM, ...NAMESPACES], { binds: [], overlays: [], cwd: '/' });
  }

  private systemFor({ mounts, temp, home, needed, hidden }: Confinement): string[] {
    const emptied = PRIVATE.filter((folder) => statsOf(folder)?.isDirectory());
    const isCovered = (file: string): boolean =>
      ['/tmp', ...emptied].some((folder) => liesIn(file, folder) && file !== folder);
    const shown = [...new Set([home, ...needed])].filter((folder) => isCovered(folder) && fs.existsSync(folder));
    const isVisible = (file: string): boolean => !isCovered(file) || shown.some((folder) => liesIn(file, folder));

    this.found ??= searchForSecrets(home);
    const secrets = [...hidden, ...knownSecretsIn(home), ...this.found, ...hostSockets()];
    const present = [...new Set(secrets.filter((file) => statsOf(file)).map(realName))];
    const masked = present.filter(
      (file) =>
        isVisible(file) &&
        statsOf(file) &&
        ![...mounts.binds.map(({ to }) => to), '/dev'].some((folder) => liesIn(file, folder)),
    );
    const outermost = masked.filter((file) => !masked.some((other) => other !== file && liesIn(file, other)));
    const blank = join(this.scratch, 'blank');
    if (!statsOf(blank)) fs.writeFileSync(blank, '');
    return [
      // /proc stays read-only too, since root could change the kernel's settings there without any privilege.
      ...['--unshare-user', '--cap-drop', 'ALL', '--ro-bind', '/', '/', '--dev', '/dev'],
      ...emptied.flatMap((folder) => ['--tmpfs', folder]),
      ...['--bind', temp, '/tmp'],
      ...shown.sort().flatMap((folder) => ['--ro-bind', folder, folder]),
      ...outermost.flatMap((file) => (statsOf(file)?.isDirectory() ? ['--tmpfs', file] : ['--ro-bind', blank, file])),
      ...['--bind', temp, temp],
    ];
  }
}

/** A read-only mount does not stop a connection to a socket on it, so each has to be covered. */
function hostSockets(): string[] {
  const named = fs.readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...named].map(([, file = '']) => file))].filter((file) => statsOf(file)?.isSocket());
}
