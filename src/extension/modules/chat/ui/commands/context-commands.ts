import * as vscode from 'vscode';
import { notify } from '../notifications';
import { ownSession } from '../window/own-session';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

/** Giving the agent a selection or a file with the next message. */
export function contextCommands({ window, chat }: WindowParts): Commands {
  async function attach(uri: vscode.Uri, selection?: vscode.Selection): Promise<void> {
    window.select(await ownSession((await window.workspace()).sessions, window.session));
    await chat.attach(uri, selection);
  }

  return {
    async addSelectionToChat() {
      const editor = vscode.window.activeTextEditor;
      if (!editor || editor.selection.isEmpty) notify('info', 'Select some lines first.');
      else await attach(editor.document.uri, editor.selection);
    },

    async addFileToChat({ uri = vscode.window.activeTextEditor?.document.uri }) {
      if (uri) await attach(uri);
      else notify('info', 'Open a file first.');
    },
  };
}
