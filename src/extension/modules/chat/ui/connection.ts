import { setImmediate as nextTurn } from 'node:timers/promises';
import * as vscode from 'vscode';
import { messageOf } from '../../../../shared/errors';
import {
  openWorkspaceInWorker,
  Queue,
  type EditorFiles,
  type WorkspaceEvent,
  type WorkspaceHost,
  type WorkspaceInfo,
  type WorkspaceInWorker,
  type WorkspaceQuery,
} from '../backend';
import { DisposableOwner } from './disposable-owner';
import { notify, reportError, showLog } from './notifications';
import { openDocumentOf, saveDocuments, unsavedDocuments } from './review/tabs';
import { LanguageModels } from './settings/language-models';
import { storeSetting, storeSettingName } from './settings/user-settings';

/** Whether this window has a workspace to show. An untrusted one can only be browsed. */
export type WindowState =
  | { readonly kind: 'opening' }
  | { readonly kind: 'unavailable'; readonly reason: string }
  | {
      readonly kind: 'open';
      readonly workspace: WorkspaceInWorker;
      readonly trusted: boolean;
      readonly info: WorkspaceInfo;
    };

/** A workspace as a window names it. */
export type WindowQuery = WorkspaceQuery & { readonly kind: 'window' };

/** Why a window without a folder can do nothing. */
export const noFolder = 'Greenroom keeps sessions and staged changes with a folder. Open one to start.';

/** Keeps this window's workspace open, and opens it again when its folders, their trust or its store change. */
export class WorkspaceConnection extends DisposableOwner {
  state: WindowState = { kind: 'opening' };

  /** Openings and closings never overlap. */
  private readonly queue = new Queue();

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
    return this.queue.add(async () => {
      try {
        await this.disconnect();
        await whileClosed?.();
      } catch (error) {
        reportError(this.log, error);
      }
      this.enter(await this.connect());
    });
  }

  /** Closes the workspace, which leaves this window's runs interrupted. */
  close(): Promise<void> {
    return this.queue.add(() => this.disconnect());
  }

  /** Waits for the openings and closings that are under way. */
  settled(): Promise<void> {
    return this.queue.idle();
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

/** Tells whether the window's history is in memory, and ends with the window. */
export function keepsNothing(state: WindowState): boolean {
  return state.kind === 'open' && state.info.inMemory;
}

/** Tells the backend what only the editor knows about the user's files. */
class WindowFiles extends DisposableOwner implements EditorFiles {
  /** By file or folder, when the editor last wrote it. */
  private readonly writtenAt = new Map<string, number>();

  constructor() {
    super();
    const { workspace } = vscode;
    const note = (uris: readonly vscode.Uri[]): void =>
      uris.forEach(({ fsPath }) => this.writtenAt.set(fsPath, Date.now()));
    // The backend may find the file written before the editor says that it is.
    this.own(workspace.onWillSaveTextDocument(({ document }) => note([document.uri])));
    this.own(workspace.onDidSaveTextDocument(({ uri }) => note([uri])));
    this.own(workspace.onDidSaveNotebookDocument(({ uri }) => note([uri])));
    this.own(workspace.onDidCreateFiles(({ files }) => note(files)));
    this.own(workspace.onDidDeleteFiles(({ files }) => note(files)));
    this.own(workspace.onDidRenameFiles(({ files }) => note(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))));
  }

  savedSince(time: number): Promise<string[]> {
    return Promise.resolve([...this.writtenAt].flatMap(([file, at]) => (at >= time ? file : [])));
  }

  async unsaved(): ReturnType<EditorFiles['unsaved']> {
    return (await unsavedDocuments(isFile)).map((document) => ({
      file: document.uri.fsPath,
      text: document.getText(),
    }));
  }

  async save(files: readonly string[]): Promise<void> {
    await saveDocuments((uri) => isFile(uri) && files.includes(uri.fsPath));
  }

  async encoding(file: string): Promise<string | undefined> {
    // The backend asks file after file, and Node serves a thread that answers at once a thousand times before any other.
    await nextTurn();
    const uri = vscode.Uri.file(file);
    // Only a document brings the settings of its language with it.
    const values = vscode.workspace.getConfiguration('files', openDocumentOf(uri) ?? uri).inspect<string>('encoding');
    return (
      values?.workspaceFolderLanguageValue ??
      values?.workspaceLanguageValue ??
      values?.globalLanguageValue ??
      values?.workspaceFolderValue ??
      values?.workspaceValue ??
      values?.globalValue
    );
  }
}

function isFile({ scheme }: vscode.Uri): boolean {
  return scheme === 'file';
}
