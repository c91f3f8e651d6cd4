import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { Queue, type ConfigMistake, type SensitiveSettings, type Settings, type Workspace } from '../../backend';
import type { WorkspaceConnection } from '../connection';
import { setContextKey } from '../context-keys';
import { DisposableOwner } from '../disposable-owner';
import { describeSensitive } from './consent-text';
import { ownSettings } from './user-settings';

const refusedKey = 'refusedProjectSettings';

/** The user's settings over the project's. A mistake in the project's config is listed under Problems. */
export class ProjectSettings extends DisposableOwner {
  /** The settings in force as last read, for display only. While the config can't be read, the user's own. */
  shown: Settings = ownSettings();

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;
  private readonly problems = this.own(vscode.languages.createDiagnosticCollection('greenroom'));
  private readonly readings = new Queue();

  constructor(
    private readonly connection: WorkspaceConnection,
    private readonly memory: vscode.Memento,
    private readonly log: vscode.LogOutputChannel,
  ) {
    super();
    // Making or deleting the folder is reported for the folder alone.
    const disk = this.own(vscode.workspace.createFileSystemWatcher('{**/.greenroom,**/.greenroom/config.json}'));
    for (const event of [disk.onDidCreate, disk.onDidChange, disk.onDidDelete]) this.own(event(() => this.refresh()));
    this.own(connection.onDidChange(() => this.refresh()));
    this.own(
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('greenroom') && this.refresh()),
    );
  }

  /** Reads the settings afresh, after asking once about those that need consent. Undefined if the user backs out. */
  async inForce(workspace: Workspace): Promise<Settings | undefined> {
    const { values, withheld, sensitive } = await workspace.project.settings(ownSettings());
    if (!sensitive || withheld.length === 0 || this.memory.get(refusedKey) === sensitive.hash) return values;
    const allowed = await askConsent(sensitive);
    if (allowed === undefined) return undefined;
    await this.answer(workspace, sensitive.hash, allowed);
    return (await workspace.project.settings(ownSettings())).values;
  }

  /** Keeps a person's answer about the sensitive settings that they were shown with `hash`. */
  async answer({ project }: Workspace, hash: string, allowed: boolean): Promise<void> {
    await (allowed ? project.consent(hash) : project.revoke());
    await this.memory.update(refusedKey, allowed ? undefined : hash);
    this.refresh();
  }

  private refresh(): void {
    void this.readings.share('settings', () => this.read());
  }

  private async read(): Promise<void> {
    const { state } = this.connection;
    const project = state.kind === 'open' ? state.workspace.project : undefined;
    try {
      const settings = await project?.settings(ownSettings());
      this.shown = settings?.values ?? ownSettings();
      this.problems.clear();
      setContextKey('hasSensitiveSettings', settings?.sensitive !== undefined);
    } catch (error) {
      this.shown = ownSettings();
      this.log.warn(messageOf(error));
      // If the workspace has closed meanwhile, there is nothing to list.
      this.showMistake(await project?.mistake().catch(() => undefined));
    }
    this.changed.fire();
  }

  private showMistake(mistake: ConfigMistake | undefined): void {
    this.problems.clear();
    if (!mistake) return;
    const { file, line, problem } = mistake;
    const range = new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);
    const diagnostic = Object.assign(new vscode.Diagnostic(range, `${problem}.`), { source: 'Greenroom' });
    this.problems.set(vscode.Uri.file(file), [diagnostic]);
  }
}

const allow = 'Allow';
const refuse = "Don't Allow";

/** Asks whether a config's sensitive settings may apply. Undefined if the user backs out. */
export function askConsent({ values }: SensitiveSettings): Promise<boolean | undefined> {
  return askToAllow("Allow this project's settings?", describeSensitive(values));
}

/** Asks in a modal dialog whether something that came with the project may apply. Undefined if the user backs out. */
export async function askToAllow(question: string, detail: string): Promise<boolean | undefined> {
  // The first button takes Enter, which the user may just have pressed to send a message.
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, refuse, allow);
  return answer && answer === allow;
}

/** Shows the settings that the user has allowed, and tells whether they take that back. */
export async function askWithdrawal({ values }: SensitiveSettings): Promise<boolean> {
  const options = { modal: true, detail: describeSensitive(values) };
  const message = "You have allowed this project's settings.";
  return (await vscode.window.showInformationMessage(message, options, 'Withdraw Consent')) !== undefined;
}
