import * as vscode from 'vscode';
import { lostWorkspaces, messageOf } from '../../backend';
import type { EditorWindow } from './editor-window';

/** Keeps the keys that the manifest's `when` clauses read up to date. */
export function publishContextKeys(window: EditorWindow): vscode.Disposable {
  const publish = (): void => {
    setKey('state', window.state.kind);
    setKey('hasModel', window.modelLabel !== undefined);
  };
  const lookForLostHistory = async (): Promise<void> => {
    const { query, state } = window.connection;
    if (!query || state.kind !== 'open') return;
    try {
      setKey('hasLostHistory', (await lostWorkspaces(query)).length > 0);
    } catch (error) {
      window.log.warn(`Couldn't look for the history of moved folders: ${messageOf(error)}`);
    }
  };
  publish();
  return vscode.Disposable.from(window.onDidChange(publish), window.connection.onDidChange(lookForLostHistory));
}

function setKey(name: string, value: string | boolean): void {
  void vscode.commands.executeCommand('setContext', `greenroom.${name}`, value);
}
