import * as vscode from 'vscode';
import { notify } from '../notifications';
import { ownSession } from '../window/own-session';
import { literal } from '../wording';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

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
      if (items.length === 0) notify('info', 'No command is always allowed in this workspace.');
      else {
        const picked = await vscode.window.showQuickPick(items, {
          placeHolder: 'Which command should need approval again?',
        });
        if (picked) await gates.revoke(picked.command);
      }
    },
  };
}
