import * as vscode from 'vscode';
import { messageOf, type ConfigMistake, type Settings, type Workspace } from '../../backend';
import { DisposableOwner } from '../owner';
import type { WorkspaceConnection } from '../window/connection';
import { setContextKey } from '../set-key';
import { ownSettings } from '../window/run-settings';
import { askConsent } from './consent';

const refusedKey = 'refusedProjectSettings';

/** The user's settings over the project's. A mistake in the project's config is listed under Problems. */
export class ProjectSettings extends DisposableOwner {
  /** The settings in force as last read, for display only. While the config can't be read, the user's own. */
  shown: Settings = ownSettings();

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;
  private readonly problems = this.own(vscode.languages.createDiagnosticCollection('greenroom'));
  /** Readings queue on it, so the last to be shown is the latest. */
  private reading = Promise.resolve();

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
    this.reading = this.reading.then(() => this.read());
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
