import * as vscode from 'vscode';
import type { Collected, Terminals } from '../../backend';
import { notify, report, showLog, withProgress } from '../notifications';
import { Owner } from '../owner';
import type { EditorWindow } from '../window/editor-window';
import { counted } from '../wording';

interface Held {
  readonly id: string;
  readonly session: string;
  readonly terminals: Terminals;
  /** The user has been told that it shows older files than the session. */
  warned?: boolean;
}

/** This window's terminals on staged files. What a command changes in one is staged when the command ends. */
export class StagedTerminals extends Owner {
  private readonly held = new Map<vscode.Terminal, Held>();

  constructor(private readonly window: EditorWindow) {
    super();
    this.own(vscode.window.onDidEndTerminalShellExecution(({ terminal }) => this.collect(terminal, 'collect')));
    this.own(vscode.window.onDidCloseTerminal((terminal) => this.collect(terminal, 'close')));
    // Closing the workspace stages their work and lets go of their trees, so more typing in one would be lost.
    this.own(window.connection.onDidChange(() => this.disposeAll()));
    this.own({ dispose: () => this.disposeAll() });
  }

  async open(session: string): Promise<void> {
    const { terminals, sessions } = await this.window.trustedWorkspace();
    const { title } = await sessions.get(session);
    const { id, launch } = await withProgress('Preparing the staged files', () =>
      terminals.open(session, { argv: [vscode.env.shell] }),
    );
    const terminal = vscode.window.createTerminal({
      name: `Staged: ${title.replace(/\p{Cc}/gu, '')}`,
      iconPath: new vscode.ThemeIcon('layers'),
      message: 'This terminal sees the staged files. What you change here is staged for review.',
      shellPath: launch.file,
      shellArgs: launch.args,
      cwd: launch.cwd,
      env: launch.env,
      // After a reload nothing would collect its changes.
      isTransient: true,
    });
    this.held.set(terminal, { id, session, terminals });
    terminal.show();
  }

  private async collect(terminal: vscode.Terminal, how: 'collect' | 'close'): Promise<void> {
    const held = this.held.get(terminal);
    if (!held) return;
    if (how === 'close') this.held.delete(terminal);
    try {
      this.tell(held, await held.terminals[how](held.id), how === 'collect');
    } catch (error) {
      report(this.window.log, error);
    }
  }

  private tell(held: Held, { staged, notes, outdated }: Collected, isOpen: boolean): void {
    const argument = { session: held.session };
    for (const note of notes) this.window.log.warn(note);
    if (notes[0] !== undefined) notify('warning', notes[0], showLog);
    if (staged.length > 0 && !isOpen) {
      notify('info', `The terminal staged ${counted(staged.length, 'file')}.`, {
        title: 'Review',
        command: 'greenroom.reviewChanges',
        argument,
      });
    }
    if (outdated.length === 0 || !isOpen || held.warned) return;
    held.warned = true;
    notify('info', `This terminal shows an older version of ${counted(outdated.length, 'staged file')}.`, {
      title: 'Open a New One',
      command: 'greenroom.openStagedTerminal',
      argument,
    });
  }

  private disposeAll(): void {
    const terminals = [...this.held.keys()];
    this.held.clear();
    for (const terminal of terminals) terminal.dispose();
  }
}
