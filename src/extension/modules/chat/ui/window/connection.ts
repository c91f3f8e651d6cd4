import * as vscode from 'vscode';
import {
  messageOf,
  openWorkspaceInWorker,
  type WorkspaceEvent,
  type WorkspaceHost,
  type WorkspaceInfo,
  type WorkspaceQuery,
} from '../../backend';
import { LanguageModels } from '../models/language-models';
import { notify, reportError, showLog } from '../notifications';
import { DisposableOwner } from '../owner';
import { storeSetting, storeSettingName } from '../stores/store-setting';
import type { WindowState } from '../window-context';
import { WindowFiles } from './editor-files';

/** A workspace as a window names it. */
export type WindowQuery = WorkspaceQuery & { readonly kind: 'window' };

/** Why a window without a folder can do nothing. */
export const noFolder = 'Greenroom keeps sessions and staged changes with a folder. Open one to start.';

/** Keeps this window's workspace open, and opens it again when its folders, their trust or its store change. */
export class WorkspaceConnection extends DisposableOwner {
  state: WindowState = { kind: 'opening' };
  /** Resolves when no opening or closing is under way. They queue on it, so they never overlap. */
  settled = Promise.resolve();

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  private readonly received = this.own(new vscode.EventEmitter<WorkspaceEvent>());
  readonly onDidChange = this.changed.event;
  readonly onDidReceive = this.received.event;

  private readonly host: WorkspaceHost = {
    files: this.own(new WindowFiles()),
    models: new LanguageModels(),
    onEvent: (event) => this.received.fire(event),
  };

  constructor(
    private readonly storage: vscode.Uri | undefined,
    private readonly log: vscode.LogOutputChannel,
  ) {
    super();
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => void this.reopen()));
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => void this.reopen()));
    this.own(
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration(storeSettingName) && this.reopen(),
      ),
    );
    this.own(
      this.onDidReceive((event) => event.type === 'store-changed' && this.state.kind === 'open' && this.reopen()),
    );
  }

  /** Which workspace this window is. Undefined without a folder. */
  get query(): WindowQuery | undefined {
    const { workspaceFolders = [], workspaceFile } = vscode.workspace;
    const folders = workspaceFolders.filter(({ uri }) => uri.scheme === 'file');
    if (!this.storage || folders.length === 0) return undefined;
    return {
      kind: 'window',
      folders: folders.map(({ name, uri }) => ({ name, path: uri.fsPath })),
      workspaceFile: workspaceFile?.scheme === 'file' ? workspaceFile.fsPath : workspaceFile?.toString(),
      storage: this.storage.fsPath,
    };
  }

  /** Closes the workspace if it is open, does `whileClosed`, and opens it. Failures are shown, not thrown. */
  reopen(whileClosed?: () => Promise<unknown>): Promise<void> {
    this.settled = this.settled.then(async () => {
      try {
        await this.disconnect();
        await whileClosed?.();
      } catch (error) {
        reportError(this.log, error);
      }
      this.enter(await this.connect());
    });
    return this.settled;
  }

  /** Closes the workspace, which leaves this window's runs interrupted. */
  async close(): Promise<void> {
    await this.settled;
    await this.disconnect();
  }

  private async connect(): Promise<WindowState> {
    const { query } = this;
    if (!query) return { kind: 'unavailable', reason: noFolder };
    const trusted = vscode.workspace.isTrusted;
    try {
      const workspace = await openWorkspaceInWorker({ query, readOnly: !trusted, store: storeSetting() }, this.host);
      const info = await workspace.info();
      this.announce(info);
      return { kind: 'open', workspace, trusted, info };
    } catch (error) {
      this.log.error(`Couldn't open the workspace: ${messageOf(error)}`);
      return { kind: 'unavailable', reason: messageOf(error) };
    }
  }

  private announce({ store, notices }: WorkspaceInfo): void {
    this.log.info(`Opened ${store}`);
    for (const notice of notices) {
      this.log.warn(notice);
      notify('warning', notice, showLog);
    }
  }

  private async disconnect(): Promise<void> {
    const { state } = this;
    this.enter({ kind: 'opening' });
    if (state.kind === 'open') await state.workspace.close();
  }

  private enter(state: WindowState): void {
    this.state = state;
    this.changed.fire();
  }
}
