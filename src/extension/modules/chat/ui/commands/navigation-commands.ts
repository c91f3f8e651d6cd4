import * as vscode from 'vscode';
import { openAllDiffs, openDiff } from '../files/diffs';
import { overlayUri } from '../files/uris';
import type { Direction } from '../review/review-order';
import type { Commands, Target } from './commands';
import type { WindowParts } from './parts';

const question = 'Open which file?';
const none = 'There is no staged text to open.';
const forAgents = true;

/** Looking at staged changes: in the inline review, in the editor's diffs, or as files. */
export function navigationCommands({ window, changes, picker, documents, walk }: WindowParts): Commands {
  async function reviewChanges(target: Target): Promise<void> {
    const session = await picker.stagedSession(target, { forAgents });
    if (session === undefined) return;
    window.select(session);
    await walk.start(session);
  }

  async function step(direction: Direction): Promise<void> {
    const shown = await documents.activeWhenCurrent();
    return shown ? walk.step(shown, direction) : reviewChanges({});
  }

  return {
    reviewChanges,
    nextChange: () => step('next'),
    previousChange: () => step('previous'),

    async openChange({ session, path }) {
      if (session === undefined || path === undefined) return reviewChanges({ session });
      window.select(session);
      if (await walk.enter({ session, path })) return;
      const file = await (await window.workspace()).fileOf(path);
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
    },

    async openDiff(target) {
      const picked = await picker.file(target, { fits: (file) => file.kind !== 'folder', question, none, forAgents });
      if (picked) await openDiff(picked.session, picked.file);
    },

    async openAllDiffs(target) {
      const session = await picker.stagedSession(target, { forAgents });
      if (session === undefined) return;
      const { sessions } = await window.workspace();
      await openAllDiffs(await sessions.get(session), (await changes.get(session)).files);
    },

    async openStagedFile(target) {
      const picked = await picker.file(target, {
        fits: (file) => file.kind !== 'folder' && file.change !== 'deleted',
        question,
        none,
        forAgents,
      });
      if (picked) await vscode.window.showTextDocument(overlayUri({ ...picked, path: picked.file.path }, 'staged'));
    },
  };
}
