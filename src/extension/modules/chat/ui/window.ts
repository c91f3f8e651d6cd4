import { join } from 'node:path';
import * as vscode from 'vscode';
import { GreenroomError, hasCode, messageOf } from '../../../../shared/errors';
import {
  lastAgentOf,
  OWN_AGENT,
  type Sessions,
  type SessionView,
  type Workspace,
  type WorkspaceEvent,
} from '../backend';
import { noFolder, WorkspaceConnection, type WindowQuery, type WindowState } from './connection';
import { setContextKey } from './context-keys';
import { DisposableOwner } from './disposable-owner';
import { stagedPathOf } from './review/uris';
import { ProjectSettings } from './settings/project-settings';
import { choiceIn, UserSettings } from './settings/user-settings';
import { sharedFolderOf, WindowMemory } from './window-storage';

const sessionKey = 'session';
const handedOverKey = 'handedOver';

/** One editor window: its workspace, the session that it shows and the agent and model that it asks. */
export class EditorWindow extends DisposableOwner {
  readonly extensionId: string;
  readonly extensionUri: vscode.Uri;
  /** Small values of this workspace, which outlive a reload and a crash. */
  readonly memory: vscode.Memento;
  /** A folder for what is too large for `memory`. */
  readonly storageUri: vscode.Uri;
  readonly log = this.own(vscode.window.createOutputChannel('Greenroom', { log: true }));
  readonly connection: WorkspaceConnection;
  readonly userSettings: UserSettings;
  readonly projectSettings: ProjectSettings;

  /** The session that this window shows, remembered over a reload. Undefined is a new, empty chat. */
  session: string | undefined;

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  /** `state`, `session`, `modelLabel` or an agent changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidReceive: vscode.Event<WorkspaceEvent>;

  constructor(extension: vscode.ExtensionContext) {
    super();
    this.extensionId = extension.extension.id;
    this.extensionUri = extension.extensionUri;
    const storage = sharedFolderOf((extension.storageUri ?? extension.globalStorageUri).fsPath);
    this.storageUri = vscode.Uri.file(storage);
    const memory = (this.memory = new WindowMemory(join(storage, 'memory')));
    memory.moveIn(extension.workspaceState).catch((error: unknown) => this.log.warn(messageOf(error)));
    this.session = this.memory.get(sessionKey);
    this.connection = this.own(new WorkspaceConnection(extension.storageUri, this.log));
    this.userSettings = new UserSettings(extension.secrets);
    this.onDidReceive = this.connection.onDidReceive;
    this.projectSettings = this.own(new ProjectSettings(this.connection, this.memory, this.log));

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

  /** Undefined until a model is chosen. */
  get modelLabel(): string | undefined {
    return choiceIn(this.projectSettings.shown)?.model;
  }

  /** The agent of a session's next run: the one that the user has handed it to, else its last, else that of new ones. */
  agentFor(session: SessionView | undefined, settings = this.projectSettings.shown): string {
    const handedTo = session && this.handedOver[session.id];
    return handedTo ?? lastAgentOf(session?.model) ?? settings.agent ?? OWN_AGENT;
  }

  /** Has `agent` take the session's next run. `undefined` ends that, once the session's own log names the agent. */
  async handOver(session: string, agent: string | undefined): Promise<void> {
    if (this.handedOver[session] === agent) return;
    await this.memory.update(handedOverKey, { ...this.handedOver, [session]: agent });
    this.changed.fire();
  }

  /** The session of the staged file in the active editor, or else the shown one. */
  get sessionInFocus(): string | undefined {
    return stagedPathOf(vscode.window.activeTextEditor?.document.uri)?.session ?? this.session;
  }

  /** The workspace, once it is open. Rejects with the reason if there is none. */
  async workspace(): Promise<Workspace> {
    await this.connection.settled();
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

  private get handedOver(): Partial<Record<string, string>> {
    return this.memory.get(handedOverKey) ?? {};
  }

  private async leaveDeletedSession(): Promise<void> {
    const { state, session } = this;
    if (state.kind !== 'open' || session === undefined) return;
    if ((await isDeleted(state.workspace.sessions, session)) && this.session === session) this.select(undefined);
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

/** Tells whether `session` is gone. Any other failure to read it is left to the views that show it. */
export function isDeleted(sessions: Sessions, session: string): Promise<boolean> {
  return sessions.get(session).then(
    () => false,
    (error: unknown) => hasCode(error, 'not-found'),
  );
}

/** Keeps the context keys up to date that describe the window as a whole. Each view sets its own. */
export function publishContextKeys(window: EditorWindow, onDidChangeSessions: vscode.Event<void>): vscode.Disposable {
  const warn = (error: unknown): void => window.log.warn(`Couldn't update the menus: ${messageOf(error)}`);
  publishFolderKeys();
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(publishFolderKeys),
    vscode.workspace.onDidGrantWorkspaceTrust(publishFolderKeys),
    window.connection.onDidChange(() => publishStoreKeys(window.connection).catch(warn)),
    // The shown session may have just been deleted, and the change that follows sets the keys.
    onDidChangeSessions(() => publishSessionKeys(window).catch((error: unknown) => window.log.debug(messageOf(error)))),
  );
}

function publishFolderKeys(): void {
  const hasFolder = Boolean(vscode.workspace.workspaceFolders?.length);
  setContextKey('noFolder', !hasFolder);
  setContextKey('noTrustedFolder', !hasFolder || !vscode.workspace.isTrusted);
}

async function publishStoreKeys({ query, state }: WorkspaceConnection): Promise<void> {
  setContextKey('state', state.kind);
  if (!query || state.kind !== 'open' || !state.trusted) return;
  setContextKey('hasLostHistory', (await state.workspace.stores.lost(query)).length > 0);
}

async function publishSessionKeys({ state, session }: EditorWindow): Promise<void> {
  if (state.kind !== 'open') return;
  const { sessions } = state.workspace;
  const [totals, shown] = await Promise.all([
    sessions.totals({ estimate: true }),
    session === undefined ? undefined : sessions.get(session),
  ]);
  setContextKey('noSessions', totals.sessions === 0);
  setContextKey('nothingStaged', totals.stagedFiles === 0);
  setContextKey('noTasks', shown?.tasks === undefined && shown?.agent === undefined);
}
