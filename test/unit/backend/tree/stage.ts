import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import type { Content, WorkspaceRoot } from '../../../../src/extension/modules/chat/backend/events/files';
import { SessionLog } from '../../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { runProcess, type Launch } from '../../../../src/extension/modules/chat/backend/system/run-process';
import { shellArgv } from '../../../../src/extension/modules/chat/backend/system/shells';
import type { Sandbox } from '../../../../src/extension/modules/chat/backend/tree/sandbox/sandbox';
import type { Tree } from '../../../../src/extension/modules/chat/backend/tree/tree';
import { Trees } from '../../../../src/extension/modules/chat/backend/tree/trees';
import { decide } from '../../../../src/extension/modules/chat/backend/vfs/decisions';
import { Disk } from '../../../../src/extension/modules/chat/backend/vfs/disk';
import { Checkout } from '../../../../src/extension/modules/chat/backend/vfs/flush/checkout';
import { FlushJournal } from '../../../../src/extension/modules/chat/backend/vfs/flush/journal';
import { Staging, type Overlay } from '../../../../src/extension/modules/chat/backend/vfs/overlay';
import { Roots } from '../../../../src/extension/modules/chat/backend/vfs/paths';
import { VirtualFs } from '../../../../src/extension/modules/chat/backend/vfs/virtual-fs';
import { makeFolder, readTree, writeTree, type Node } from '../../../support/folders';
import { runOnLinux, runOnLinuxSync } from './posix-shell';

