import type * as vscode from 'vscode';
import { messageOf } from '../../backend';
import { setContextKey } from '../set-key';
import type { EditorWindow } from './editor-window';

/** Keeps the keys that the manifest's `when` clauses read up to date. */
export function publishContextKeys({ connection, log }: EditorWindow): vscode.Disposable {
  return connection.onDidChange(async () => {
    const { query, state } = connection;
    setContextKey('state', state.kind);
    if (!query || state.kind !== 'open' || !state.trusted) return;
    try {
      setContextKey('hasLostHistory', (await state.workspace.stores.lost(query)).length > 0);
    } catch (error) {
      log.warn(`Couldn't look for the history of moved folders: ${messageOf(error)}`);
    }
  });
}
