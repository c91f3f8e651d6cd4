import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { stagedPathOf, versionOf } from './uris';

/** The editor ignores a request to save while an auto-save is running its formatters and listeners. */
const saveRetriesMs = [50, 250, 1000];

/** Closes every tab that shows `uri` by itself, and leaves the focus where it is. */
export async function closeTabs(uri: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
}

/** Closes the tabs of one of our pages, such as an earlier extension host leaves. */
export function closeWebviewTabs(viewType: string): void {
  void vscode.window.tabGroups.close(webviewTabs(viewType));
}

/** The tabs of one of our pages. The editor gives their type a prefix. */
export function webviewTabs(viewType: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType));
}

/** The open document of `uri`, if there is one. */
export function openDocumentOf(uri: vscode.Uri): vscode.TextDocument | undefined {
  const wanted = uri.toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

/** The documents that have a tab to themselves, including those that the editor has not opened yet. */
export function shownUris(): vscode.Uri[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap(({ input }) => (input instanceof vscode.TabInputText ? [input.uri] : []));
}

/** The `wanted` documents that have unsaved text. */
export async function unsavedDocuments(wanted: (uri: vscode.Uri) => boolean): Promise<vscode.TextDocument[]> {
  // After a reload, a background tab can hold unsaved text before its document has been opened.
  const restored = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ isDirty }) => isDirty)
    .flatMap(({ input }) => {
      if (input instanceof vscode.TabInputText) return [input.uri];
      return input instanceof vscode.TabInputTextDiff ? [input.modified] : [];
    });
  for (const uri of restored.filter(wanted)) await vscode.workspace.openTextDocument(uri);
  return vscode.workspace.textDocuments.filter((document) => document.isDirty && wanted(document.uri));
}

/** Saves the `wanted` documents that have unsaved text, and returns their names. */
export async function saveDocuments(wanted: (uri: vscode.Uri) => boolean): Promise<string[]> {
  const names: string[] = [];
  for (const document of await unsavedDocuments(wanted)) {
    const name = stagedPathOf(document.uri)?.path ?? vscode.workspace.asRelativePath(document.uri);
    await document.save();
    for (const delay of saveRetriesMs) {
      if (!document.isDirty) break;
      await sleep(delay);
      await document.save();
    }
    if (document.isDirty) {
      throw new GreenroomError('io', `The editor couldn't save ${name}. Save or revert it, then try again.`);
    }
    names.push(name);
  }
  return names;
}

/** Stages what the user has typed into a session's staged files and not saved. Returns those files' paths. */
export function saveStagedEdits(session: string): Promise<string[]> {
  return saveDocuments((uri) => stagedPathOf(uri)?.session === session && versionOf(uri) === 'staged');
}
