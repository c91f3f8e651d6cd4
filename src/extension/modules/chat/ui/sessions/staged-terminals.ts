import * as vscode from 'vscode';
import { counted } from '../../../../../shared/wording';
import type { Launch, TerminalChanges, Terminals } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { notify, reportError, showLog, withProgress } from '../notifications';
import type { EditorWindow } from '../window';

/** The backend stages a terminal's changes by itself. This is how often it is asked what there is to tell. */
const ASK_EVERY_MS = 2000;
/** Remembers, across a reload, the session of a terminal that was open. */
const OPEN_KEY = 'stagedTerminal';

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

  constructor(
    private readonly window: EditorWindow,
    private readonly memory: vscode.Memento,
  ) {
    super();
    this.own(vscode.window.onDidCloseTerminal((terminal) => this.close(terminal)));
    // Closing the workspace stages their work and lets go of their trees, so more typing in one would be lost.
    this.own(
      window.connection.onDidChange(() => {
        this.disposeAll();
        this.announceEnd();
      }),
    );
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
        (collected) => this.noteChanges(held, collected),
        () => undefined,
      );
    const held = { id, session, terminals, staged: new Set<string>(), timer: setInterval(ask, ASK_EVERY_MS) };
    this.openTerminals.set(terminal, held);
    terminal.show();
    await this.memory.update(OPEN_KEY, session);
  }

  /** Asks whether to close the terminals for the sake of `purpose`, and stages their changes. False if the user declines. */
  async closeFor(purpose: string): Promise<boolean> {
    if (this.openTerminals.size === 0) return true;
    const question = `Close ${counted(this.openTerminals.size, 'staged terminal')} to ${purpose}?`;
    const detail = 'What runs there is ended, and its changes are staged.';
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Close and Continue')))
      return false;
    await Promise.all(
      [...this.openTerminals.keys()].map(async (terminal) => {
        const held = this.release(terminal);
        await new Promise((resolve) => {
          const listener = vscode.window.onDidCloseTerminal(
            (closed) => closed === terminal && resolve(listener.dispose()),
          );
          terminal.dispose();
        });
        if (held) await this.finish(held);
      }),
    );
    return true;
  }

  private async close(terminal: vscode.Terminal): Promise<void> {
    const held = this.release(terminal);
    if (held) await this.finish(held).catch((error: unknown) => reportError(this.window.log, error));
  }

  private async finish(held: OpenTerminal): Promise<void> {
    await this.memory.update(OPEN_KEY, [...this.openTerminals.values()][0]?.session);
    this.noteChanges(held, await held.terminals.close(held.id));
    if (held.staged.size > 0)
      notify('info', `The terminal staged ${counted(held.staged.size, 'file')}.`, reviewOf(held.session));
  }

  private noteChanges(held: OpenTerminal, { staged, notes }: TerminalChanges): void {
    for (const path of staged) held.staged.add(path);
    for (const note of notes) this.window.log.warn(note);
    if (notes[0] !== undefined) notify('warning', `Staged terminal: ${notes[0]}`, showLog);
  }

  /** The editor puts an ordinary shell in the place of a terminal that has gone. */
  private announceEnd(): void {
    const session = this.memory.get<string>(OPEN_KEY);
    if (session === undefined) return;
    void this.memory.update(OPEN_KEY, undefined);
    const again = { title: 'Open a New One', command: 'greenroom.openStagedTerminal', argument: { session } };
    notify(
      'warning',
      'The staged terminal has ended. A terminal without "(staged)" in its prompt writes your real files.',
      again,
    );
  }

  private release(terminal: vscode.Terminal): OpenTerminal | undefined {
    const held = this.openTerminals.get(terminal);
    this.openTerminals.delete(terminal);
    clearInterval(held?.timer);
    return held;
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

function reviewOf(session: string): { title: string; command: string; argument: object } {
  return { title: 'Review', command: 'greenroom.reviewChanges', argument: { session } };
}
