import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { makeFolder, readTree, writeTree, type Node } from '../support/folders';
import { startModelServer, type ModelServer, type Script, type Step } from '../support/model-server';
import { assertInManual } from './manual';
import { PseudoTerminal } from './pseudo-terminal';
import { bundledCli, Running, startHere } from './running';

/** How to start the CLI. By default it runs in the test's process and the project's folder, with no terminal. */
export interface Launch {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  process?: boolean;
  /** Only in the test's process. */
  terminal?: boolean;
  columns?: number;
  input?: string;
}

/** A promise for a model's step to wait on for good. */
export const never = new Promise(() => undefined);

/** Twenty numbered lines, far enough apart at their ends to make separate hunks. */
export const lines = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');

/** Calls of the agent's tools. */
export const call = {
  read: (path: string) => ({ tool: 'read_file', args: { path } }),
  write: (path: string, content: string) => ({ tool: 'write_file', args: { path, content } }),
  command: (command: string, more = {}) => ({ tool: 'run_command', args: { command, ...more } }),
  edit: (path: string, from: string, to: string) => ({
    tool: 'edit_file',
    args: { path, old_text: from, new_text: to },
  }),
};

const original = { cwd: process.cwd(), env: process.env };
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/_API_KEY$|_COLOR$|^TERM$/.test(name)),
);
const cleanUps: (() => unknown)[] = [];

/** Ends the processes and servers that a test left. Give it to `afterEach`. */
export async function cleanUp() {
  for (const step of cleanUps.splice(0).reverse()) await step();
}

/** A real folder with a Greenroom home of its own, in which to run the CLI. */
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

  /** Starts the CLI in this process, whose folder and environment it takes over until the test ends. */
  start(args: string[], launch: Launch = {}) {
    cleanUps.push(() => (process.chdir(original.cwd), (process.env = original.env)));
    process.chdir(path.resolve(this.folder, launch.cwd ?? '.'));
    process.env = this.environment(launch);
    const running = startHere(args, launch);
    cleanUps.push(() => (running.stdin.end(), running.ended));
    return running;
  }

  /** Starts the bundled CLI as a process of its own. */
  async spawn(args: string[], launch: Launch = {}) {
    const child = spawn(process.execPath, [await bundledCli(), ...args], {
      cwd: path.resolve(this.folder, launch.cwd ?? '.'),
      env: this.environment(launch),
    });
    if (launch.input !== undefined) child.stdin.end(launch.input);
    const exited = once(child, 'close').then(([code]) => code as number | null);
    const running = Object.assign(new Running(child, exited), { child });
    cleanUps.push(() => (child.stdin.destroy(), child.kill('SIGKILL'), running.ended));
    return running;
  }

  /** Starts the bundled CLI on a pseudo-terminal, as `"$@"` in the `shell` line. */
  async open(args: string[], launch: Launch & { shell?: string } = {}) {
    const env = { TERM: 'xterm-256color', ...this.environment(launch) };
    const command = [process.execPath, await bundledCli(), ...args];
    const terminal = new PseudoTerminal(command, { ...launch, cwd: this.folder, env });
    cleanUps.push(() => terminal.close());
    return terminal;
  }

  /** Runs the CLI to its end, which must be the exit code `expected`. */
  async run(args: string[], expected = 0, launch: Launch = {}) {
    const result = await (launch.process ? await this.spawn(args, launch) : this.start(args, launch)).ended;
    assert.equal(result.code, expected, `greenroom ${args.join(' ')}\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** Like `run`, with `--json`: all of standard output must be one JSON value, whose fields the manual has. */
  async json(args: string[], expected = 0, launch?: Launch) {
    const value = JSON.parse((await this.run(withJson(args), expected, launch)).stdout);
    assertInManual(value);
    return value;
  }

  /** The staged paths. */
  async staged(...args: string[]): Promise<string[]> {
    return (await this.json(['diff', ...args])).map((file: { path: string }) => file.path);
  }

  environment({ env }: Launch = {}) {
    return { ...inherited, GREENROOM_HOME: path.join(this.top, 'home'), ...env };
  }
}

function withJson(args: string[]) {
  return args.includes('--') ? ['--json', ...args] : [...args, '--json'];
}
