import * as vscode from 'vscode';
import { counted } from '../../../../../shared/wording';
import type { Launch, TerminalChanges, Terminals } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { confirm, notify, reportError, reviewButton, showLog, withProgress } from '../notifications';
import type { EditorWindow } from '../window';

/** The backend stages a terminal's changes by itself. This is how often it is asked what there is to tell. */
const askEveryMs = 2000;
/** Remembers, across a reload, the session of a terminal that was open. */
const openTerminalKey = 'stagedTerminal';

interface OpenTerminal {
  readonly id: string;
  readonly session: string;
  readonly terminals: Terminals;
  readonly staged: Set<string>;
  readonly timer: NodeJS.Timeout;
}

/** This window's terminals on staged files. */
export class StagedTerminals extends DisposableOwner {
  private readonly openTerminals = new Map<vscode.Terminal, OpenTerminal>();

  constructor(private readonly window: EditorWindow) {
    super();
    this.own(vscode.window.onDidCloseTerminal((terminal) => this.close(terminal)));
    // Closing the workspace stages their work and lets go of their trees, so more typing in one would be lost.
    this.own(
      window.connection.onDidChange(() => {
        this.disposeAll();
        // The workspace also closes with the window, and then the next window must tell.
        if (window.state.kind === 'open') this.announceEnd();
      }),
    );
    this.announceEnd();
    this.own({ dispose: () => this.disposeAll() });
  }

  async open(session: string): Promise<void> {
    const { terminals, sessions } = await this.window.trustedWorkspace();
    const { title } = await sessions.get(session);
    const { id, launch } = await withProgress('Preparing the staged files', () =>
      terminals.open(session, { shell: vscode.env.shell }),
    );
    const terminal = vscode.window.createTerminal({
      name: `Staged: ${title.replace(/\p{Cc}/gu, '')}`,
      iconPath: new vscode.ThemeIcon('layers'),
      message: 'This terminal sees the staged files. What you change here is staged for review.',
      ...endingQuietly(launch),
      cwd: launch.cwd,
      env: launch.env,
      // After a reload nothing would collect its changes.
      isTransient: true,
    });
    // A failure that lasts is reported when the terminal closes.
    const ask = (): void =>
      void terminals.collect(id).then(
        (collected) => this.noteChanges(open, collected),
        () => undefined,
      );
    const open = { id, session, terminals, staged: new Set<string>(), timer: setInterval(ask, askEveryMs) };
    this.openTerminals.set(terminal, open);
    terminal.show();
    await this.window.memory.update(openTerminalKey, session);
  }

  /** Asks whether to close the terminals for the sake of `purpose`, and stages their changes. False if the user declines. */
  async closeFor(purpose: string): Promise<boolean> {
    if (this.openTerminals.size === 0) return true;
    const question = `Close ${counted(this.openTerminals.size, 'staged terminal')} to ${purpose}?`;
    const detail = 'What runs there is ended, and its changes are staged.';
    if (!(await confirm(question, detail, 'Close and Continue'))) return false;
    await Promise.all(
      [...this.openTerminals.keys()].map(async (terminal) => {
        const open = this.release(terminal);
        await new Promise((resolve) => {
          const listener = vscode.window.onDidCloseTerminal(
            (closed) => closed === terminal && resolve(listener.dispose()),
          );
          terminal.dispose();
        });
        if (open) await this.finish(open);
      }),
    );
    return true;
  }

  private async close(terminal: vscode.Terminal): Promise<void> {
    if (terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown) return;
    const open = this.release(terminal);
    if (open) await this.finish(open).catch((error: unknown) => reportError(this.window.log, error));
  }

  private async finish(open: OpenTerminal): Promise<void> {
    await this.window.memory.update(openTerminalKey, [...this.openTerminals.values()][0]?.session);
    this.noteChanges(open, await open.terminals.close(open.id));
    if (open.staged.size > 0)
      notify('info', `The terminal staged ${counted(open.staged.size, 'file')}.`, reviewButton(open.session));
  }

  private noteChanges(open: OpenTerminal, { staged, notes }: TerminalChanges): void {
    for (const path of staged) open.staged.add(path);
    for (const note of notes) this.window.log.warn(note);
    if (notes[0] !== undefined) notify('warning', `Staged terminal: ${notes[0]}`, showLog);
  }

  /** After a reload the editor puts an ordinary shell where the staged terminal was, so the user must be warned. */
  private announceEnd(): void {
    const session = this.window.memory.get<string>(openTerminalKey);
    if (session === undefined) return;
    void this.window.memory.update(openTerminalKey, undefined);
    const again = { title: 'Open a New One', command: 'greenroom.openStagedTerminal', argument: { session } };
    notify(
      'warning',
      'The staged terminal has ended. A terminal without "(staged)" in its prompt writes your real files.',
      again,
    );
  }

  private release(terminal: vscode.Terminal): OpenTerminal | undefined {
    const open = this.openTerminals.get(terminal);
    this.openTerminals.delete(terminal);
    clearInterval(open?.timer);
    return open;
  }

  private disposeAll(): void {
    for (const terminal of [...this.openTerminals.keys()]) {
      this.release(terminal);
      terminal.dispose();
    }
  }
}

/** A shell exits with the code of its last command, which the editor would report as a failure to start. */
function endingQuietly({ file, args }: Launch): Pick<vscode.TerminalOptions, 'shellPath' | 'shellArgs'> {
  if (process.platform === 'win32') return { shellPath: file, shellArgs: args };
  return { shellPath: '/bin/sh', shellArgs: ['-c', '"$0" "$@"; exit 0', file, ...args] };
}
