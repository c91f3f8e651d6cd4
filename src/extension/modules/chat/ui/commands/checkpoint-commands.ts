import * as vscode from 'vscode';
import { notify } from '../notifications';
import { age } from '../wording';
import type { Commands, Target } from './commands';
import type { Parts } from './parts';
import { pick } from './picker';

const anySession = { question: 'In which session?', none: 'There are no sessions yet.' };

/** Making checkpoints and going back to them. */
export function checkpointCommands({ window, picker }: Parts): Commands {
  async function askCheckpoint(target: Target): Promise<string | undefined> {
    const session = await picker.session(target, anySession);
    if (session === undefined) return undefined;
    const { checkpoints } = await window.workspace();
    const picked = await pick(
      (await checkpoints.list(session)).toReversed(),
      { question: 'Restore which checkpoint? Your files stay as they are.', none: 'This session has no checkpoints.' },
      ({ label, reason, createdAt }) => ({ label, description: `${reason} · ${age(createdAt)}` }),
    );
    return picked?.id;
  }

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

    async restoreCheckpoint(target) {
      const { checkpoints } = await window.trustedWorkspace();
      const checkpoint = target.checkpoint ?? (await askCheckpoint(target));
      if (checkpoint === undefined) return;
      await checkpoints.restore(checkpoint);
      window.select(await checkpoints.sessionOf(checkpoint));
      notify('info', 'Restored the conversation and staged changes. A new checkpoint holds what they replaced.');
    },
  };
}
