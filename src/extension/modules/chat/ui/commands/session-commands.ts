import * as vscode from 'vscode';
import { DecisionsTree } from '../history/decisions-tree';
import { counted, literal } from '../wording';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

const anySession = { none: 'There are no sessions yet.', anySource: true };

/** Starting, opening, renaming and deleting sessions. */
export function sessionCommands({ window, picker, tree, decisions, chat }: WindowParts): Commands {
  return {
    async newSession() {
      await window.trustedWorkspace();
      window.select(undefined);
      await chat.focus();
    },

    async openSession(target) {
      const session = target.session ?? (await picker.anySession({ ...anySession, question: 'Open which session?' }));
      if (session === undefined) return;
      window.select(session);
      // A click in the tree leaves the focus there, for the keyboard.
      if (target.session === undefined) await chat.focus();
    },

    async openChat({ session }) {
      if (session === undefined) return;
      window.select(session);
      await chat.focus();
    },

    async renameSession(target) {
      const { sessions } = await window.trustedWorkspace();
      const session = await picker.session(target, { ...anySession, question: 'Rename which session?' });
      if (session === undefined) return;
      const title = await vscode.window.showInputBox({
        prompt: "The session's title",
        value: (await sessions.get(session)).title,
        validateInput: (text) => (text.trim() ? undefined : 'Enter a title.'),
      });
      if (title !== undefined) await sessions.rename(session, title.trim());
    },

    async deleteSession(target) {
      const { sessions } = await window.trustedWorkspace();
      const session = await picker.session(target, { ...anySession, question: 'Delete which session?' });
      if (session === undefined) return;
      const { title, stagedFiles } = await sessions.get(session);
      const staged = stagedFiles > 0 ? `, with ${counted(stagedFiles, 'staged file')} not yet flushed` : '';
      const detail = `Its conversation and checkpoints go for good${staged}. Your files stay as they are.`;
      const question = literal(`Delete "${title}"?`);
      if (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Delete')) {
        await sessions.delete(session);
      }
    },

    showMore({ list }) {
      if (list === DecisionsTree.id) decisions.showMore();
      else if (list !== undefined) tree.showMore(list);
    },
  };
}
