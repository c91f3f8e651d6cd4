import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type {
  EditorFiles,
  RunOptions,
  Workspace,
  WorkspaceEvent,
  WorkspaceQuery,
} from '../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { FileOperations } from '../../src/extension/modules/chat/backend/vfs/flush/disk-writer';
import { assembleWorkspace } from '../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder, readTree, writeTree, type Node } from './folders';
import { startModelServer, type ModelServer, type Script, type Step } from './model-server';

/** A tool call, as a script gives it. */
export type Call = NonNullable<Step['calls']>[number];

export const read = (path: string): Call => ({ tool: 'read_file', args: { path } });
export const write = (path: string, content: string): Call => ({ tool: 'write_file', args: { path, content } });
export const edit = (path: string, old_text: string, new_text: string): Call => ({
  tool: 'edit_file',
  args: { path, old_text, new_text },
});
export const remove = (path: string): Call => ({ tool: 'delete_file', args: { path } });
export const move = (from: string, to: string): Call => ({ tool: 'move_file', args: { from, to } });
export const mkdir = (path: string): Call => ({ tool: 'create_directory', args: { path } });

/** `count` lines reading "line 1", "line 2" and so on, with some of them replaced. */
export function lines(count: number, replaced: Record<number, string> = {}) {
  return Array.from({ length: count }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join('');
}

const cleanUps: (() => Promise<unknown>)[] = [];

/** Closes what the test opened. Every suite that opens a project runs it after each test. */
export async function closeProjects() {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
}

/** Starts a scripted model that is closed with the test's projects. */
export async function serveModel(script: Script) {
  const server = await startModelServer(script);
  cleanUps.push(() => server.close());
  return server;
}

/** The editor's side of a project: unsaved text, which it saves when asked. */
export class OpenEditors implements EditorFiles {
  readonly documents = new Map<string, string>();
  fileEncoding?: string;

  unsaved = async () => [...this.documents].map(([file, text]) => ({ file, text }));
  /** The files that it has saved, each with the time. */
  readonly saves: [file: string, at: number][] = [];
  savedSince = async (time: number) => this.saves.filter(([, at]) => at >= time).map(([file]) => file);
  encoding = async () => this.fileEncoding;
  async save(files: readonly string[]) {
    for (const file of files) {
      fs.writeFileSync(file, this.documents.get(file)!);
      this.documents.delete(file);
      this.saves.push([file, Date.now()]);
    }
  }
}

/** A real folder with a real store, one session, and a scripted model. */
export class Project {
  workspace!: Workspace;
  session!: string;
  readonly editors = new OpenEditors();
  readonly events: WorkspaceEvent[] = [];
  private server?: ModelServer;
  private steps: Step[] = [];

  private constructor(
    readonly folder: string,
    public query: WorkspaceQuery,
  ) {}

  /** With `roots`, those subfolders make up a multi-root workspace. */
  static async open(tree: Record<string, Node> = {}, roots?: string[]) {
    const [folder, home] = [makeFolder(tree), makeFolder()];
    const project = new Project(folder, { kind: 'at', path: folder, home });
    if (roots) project.useRoots(roots);
    await project.reopen();
    project.session = await project.workspace.sessions.create();
    cleanUps.push(() => project.workspace.close());
    return project;
  }

  useRoots(roots: string[]) {
    const home = this.query.home!;
    const workspaceFile = path.join(home, 'project.code-workspace');
    const folders = roots.map((name) => ({ name, path: this.file(name) }));
    fs.writeFileSync(workspaceFile, JSON.stringify({ folders }));
    this.query = { kind: 'window', folders, workspaceFile, storage: path.join(home, 'storage'), home };
  }

  async reopen(options: { operations?: FileOperations; readOnly?: boolean } = {}) {
    await this.workspace?.close();
    this.workspace = await this.connect(options);
  }

  /** The same workspace as another window would have it. */
  async secondWindow() {
    const workspace = await this.connect({});
    cleanUps.push(() => workspace.close());
    return workspace;
  }

  private async connect(options: { operations?: FileOperations; readOnly?: boolean }) {
    const location = await locateWorkspace(this.query);
    const host = { files: this.editors, onEvent: (event: WorkspaceEvent) => void this.events.push(event) };
    return assembleWorkspace({
      location,
      home: this.query.home,
      store: await openSqliteStore(location.store),
      host,
      ...options,
    });
  }

  /** Has the agent make `calls` in a turn of its own, and gives their results. */
  async attempt(calls: Call[], options: Partial<RunOptions> = {}) {
    this.server ??= await serveModel(() => this.steps.shift() ?? { text: 'Done.' });
    this.steps = calls.length > 0 ? [{ calls }] : [];
    const outcome = await this.workspace.runs.send(
      this.session,
      { text: 'Go on.' },
      { model: this.server.access(), ...options },
    );
    assert.deepEqual(outcome, { session: this.session, status: 'completed' });
    return this.lastRequest.messages.slice(-calls.length).map(({ text }) => text);
  }

  /** Like `attempt`, for calls that must all succeed. */
  async agent(...calls: Call[]) {
    const results = await this.attempt(calls);
    for (const result of results) assert.doesNotMatch(result, /^Error/);
    return results;
  }

  /** The error with which the agent's call is refused. */
  async refusal(call: Call) {
    const [result] = await this.attempt([call]);
    assert.match(result!, /^Error: /);
    return result!;
  }

  get lastRequest() {
    return this.server!.requests.at(-1)!;
  }

  file = (name: string) => path.join(this.folder, name);
  tree = () => readTree(this.folder);
  save = (tree: Record<string, Node>) => writeTree(this.folder, tree);
  type = (name: string, text: string) => void this.editors.documents.set(this.file(name), text);
  review = () => this.workspace.review.get(this.session);
  hunks = async () => (await this.review()).files.flatMap(({ hunks }) => hunks);
  changes = async () => (await this.review()).files.map(({ change, path }) => `${change} ${path}`);
  accept = (...hunks: string[]) =>
    this.workspace.review.accept(this.session, hunks.length > 0 ? { hunks } : { all: true });
  reject = (...hunks: string[]) =>
    this.workspace.review.reject(this.session, hunks.length > 0 ? { hunks } : { all: true });
  flush = () => this.workspace.flushes.flush(this.session);
  flushAll = () => this.workspace.flushes.flush(this.session, { all: true });
  undo = () => this.workspace.flushes.undo(this.session);
  staged = async (name: string) => (await this.workspace.review.read(this.session, name, 'staged'))?.text;
  view = () => this.workspace.sessions.get(this.session);
  transcript = async () => (await this.workspace.sessions.transcript(this.session, { limit: Infinity })).items;
}

/** Waits until `check` gives something. */
export async function eventually<Value>(check: () => Value | Promise<Value>) {
  for (;;) {
    const value = await check();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 20).unref());
  }
}

/** A command line that runs JavaScript, the same way in every shell. */
export function node(script: string) {
  return `"${process.execPath}" -e "eval(Buffer.from('${Buffer.from(script).toString('hex')}','hex').toString())"`;
}

export const command = (command: string, more: object = {}): Call => ({
  tool: 'run_command',
  args: { command, ...more },
});
