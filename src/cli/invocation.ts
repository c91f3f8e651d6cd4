import path from 'node:path';
import { CommanderError, type Command } from 'commander';
import {
  commandLineOf,
  type openWorkspace,
  type Workspace,
  type WorkspaceEvent,
  type WorkspaceQuery,
} from '../extension/modules/chat/backend';
import { GreenroomError, messageOf, unlessFails, type ErrorCode } from '../shared/errors';
import { visibleText } from '../shared/visible';
import type { InputStream } from './input/keys';
import type { LineEditor } from './input/line-editor';
import { Printer, type OutputStream } from './printer';
import { UserPaths } from './user-paths';

/** What the process tells its caller. */
export const exitCodes = { done: 0, failed: 1, wrongUsage: 2, needsPerson: 3 } as const;

/** The streams and the backend that the CLI works with. */
export interface CliEnvironment {
  readonly stdin: InputStream;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  readonly openWorkspace: typeof openWorkspace;
}

/** The options that every command takes. */
export interface GlobalOptions {
  readonly C?: string;
  readonly session?: string;
}

/** How a command of the CLI is typed in a chat, if it can be. */
type Shorthand = (words: readonly string[]) => string | undefined;

/** One use of the CLI: its options, its workspace and its output. With `--json`, only `end` writes standard output. */
export class Invocation {
  /** Commander fills these in as it parses. */
  options: GlobalOptions = {};
  /** Receives the workspace's events while long work is under way. */
  onEvent?: (event: WorkspaceEvent) => void;
  /** Does what Ctrl+C does to that work. A chat calls it, since its terminal sends the key and no signal. */
  onInterrupt?: () => void;
  /** The flags of this run that its session does not keep. A suggested command that starts another run repeats them. */
  runFlags: readonly string[] = [];
  private readonly stdout: Printer;
  private readonly stderr: Printer;
  private chat: { readonly editor: LineEditor; readonly shorthand?: Shorthand } | undefined;
  private opened: Workspace | undefined;
  private help = '';
  private result: unknown;
  private exitCode: number = exitCodes.done;

  /** `json` is known before parsing, so that it holds however early the parser gives up. */
  constructor(
    readonly json: boolean,
    readonly environment: CliEnvironment,
  ) {
    this.stderr = new Printer(environment.stderr);
    this.stdout = new Printer(environment.stdout);
  }

  /** For warnings, errors and questions. In a chat they share one printer with the rest, which keeps them in order. */
  get err(): Printer {
    return this.chat ? this.stdout : this.stderr;
  }

  /** The line of the chat that is under way. */
  get editor(): LineEditor | undefined {
    return this.chat?.editor;
  }

  /** Prints above a chat's line and asks in it, until this is called without one. */
  useEditor(editor: LineEditor | undefined, shorthand?: Shorthand): void {
    this.chat = editor && { editor, shorthand };
    this.stdout.editor = editor;
  }

  /** For the result in words, which `--json` leaves out. */
  get out(): Printer {
    return this.json ? new Printer(undefined) : this.stdout;
  }

  /** For what happens on the way to the result. */
  get progress(): Printer {
    return this.json ? this.err : this.stdout;
  }

  /** Which workspace the user means. */
  get query(): WorkspaceQuery {
    const { C: given } = this.options;
    if (given === '') throw wrongUsage('-C is empty. Give it a folder or a .code-workspace file.');
    return given === undefined ? { kind: 'around', path: process.cwd() } : { kind: 'at', path: path.resolve(given) };
  }

  /** The workspace, opened on first use. */
  async workspace(query = this.query): Promise<Workspace> {
    if (this.opened) return this.opened;
    this.opened = await this.environment.openWorkspace({ query }, { onEvent: (event) => this.onEvent?.(event) });
    this.warn((await this.opened.info()).notices);
    return this.opened;
  }

