import * as vscode from 'vscode';
import { notify } from '../notifications';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

const anySession = { question: 'In which session?', none: 'There are no sessions yet.' };

/** Making checkpoints. */
export function checkpointCommands({ window, picker }: WindowParts): Commands {
  return {
    async createCheckpoint(target) {
      const { checkpoints } = await window.trustedWorkspace();
      const session = await picker.session(target, anySession);
      if (session === undefined) return;
      const label = await vscode.window.showInputBox({ prompt: "The checkpoint's label", placeHolder: 'Optional' });
      if (label === undefined) return;
      await checkpoints.create(session, label.trim() || undefined);
      notify('info', 'Created the checkpoint.');
    },
  };
}
