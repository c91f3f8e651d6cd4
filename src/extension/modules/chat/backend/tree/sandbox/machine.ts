/* What this machine can do for a tree. Nothing is taken on trust: each ability is tried out on files of its own. */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { findProgram } from '../../system/programs';
import { removeFolder } from '../copies';
import { textOf } from '../folders';
import { Bubblewrap, WHOLE_SYSTEM, type Mounts } from './bubblewrap';
import { LinuxSandbox, NAMESPACES } from './linux';
import { MacosSandbox } from './macos';
import type { Sandbox } from './sandbox';

/** Whether commands can be confined here; if not, why, and how to change that. */
export type SandboxStatus = { readonly works: true } | { readonly works: false; readonly advice: string };

/** What a machine offers. */
export interface Machine {
  /** Set where a tree can be shown at the real paths. */
  readonly bubblewrap?: Bubblewrap;
  readonly hasOverlays: boolean;
  readonly sandbox: SandboxStatus;
  /** Set if `sandbox` works. */
  readonly openSandbox?: () => Sandbox;
}

const TRIAL_MS = 10_000;
const INSTALL = 'Install bubblewrap 0.8 or later and util-linux, as with `sudo apt install bubblewrap`.';
const ALLOW =
  'It needs user namespaces: on Ubuntu 24.04 or later load the AppArmor profile bwrap-userns-restrict, and in a container allow them.';

/** Finds out, in a folder of its own under `place`. `GREENROOM_SANDBOX` and `GREENROOM_STAGED_TREE` have a say. */
export async function probeMachine(place: string, env: NodeJS.ProcessEnv): Promise<Machine> {
  const [sandbox, way] = [env.GREENROOM_SANDBOX ?? '', env.GREENROOM_STAGED_TREE ?? ''];
  if (!['', 'off'].includes(sandbox))
    throw new GreenroomError('invalid', `GREENROOM_SANDBOX is "${sandbox}". Set it to off, or unset it.`);
  if (!['', 'mirror', 'overlay'].includes(way)) {
    throw new GreenroomError('invalid', `GREENROOM_STAGED_TREE is "${way}". Set it to mirror or overlay.`);
  }
  fs.mkdirSync(place, { recursive: true, mode: 0o700 });
  const folder = fs.realpathSync.native(place);
  const trial = fs.mkdtempSync(join(folder, 'trial-'));
  try {
    const machine =
      sandbox === 'off'
        ? without('GREENROOM_SANDBOX is off. Unset it to have a sandbox.')
        : await probe(new Trial(trial, env), folder, way !== 'mirror');
    if (way !== 'overlay' || machine.hasOverlays) return machine;
    throw new GreenroomError(
      'refused',
      'GREENROOM_STAGED_TREE asks for overlays, which do not work here. They need Linux with bubblewrap. Unset the variable to use copies.',
    );
  } finally {
    await removeFolder(trial);
  }
}

/** A tenth of the self-test's work, which finds its usual failures: a missing program, or no user namespaces. */
export async function mayHaveSandbox(env: NodeJS.ProcessEnv): Promise<boolean> {
  if (env.GREENROOM_SANDBOX === 'off') return false;
  if (process.platform !== 'linux') return process.platform === 'darwin';
  const bwrap = findProgram('bwrap', env);
  if (bwrap === undefined || findProgram('nsenter', env) === undefined) return false;
  const args = [...WHOLE_SYSTEM, ...NAMESPACES, '--', '/bin/sh', '-c', ':'];
  return promisify(execFile)(bwrap, args, { cwd: '/', env: {}, timeout: TRIAL_MS }).then(
    () => true,
    () => false,
  );
}

async function probe(trial: Trial, scratch: string, wantsOverlays: boolean): Promise<Machine> {
  if (process.platform === 'darwin') return trial.ofSandbox(() => new MacosSandbox(), { hasOverlays: false }, '');
  if (process.platform !== 'linux')
    return without('This system has no sandbox. To get one on Windows, open the folder in WSL 2.');
  const [bwrap, nsenter, unshare, mount] = ['bwrap', 'nsenter', 'unshare', 'mount'].map((name) =>
    findProgram(name, trial.env),
  );
  if (bwrap === undefined) return without(`There is no sandbox, because bwrap is not on the PATH. ${INSTALL}`);

  const plain = new Bubblewrap(bwrap);
  const candidates = [plain, ...(unshare && mount ? [new Bubblewrap(bwrap, { unshare, mount })] : [])];
  let layering: Bubblewrap | undefined;
  for (const candidate of wantsOverlays ? candidates : [])
    layering ??= (await trial.ofOverlay(candidate)) ? candidate : undefined;
  const complaint = layering ? undefined : await trial.ofMounts(plain);
  if (complaint !== undefined) return without(`There is no sandbox, because bubblewrap fails (${complaint}). ${ALLOW}`);

  const abilities = { bubblewrap: layering ?? plain, hasOverlays: layering !== undefined };
  if (nsenter === undefined)
    return { ...without(`There is no sandbox, because nsenter is not on the PATH. ${INSTALL}`), ...abilities };
  return trial.ofSandbox(() => new LinuxSandbox(abilities.bubblewrap, nsenter, scratch), abilities, ` ${ALLOW}`);
}