export const commandEnv = {
  PATH: process.env.PATH,
  HOME: makeFolder({
    '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  }),
  GIT_CONFIG_NOSYSTEM: '1',
  LC_ALL: 'C',
  npm_config_update_notifier: 'false',
};

const cleanUps: (() => Promise<unknown>)[] = [];

/** Enough for an ignored folder to be shared copy-on-write, where that can be. */
export const heavyFile = 'x'.repeat(33 * 1024 ** 2);

/** Closes what the test opened. */
export async function closeStages() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}

/** A real folder, store and session, with the trees that commands run in. */
export class Stage {
  readonly unsaved = new Map<string, string>();
  readonly staging: Staging;
  readonly trees: Trees;
  readonly scratch: string;
  session!: string;
  private held?: Tree;
  private sandbox?: Sandbox;

  private constructor(
    readonly folder: string,
    readonly home: string,
    log: SessionLog,
    roots: WorkspaceRoot[],
    env: NodeJS.ProcessEnv,
  ) {
    const disk = new Disk(new Roots(roots));
    this.staging = new Staging(
      log,
      disk,
      new FlushJournal(log, disk, new Checkout(path.join(home, 'store'), 'local')),
      {
        unsaved: async () => [...this.unsaved].map(([name, text]) => ({ file: this.file(name), text })),
        save: () => assert.fail('Commands save nothing.'),
        savedSince: async () => [],
        encoding: async () => undefined,
      },
    );
    this.scratch = path.join(home, 'trees');
    this.trees = new Trees(this.staging, this.scratch, { env: { ...commandEnv, ...env } });
  }

  /** `roots` maps each root's name to its subfolder. */
  static async open(
    env: NodeJS.ProcessEnv,
    files: Record<string, Node> = {},
    { roots = { '': '' } as Record<string, string>, folder = makeFolder(), home = makeFolder() } = {},
  ) {
    writeTree(folder, files);
    const store = await openSqliteStore(path.join(home, 'store.db'));
    cleanUps.push(() => store.close());
    const named = Object.entries(roots).map(([name, inner]) => ({ name, folder: path.join(folder, inner) }));
    const stage = new Stage(folder, home, new SessionLog(store), named, env);
    stage.session = await stage.staging.log.create({ type: 'session-created' });
    return stage;
  }

  file = (name: string) => path.join(this.folder, name);
  disk = () => readTree(this.folder);
  save = (files: Record<string, Node>) => writeTree(this.folder, files);
  /** Runs a command as the user, on the real files. */
  user = (command: string) =>
    process.platform === 'win32'
      ? Buffer.from(outputOf(runOnLinuxSync(`set -e; ${command}`, this.folder, commandEnv)))
      : execFileSync('/bin/sh', ['-ec', command], { cwd: this.folder, env: commandEnv, stdio: 'pipe' });

  change<Result>(use: (overlay: Overlay) => Promise<Result>) {
    return this.staging.transact(this.session, async (overlay) => ({ result: await use(overlay) }));
  }

  agent = (use: (vfs: VirtualFs) => Promise<unknown>) => this.change((overlay) => use(new VirtualFs(overlay)));
  write = (name: string, text: string) => this.agent((vfs) => vfs.write(name, text));
  reject = () => this.change((overlay) => decide(overlay, 'reject', { all: true }));
  accept = (...paths: string[]) => this.change((overlay) => decide(overlay, 'accept', { paths }));

  /** The session's tree, up to date. It stays open, as in a run. */
  async tree() {
    if (this.held) await this.held.update();
    else {
      this.held = await this.trees.open(this.session, 'run');
      cleanUps.push(() => this.close());
    }
    return this.held;
  }

  /** Lets go of the tree without a look at it, as a crash would. */
  async close() {
    await this.sandbox?.close();
    await this.held?.close();
    this.held = this.sandbox = undefined;
  }

  /** The output of a command that must succeed. It runs in the sandbox if there is one, unless it is `outside`. */
  async inTree(tree: Tree, command: string, { cwd = '', outside = false } = {}) {
    const { openSandbox } = await this.trees.machine();
    const sandbox = outside ? undefined : (this.sandbox ??= openSandbox?.());
    const launch = await tree.launch(shellArgv(`set -e; ${command}`), { cwd, sandbox });
    const result =
      process.platform === 'win32'
        ? await runOnLinux(`set -e; ${command}`, launch.cwd, { ...commandEnv, ...launch.env })
        : await runHere(launch);
    return tree.layout.toReal(outputOf(result));
  }

  harvest = async (tree: Tree) => (await tree.collect({ maker: 'the command' })).notes;

  /** Runs a command from start to harvest. Nothing but `meanwhile`, which comes after it, may change the real files. */
  async attempt(command: string, meanwhile?: () => unknown) {
    const before = this.disk();
    const tree = await this.tree();
    const output = await this.inTree(tree, command);
    assert.deepEqual(this.disk(), before);
    await meanwhile?.();
    return { output, notes: await this.harvest(tree) };
  }

  /** The output of a command outside the sandbox, after which nothing is collected. */
  outside = async (command: string) => this.inTree(await this.tree(), command, { outside: true });

  /** Like `attempt`, for a command all of whose changes can be staged. */
  async run(command: string, meanwhile?: () => unknown) {
    const { output, notes } = await this.attempt(command, meanwhile);
    assert.deepEqual(
      notes.filter((note) => !note.startsWith('It removed or overwrote staged work')),
      [],
    );
    return output;
  }

  /** By path, where each moved file came from. */
  moves = () =>
    this.change(
      async (overlay) =>
        Object.fromEntries(
          [...overlay.entries.values()].flatMap(({ path, movedFrom }) => (movedFrom ? [[path, movedFrom]] : [])),
        ) as Record<string, string>,
    );

  conflicts = () =>
    this.change(async (overlay) =>
      (await overlay.all()).flatMap(({ entry, conflict }) => (conflict ? [entry.path] : [])),
    );

  /** What the session stages, by path; null for a deletion. */
  staged() {
    return this.change(async (overlay) => {
      const staged: Record<string, Node | null> = {};
      for (const { entry } of await overlay.all()) staged[entry.path] = await nodeOf(entry.staged, overlay);
      return staged;
    });
  }
}

async function runHere(launch: Launch) {
  let output = '';
  const { exitCode } = await runProcess(launch, {
    env: commandEnv,
    timeoutMs: Infinity,
    signal: new AbortController().signal,
    onOutput: (bytes) => (output += bytes.toString()),
  });
  return { exitCode, output };
}

function outputOf({ exitCode, output }: { exitCode: number | undefined; output: string }) {
  assert.equal(exitCode, 0, output);
  return output;
}

async function nodeOf(content: Content, overlay: Overlay): Promise<Node | null> {
  if (!content) return null;
  if (content.kind !== 'file') return content.kind === 'link' ? { symlink: content.target } : { folder: true };
  const bytes = Buffer.from(await overlay.contents.bytes(content));
  if (bytes.includes(0)) return { hex: bytes.toString('hex') };
  const text = bytes.toString();
  return content.mode && content.mode & 0o111 ? { text, mode: content.mode.toString(8) } : text;
}
