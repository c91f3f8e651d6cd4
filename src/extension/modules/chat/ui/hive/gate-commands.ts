import * as vscode from 'vscode';
import type { Commands, Target } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { pick } from '../commands/picker';
import { age } from '../wording';

/** Answering gates. */
export function gateCommands({ window }: WindowParts): Commands {
  /** A list may cut a command short, so only tasks are offered. */
  async function gateOf(target: Target, question: string): Promise<string | undefined> {
    const { gates } = await window.trustedWorkspace();
    if (target.gate !== undefined) return target.gate;
    const picked = await pick(
      await gates.list(),
      { fits: ({ kind }) => kind === 'task', question, none: 'No task is waiting for approval.', alwaysAsk: true },
      ({ subject, createdAt }) => ({ label: subject, description: age(createdAt) }),
    );
    return picked?.id;
  }

  async function answer(gate: string, approved: boolean, comment: string | undefined): Promise<void> {
    const { gates } = await window.trustedWorkspace();
    const { session } = await (approved ? gates.approve(gate, { comment }) : gates.deny(gate, comment));
    await window.actOnAnswer(session);
  }

  return {
    async approveGate(target) {
      const gate = await gateOf(target, 'Approve which task?');
      if (gate !== undefined) await answer(gate, true, target.comment);
    },

    async approveWithComment(target) {
      const gate = await gateOf(target, 'Approve which task?');
      if (gate === undefined) return;
      const comment = await askComment('Your comment is stored with the approval.', 'Comment');
      if (comment !== undefined) await answer(gate, true, comment);
    },

    async denyGate(target) {
      const gate = await gateOf(target, 'Deny which task?');
      if (gate === undefined) return;
      const comment =
        target.comment ?? (await askComment('The task that corrects it is given your reason.', 'What must change?'));
      if (comment !== undefined) await answer(gate, false, comment);
    },
  };
}

async function askComment(prompt: string, placeHolder: string): Promise<string | undefined> {
  return vscode.window.showInputBox({ prompt, placeHolder, ignoreFocusOut: true });
}
