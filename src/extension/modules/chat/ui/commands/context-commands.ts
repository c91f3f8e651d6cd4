import * as vscode from 'vscode';
import { notify } from '../notifications';
import type { Commands } from './commands';
import type { Parts } from './parts';

/** Giving the agent a selection or a file with the next message. */
export function contextCommands({ chat }: Parts): Commands {
  return {
    async addSelectionToChat() {
      const editor = vscode.window.activeTextEditor;
      if (!editor || editor.selection.isEmpty) notify('info', 'Select some lines first.');
      else await chat.attach(editor.document.uri, editor.selection);
    },

    async addFileToChat({ uri = vscode.window.activeTextEditor?.document.uri }) {
      if (uri) await chat.attach(uri);
      else notify('info', 'Open a file first.');
    },
  };
}
