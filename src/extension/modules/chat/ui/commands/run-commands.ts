import * as vscode from 'vscode';
import { completeStep } from '../walkthrough';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

/** Starting, resuming and stopping runs, and the demo. */
export function runCommands({ window, changes, picker, chat, walk }: WindowParts): Commands {
  return {
    async sendMessage(target) {
      await window.trustedWorkspace();
      const text = target.text ?? (await vscode.window.showInputBox({ prompt: 'Your message to the agent' }));
      if (text?.trim()) await window.send({ text });
    },

    async resumeSession(target) {
      const workspace = await window.trustedWorkspace();
      const session = await picker.session(target, {
        fits: (view) => view.resumable && view.status !== 'running',
        forAgents: true,
        question: 'Resume which session?',
        none: 'No session has work left to resume. To continue a finished one, open it and send a message.',
      });
      if (session === undefined) return;
      window.select(session);
      await chat.focus();
      await window.runner.resume(workspace, session);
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
      const workspace = await window.trustedWorkspace();
      await chat.focus();
      const { session, status } = await window.runner.playDemo(workspace);
      completeStep('demo');
      if (status !== 'completed' || window.session !== session) return;
      changes.refresh();
      await walk.start(session);
    },
  };
}