function without(advice: string): Machine {
  return { hasOverlays: false, sandbox: { works: false, advice } };
}

/** A small sample workspace, with its tree and a home folder, for the self-test. */
class Trial {
  constructor(
    private readonly folder: string,
    readonly env: NodeJS.ProcessEnv,
  ) {
    for (const name of ['real', 'tree', 'temp', 'home/.ssh']) fs.mkdirSync(this.at(name), { recursive: true });
    fs.writeFileSync(this.at('home/.ssh/key'), 'secret');
  }

  /** Gives bubblewrap's complaint, if it has one. */
  async ofMounts(bubblewrap: Bubblewrap): Promise<string | undefined> {
    return this.run(bubblewrap.command(WHOLE_SYSTEM, this.mounts, ['/bin/sh', '-c', ':'])).then(
      () => undefined,
      messageOf,
    );
  }

  async ofOverlay(bubblewrap: Bubblewrap): Promise<boolean> {
    const own = fs.mkdtempSync(this.at('overlay-'));
    const [upper, work, point] = [join(own, 'upper'), join(own, 'work'), join(own, 'point')];
    for (const folder of [upper, work, point]) fs.mkdirSync(folder);
    const overlays = [{ lowers: [this.at('home')], upper, work, point, to: this.at('real') }];
    const script = 'rm -r .ssh && mkdir .ssh && echo made > .ssh/new';
    await this.run(bubblewrap.command(WHOLE_SYSTEM, { ...this.mounts, overlays }, ['/bin/sh', '-c', script])).catch(
      () => undefined,
    );
    return textOf(join(upper, '.ssh', 'new')) === 'made\n';
  }

  /** A sandbox passes if a program can write the tree, but neither write the home folder, read a key there, nor share our network. */
  async ofSandbox(open: () => Sandbox, abilities: Omit<Machine, 'sandbox'>, remedy: string): Promise<Machine> {
    const sandbox = open();
    const [tree, home] = [this.at('tree'), this.at('home')];
    const script = 'echo in > made; echo out > "$1/escaped"; cat "$1/.ssh/key"; readlink /proc/self/ns/net; :';
    let problem: string | undefined;
    try {
      const confinement = { mounts: this.mounts, tree, temp: this.at('temp'), home, needed: [], hidden: [] };
      const printed = await this.run(await sandbox.confine(['/bin/sh', '-c', script, 'trial', home], confinement));
      const sharesNetwork = process.platform === 'linux' && printed.includes(fs.readlinkSync('/proc/self/ns/net'));
      if (textOf(join(tree, 'made')) === '') problem = 'a command could not write its files';
      if (textOf(join(home, 'escaped')) !== '' || printed.includes('secret') || sharesNetwork)
        problem = 'it did not confine a command';
    } catch (error) {
      problem = messageOf(error);
    } finally {
      await sandbox.close();
    }
    if (problem === undefined) return { ...abilities, sandbox: { works: true }, openSandbox: open };
    return { ...without(`The sandbox failed its self-test (${problem}).${remedy}`), ...abilities };
  }

  private get mounts(): Mounts {
    return {
      binds: [{ from: this.at('tree'), to: this.at('real'), isWritable: true }],
      overlays: [],
      cwd: this.at('real'),
    };
  }

  private at(name: string): string {
    return join(this.folder, name);
  }

  /** Gives what a command prints, or rejects with its complaint. */
  private async run([file = '', ...args]: readonly string[]): Promise<string> {
    try {
      const options = {
        cwd: this.at('tree'),
        env: { PATH: `/usr/bin:/bin:${this.env.PATH ?? ''}` },
        timeout: TRIAL_MS,
      };
      return (await promisify(execFile)(file, args, options)).stdout;
    } catch (cause) {
      const { stderr = '' } = cause as { stderr?: string };
      throw new Error(stderr.trim().split('\n')[0] ?? '', { cause });
    }
  }
}
