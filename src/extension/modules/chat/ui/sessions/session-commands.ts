import * as vscode from 'vscode';
import { counted } from '../../../../../shared/wording';
import type { Commands, WindowParts } from '../commands';
import { completeStep } from '../context-keys';
import { DecisionsTree } from '../history/decisions-tree';
import { confirm, notify } from '../notifications';
import { stagedPathOf } from '../review/uris';
import { literal } from '../row-text';
import { ownSession } from '../window';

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

    openChatInEditor: () => chat.openInEditor(),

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
      const { sessions, comments } = await window.trustedWorkspace();
      const session = await picker.session(target, { ...anySession, question: 'Delete which session?' });
      if (session === undefined) return;
      const { title, stagedFiles } = await sessions.get(session);
      const staged = stagedFiles > 0 ? `, with ${counted(stagedFiles, 'staged file')} not yet flushed` : '';
      const unsent = await comments.unsent(session);
      const drafts = unsent > 0 ? ` It has ${counted(unsent, 'unsent comment')}.` : '';
      const detail = `Its conversation and checkpoints go for good${staged}.${drafts} Your files stay as they are.`;
      if (await confirm(`Delete "${title}"?`, detail, 'Delete')) await sessions.delete(session);
    },

    showMore({ list }) {
      if (list === DecisionsTree.id) decisions.showMore();
      else if (list !== undefined) tree.showMore(list);
    },
  };
}

/** Starting, resuming and stopping runs, attaching files to the next message, and the demo. */
export function runCommands({ window, runner, changes, picker, chat, walk }: WindowParts): Commands {
  async function attach(uri: vscode.Uri, selection?: vscode.Selection): Promise<void> {
    const { sessions } = await window.workspace();
    // What is selected in a review is said to the session that staged it, or that its worker works for.
    const staging = stagedPathOf(uri)?.session;
    const session = staging === undefined ? window.session : ((await sessions.get(staging)).agent?.session ?? staging);
    window.select(await ownSession(sessions, session));
    await chat.attach(uri, selection);
  }

  return {
    async sendMessage(target) {
      await window.trustedWorkspace();
      const text = target.text ?? (await vscode.window.showInputBox({ prompt: 'Your message to the agent' }));
      if (text?.trim()) await runner.send({ text });
    },

    async resumeSession(target) {
      await window.trustedWorkspace();
      const session = await picker.session(target, {
        fits: (view) => view.resumable && view.status !== 'running',
        forAgents: true,
        question: 'Resume which session?',
        none: 'No session has work left to resume. To continue a finished one, open it and send a message.',
      });
      if (session === undefined) return;
      window.select(session);
      await chat.focus();
      await runner.resumeIfIdle(session);
    },

    async stop(target) {
      const { runs } = await window.trustedWorkspace();
      const session = await picker.session(target, {
        fits: (view) => view.status === 'running',
        forAgents: true,
        question: 'Stop which session?',
        none: 'No session is running.',
      });
      if (session !== undefined) await runs.stop(session);
    },

    async tryDemo() {
      await window.trustedWorkspace();
      await chat.focus();
      const { session, status } = await runner.playDemo();
      completeStep('demo');
      if (status !== 'completed' || window.session !== session) return;
      changes.refresh();
      await walk.start(session);
    },

    async addSelectionToChat() {
      const editor = vscode.window.activeTextEditor;
      if (!editor || editor.selection.isEmpty) notify('info', 'Select some lines first.');
      else await attach(editor.document.uri, editor.selection);
    },

    async addFileToChat({ uri = activeFile() }) {
      if (uri) await attach(uri);
      else notify('info', 'Open a file first.');
    },
  };
}

/** An image's tab has no text editor. */
function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputCustom ? input.uri : vscode.window.activeTextEditor?.document.uri;
}

/** Running commands on the staged files, and what the agent may run unasked. */
export function terminalCommands({ window, picker, terminals }: WindowParts): Commands {
  return {
    async openStagedTerminal(target) {
      const { sessions } = await window.trustedWorkspace();
      const session = target.unknownRow
        ? await picker.session(target, { question: "Which session's staged files?", none: 'There are no sessions.' })
        : (target.session ??
          (await ownSession(sessions, window.sessionInFocus)) ??
          (await sessions.create('Staged terminal')));
      if (session === undefined) return;
      window.select(session);
      await terminals.open(session);
    },

    async revokeAllowedCommand() {
      const { gates } = await window.trustedWorkspace();
      const allowed = await gates.allowed();
      const items = allowed.map((command) => ({ command, label: literal(command) }));
      if (items.length === 0) notify('info', 'No command or tool is always allowed in this workspace.');
      else {
        const picked = await vscode.window.showQuickPick(items, {
          placeHolder: 'Which command or tool should need approval again?',
        });
        if (picked) await gates.revoke(picked.command);
      }
    },
  };
}
