import * as vscode from 'vscode';
import { GreenroomError, hasCode, type Prompt, type Sessions, type Workspace, type WorkspaceEvent } from '../backend';
import { noFolder, WorkspaceConnection, type WindowQuery } from './connection';
import { DisposableOwner } from './disposable-owner';
import { reportError } from './notifications';
import { stagedPathOf } from './review/uris';
import { Runner } from './sessions/runner';
import { ProjectSettings } from './settings/project-settings';
import { choiceIn, UserSettings } from './settings/user-settings';
import type { WindowContext, WindowState } from './window-context';

const sessionKey = 'session';

/** One editor window: its workspace, the session that it shows and the model that it asks. */
export class EditorWindow extends DisposableOwner implements WindowContext {
  readonly extensionId: string;
  readonly extensionUri: vscode.Uri;
  readonly memory: vscode.Memento;
  readonly log = this.own(vscode.window.createOutputChannel('Greenroom', { log: true }));
  readonly connection: WorkspaceConnection;
  readonly userSettings: UserSettings;
  readonly projectSettings: ProjectSettings;
  readonly runner: Runner;
  session: string | undefined;

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;
  readonly onDidReceive: vscode.Event<WorkspaceEvent>;

  constructor(extension: vscode.ExtensionContext) {
    super();
    this.extensionId = extension.extension.id;
    this.extensionUri = extension.extensionUri;
    this.memory = extension.workspaceState;
    this.session = this.memory.get(sessionKey);
    this.connection = this.own(new WorkspaceConnection(extension.storageUri, this.log));
    this.userSettings = new UserSettings(extension.secrets);
    this.onDidReceive = this.connection.onDidReceive;
    this.projectSettings = this.own(new ProjectSettings(this.connection, this.memory, this.log));
    this.runner = new Runner(this, this.userSettings, this.projectSettings);

    this.own(this.connection.onDidChange(() => this.changed.fire()));
    this.own(this.connection.onDidChange(() => void this.leaveDeletedSession()));
    this.own(
      this.onDidReceive((event) => {
        if (event.type === 'changed' && event.sessions.includes(this.session ?? '')) void this.leaveDeletedSession();
      }),
    );
    this.own(this.projectSettings.onDidChange(() => this.changed.fire()));
  }

  get state(): WindowState {
    return this.connection.state;
  }

  get modelLabel(): string | undefined {
    return choiceIn(this.projectSettings.shown)?.model;
  }

  /** The session of the staged file in the active editor, or else the shown one. */
  get sessionInFocus(): string | undefined {
    return stagedPathOf(vscode.window.activeTextEditor?.document.uri)?.session ?? this.session;
  }

  /** The workspace, once it is open. Rejects with the reason if there is none. */
  async workspace(): Promise<Workspace> {
    await this.connection.settled;
    const { state } = this;
    switch (state.kind) {
      case 'open':
        return state.workspace;
      case 'unavailable':
        throw new GreenroomError('refused', state.reason);
      case 'opening':
        throw new GreenroomError('busy', 'Greenroom is opening this workspace again. Try again in a moment.');
    }
  }

  /** Like `workspace`, for work that changes something. It refuses before the user has been asked any questions. */
  async trustedWorkspace(): Promise<Workspace> {
    const workspace = await this.workspace();
    requireTrust();
    return workspace;
  }

  /** A session as messages name it: its title, in quotes. */
  async nameOf(session: string): Promise<string> {
    return `"${(await (await this.workspace()).sessions.get(session)).title}"`;
  }

  /** Which workspace this is, for work on a store that need not be open. */
  trustedQuery(): WindowQuery {
    const { query } = this.connection;
    if (!query) throw new GreenroomError('refused', noFolder);
    requireTrust();
    return query;
  }

  select(session: string | undefined): void {
    if (session === this.session) return;
    this.session = session;
    void this.memory.update(sessionKey, session);
    this.changed.fire();
  }

  async send(prompt: Prompt): Promise<boolean> {
    try {
      return await this.runner.send(await this.trustedWorkspace(), prompt);
    } catch (error) {
      reportError(this.log, error);
      return false;
    }
  }

  async actOnAnswer(session: string): Promise<void> {
    await this.runner.actOnAnswer(await this.trustedWorkspace(), session);
  }

  private async leaveDeletedSession(): Promise<void> {
    const { state, session } = this;
    if (state.kind !== 'open' || session === undefined) return;
    try {
      await state.workspace.sessions.get(session);
    } catch (error) {
      // The views that show the session report any other failure.
      if (hasCode(error, 'not-found') && this.session === session) this.select(undefined);
    }
  }
}

function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new GreenroomError('refused', 'In Restricted Mode you can only browse sessions. Trust this folder to go on.');
}

/** `session`, unless it is another program's, in which Greenroom can't work. */
export async function ownSession(sessions: Sessions, session: string | undefined): Promise<string | undefined> {
  return session !== undefined && (await sessions.get(session)).source === undefined ? session : undefined;
}
