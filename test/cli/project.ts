import assert from 'node:assert/strict';
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import path from 'node:path';
import { makeFolder, readTree, writeTree, type Node } from '../support/folders';
import { startModelServer, type ModelServer, type Script, type Step } from '../support/model-server';

/** How to start the CLI. By default it runs in the project's folder, with no terminal. */
export interface Launch {
  cwd?: string;
  env?: Record<string, string>;
  terminal?: boolean;
  input?: string;
}

/** A test starts a dozen processes, which takes long on a busy machine. */
export const patienceMs = 240_000;

/** A promise for a model's step to wait on for good. */
export const never = new Promise(() => undefined);

/** Twenty numbered lines, far enough apart at their ends to make separate hunks. */
export const lines = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');

/** Calls of the agent's tools. */
export const call = {
  read: (path: string) => ({ tool: 'read_file', args: { path } }),
  write: (path: string, content: string) => ({ tool: 'write_file', args: { path, content } }),
  edit: (path: string, from: string, to: string) => ({
    tool: 'edit_file',
    args: { path, old_text: from, new_text: to },
  }),
};

let bundle: Promise<string> | undefined;

async function buildCli() {
  const folder = makeFolder();
  const { build } = await import('../../esbuild.mjs');
  await build(folder, ['cli']);
  return path.join(folder, 'cli.js');
}

/** The CLI as a running process. */
export class Running {
  readonly ended;
  private readonly output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  private readonly news = new EventEmitter();
  private closed = false;

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].on('data', (chunk: Buffer) => {
        this.output[name].push(chunk);
        this.news.emit('news');
      });
    }
    this.ended = once(child, 'close').then(([code]) => {
      this.closed = true;
      this.news.emit('news');
      const bytes = Buffer.concat(this.output.stdout);
      return { code: code as number | null, bytes, stdout: this.text('stdout'), stderr: this.text('stderr') };
    });
  }

  /** Waits until it has printed `text` on either stream. */
  async printed(text: string) {
    while (!(this.text('stdout') + this.text('stderr')).includes(text)) {
      assert.ok(!this.closed, `It ended without printing "${text}":\n${this.text('stdout')}${this.text('stderr')}`);
      await once(this.news, 'news');
    }
  }

  private text(name: 'stdout' | 'stderr') {
    return Buffer.concat(this.output[name]).toString();
  }
}

const cleanUps: (() => unknown)[] = [];

/** Ends the processes and servers that a test left. Give it to `afterEach`. */
export async function cleanUp() {
  for (const step of cleanUps.splice(0).reverse()) await step();
}

/** A real folder with a Greenroom home of its own, in which to run the bundled CLI. */
export class Project {
  readonly top = makeFolder();
  folder = path.join(this.top, 'shop');

  constructor(tree: Record<string, Node> = { 'a.txt': lines }) {
    this.write(tree);
  }

  write(tree: Record<string, Node>) {
    writeTree(this.folder, tree);
  }

  tree() {
    return readTree(this.folder);
  }

  /** Starts a scripted model, and gives the options that name it. */
  async model(script: Script, provider = 'openai-compatible'): Promise<{ server: ModelServer; options: string[] }> {
    const server = await startModelServer(script);
    cleanUps.push(() => server.close());
    return { server, options: ['--provider', provider, '--base-url', server.url, '--model', 'scripted'] };
  }

  /** Has the agent make `calls` in a new session, whose id it gives. */
  async stage(...calls: NonNullable<Step['calls']>): Promise<string> {
    const { options } = await this.model([{ calls }]);
    return (await this.json(['run', 'Make the changes', ...options])).session;
  }

  async start(args: string[], { cwd = '.', env, terminal, input }: Launch = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !/_API_KEY$|_COLOR$|^TERM$/.test(name));
    const preload = terminal ? ['--require', path.join(__dirname, 'as-terminal.cjs')] : [];
    const child = spawn(process.execPath, [...preload, await (bundle ??= buildCli()), ...args], {
      cwd: path.resolve(this.folder, cwd),
      env: { ...Object.fromEntries(inherited), GREENROOM_HOME: path.join(this.top, 'home'), ...env },
    });
    child.stdin.end(input);
    const running = new Running(child);
    cleanUps.push(() => (child.kill('SIGKILL'), running.ended));
    return running;
  }

  /** Runs the CLI to its end, which must be the exit code `expected`. */
  async run(args: string[], expected = 0, launch?: Launch) {
    const result = await (await this.start(args, launch)).ended;
    assert.equal(result.code, expected, `greenroom ${args.join(' ')}\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** Like `run`, with `--json`: all of standard output must be one JSON value. */
  async json(args: string[], expected = 0, launch?: Launch) {
    return JSON.parse((await this.run([...args, '--json'], expected, launch)).stdout);
  }

  /** The staged paths. */
  async staged(...args: string[]): Promise<string[]> {
    return (await this.json(['diff', ...args])).map((file: { path: string }) => file.path);
  }
}