  /** The workspace, and the session that is `named` or else was last worked on. */
  async session(named = this.options.session): Promise<{ workspace: Workspace; session: string }> {
    // An unset variable in a script must not come to mean the latest session.
    if (named?.trim() === '') throw wrongUsage('The session id is empty. "greenroom sessions" lists the ids.');
    const workspace = await this.workspace();
    return { workspace, session: await workspace.sessions.find(named) };
  }

  /** Like `session`, but undefined if none is named and the workspace has none of its own. */
  async sessionIfAny(): Promise<{ workspace: Workspace; session: string } | undefined> {
    // Opened first, since a workspace that is not found is a failure.
    await this.workspace();
    return this.options.session === undefined ? unlessFails(this.session(), 'not-found') : this.session();
  }

  /** The session that `--session` names, for a command that otherwise covers them all. */
  async namedSession(): Promise<string | undefined> {
    return this.options.session === undefined ? undefined : (await this.session()).session;
  }

  /** Translates between workspace paths and those that the user types and reads. */
  async paths(): Promise<UserPaths> {
    const workspace = await this.workspace();
    return new UserPaths(workspace, await workspace.pathOf(process.cwd()));
  }

  /** A command line for the user to run next, on the same workspace and session. */
  command(...words: string[]): string {
    return this.chat?.shorthand?.(words) ?? this.commandOn(this.options.session, ...words);
  }

  /** Like `command`, on another session. */
  commandOn(session: string | undefined, ...words: string[]): string {
    const { C: workspace } = this.options;
    return shellCommand([
      'greenroom',
      ...(workspace === undefined ? [] : ['-C', workspace]),
      ...(session === undefined ? [] : ['--session', session]),
      ...words,
      ...(['run', 'resume', 'chat'].includes(words[0] ?? '') ? this.runFlags : []),
    ]);
  }

  /** Carries out another command on `session`, in this workspace, as a step of a chat or a review. */
  async carryOut(
    createProgram: (cli: Invocation) => Command,
    session: string,
    words: readonly string[],
  ): Promise<void> {
    const { options } = this;
    const workspace = options.C === undefined ? [] : ['-C', options.C];
    try {
      await createProgram(this).parseAsync([...workspace, '--session', session, ...words], { from: 'user' });
    } finally {
      this.options = options;
    }
  }

  warn(notices: readonly string[]): void {
    for (const notice of notices) this.err.paragraph(notice, 'yellow');
  }

  /** Prints help or the version, which commander gives in pieces. */
  printHelp(text: string): void {
    this.help += text;
    this.out.text(text);
    this.finish({ text: this.help });
  }

  /** Sets what `--json` prints, and the exit code. */
  finish(result: unknown, exitCode: number = exitCodes.done): void {
    this.result = result;
    this.exitCode = exitCode;
  }

  /** Reports `error` in place of a result. */
  fail(error: unknown): void {
    // Commander throws even after it has printed help or the version.
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (error instanceof GreenroomError) this.report(error.code, error.message);
    else this.report('unexpected', error instanceof Error && error.stack ? error.stack : messageOf(error));
  }

  /** Reports a failure in place of a result. */
  report(code: ErrorCode | 'interrupted' | 'unexpected', message: string): void {
    const special: Partial<Record<typeof code, number>> = {
      invalid: exitCodes.wrongUsage,
      interrupted: exitCodes.needsPerson,
    };
    this.progress.endLine();
    this.err.paragraph(`greenroom: ${message}`, 'red');
    this.finish({ error: { code, message } }, special[code] ?? exitCodes.failed);
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }

  /** Prints the JSON result, if that was asked for, and gives the exit code. */
  end(): number {
    if (this.json) this.stdout.raw(`${visibleText(JSON.stringify(this.result, undefined, 2))}\n`);
    return this.exitCode;
  }
}

/** An error for a command line that cannot be carried out as it stands. */
export function wrongUsage(message: string): GreenroomError {
  return new GreenroomError('invalid', message);
}

/** `words` as a line that can be pasted into this platform's shell. */
export function shellCommand(words: readonly string[]): string {
  return commandLineOf(words, process.platform === 'win32' ? 'cmd' : 'posix');
}
