import { setImmediate as nextTurn } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { EditorFiles } from '../../backend';
import { openDocumentOf, saveDocuments, unsavedDocuments } from '../files/tabs';
import { DisposableOwner } from '../owner';

/** Tells the backend what only the editor knows about the user's files. */
export class WindowFiles extends DisposableOwner implements EditorFiles {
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
