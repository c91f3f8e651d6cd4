import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import type { Content } from '../../../../../src/extension/modules/chat/backend/model/content';
import type { WorkspaceRoot } from '../../../../../src/extension/modules/chat/backend/model/workspace-root';
import { SessionLog } from '../../../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import {
  CommandTrees,
  type CommandTree,
} from '../../../../../src/extension/modules/chat/backend/vfs/commands/command-trees';
import { runProcess, shellArgv } from '../../../../../src/extension/modules/chat/backend/vfs/commands/run-process';
import { decide } from '../../../../../src/extension/modules/chat/backend/vfs/decide';
import { Disk } from '../../../../../src/extension/modules/chat/backend/vfs/disk';
import { Checkout } from '../../../../../src/extension/modules/chat/backend/vfs/flush/checkout';
import { FlushJournal } from '../../../../../src/extension/modules/chat/backend/vfs/flush/journal';
import type { Overlay } from '../../../../../src/extension/modules/chat/backend/vfs/overlay';
import { Roots } from '../../../../../src/extension/modules/chat/backend/vfs/roots';
import { Staging } from '../../../../../src/extension/modules/chat/backend/vfs/staging';
import { VirtualFs } from '../../../../../src/extension/modules/chat/backend/vfs/virtual-fs';
import { makeFolder, readTree, writeTree, type Node } from '../../../../support/folders';

const commandEnv = {
  PATH: process.env.PATH,
  HOME: makeFolder({
    '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  }),
  GIT_CONFIG_NOSYSTEM: '1',
  LC_ALL: 'C',
  npm_config_update_notifier: 'false',
};

const cleanUps: (() => Promise<unknown>)[] = [];

/** Closes what the test opened. */
export async function closeStages() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}

/** A real folder, store and session, with the trees that commands run in. */
export class Stage {
  readonly unsaved = new Map<string, string>();
  readonly staging: Staging;
  readonly trees: CommandTrees;
  readonly scratch: string;
  session!: string;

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
        encoding: async () => undefined,
      },
    );
    this.scratch = path.join(home, 'trees');
    this.trees = new CommandTrees(this.staging, this.scratch, env);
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
    execFileSync('/bin/sh', ['-ec', command], { cwd: this.folder, env: commandEnv, stdio: 'pipe' });

  change<Result>(use: (overlay: Overlay) => Promise<Result>) {
    return this.staging.transact(this.session, async (overlay) => ({ result: await use(overlay) }));
  }

  agent = (use: (vfs: VirtualFs) => Promise<unknown>) => this.change((overlay) => use(new VirtualFs(overlay)));
  write = (name: string, text: string) => this.agent((vfs) => vfs.write(name, text));
  reject = () => this.change((overlay) => decide(overlay, 'reject', { all: true }));
  accept = (...paths: string[]) => this.change((overlay) => decide(overlay, 'accept', { paths }));

  async tree(version: 'staged' | 'accepted' = 'staged') {
    const tree = await this.trees.open(this.session, version);
    cleanUps.push(() => tree.close());
    return tree;
  }

  /** The output of a command that must succeed. */
  async inTree(tree: CommandTree, command: string, cwd?: string) {
    let output = '';
    const { exitCode } = await runProcess(tree.launch(shellArgv(`set -e; ${command}`), cwd), {
      env: commandEnv,
      timeoutMs: Infinity,
      signal: new AbortController().signal,
      onOutput: (text) => (output += text),
    });
    assert.equal(exitCode, 0, output);
    const paths = tree.realPaths();
    return paths.push(output) + paths.end();
  }

  async harvest(tree: CommandTree) {
    const notes = await this.change((overlay) => tree.harvest(overlay));
    tree.settle();
    return notes;
  }

  /** Runs a command from start to harvest. Nothing but `meanwhile`, which comes after it, may change the real files. */
  async attempt(command: string, meanwhile?: () => unknown) {
    const before = this.disk();
    const tree = await this.tree();
    const output = await this.inTree(tree, command);
    assert.deepEqual(this.disk(), before);
    await meanwhile?.();
    const notes = await this.harvest(tree);
    await tree.close('harvested');
    return { output, notes };
  }

  /** Like `attempt`, for a command all of whose changes can be staged. */
  async run(command: string, meanwhile?: () => unknown) {
    const { output, notes } = await this.attempt(command, meanwhile);
    assert.deepEqual(notes, []);
    return output;
  }

  /** What the session stages, by path; null for a deletion. */
  staged() {
    return this.change(async (overlay) => {
      const staged: Record<string, Node | null> = {};
      for (const { entry } of await overlay.all()) staged[entry.path] = await nodeOf(entry.staged, overlay);
      return staged;
    });
  }
}

async function nodeOf(content: Content, overlay: Overlay): Promise<Node | null> {
  if (!content) return null;
  if (content.kind !== 'file') return content.kind === 'link' ? { symlink: content.target } : { folder: true };
  const bytes = Buffer.from(await overlay.contents.bytes(content));
  if (bytes.includes(0)) return { hex: bytes.toString('hex') };
  const text = bytes.toString();
  return content.mode && content.mode & 0o111 ? { text, mode: content.mode.toString(8) } : text;
}
