import * as vscode from 'vscode';
import type { VerificationView, Workspace } from '../../backend';
import type { NotificationButton } from '../notifications';
import type { EditorWindow } from '../window/editor-window';
import { literal } from '../wording';

/** How each state of a check is shown. */
export const verificationLooks = {
  passed: { text: 'Verify passed', icon: 'pass', color: 'testing.iconPassed' },
  failed: { text: 'Verify failed', icon: 'error', color: 'testing.iconFailed' },
  'out-of-date': { text: 'Verify out of date', icon: 'history', color: 'testing.iconQueued' },
} as const satisfies Record<VerificationView['state'], object>;

/** Does `work`, which verifies `session`, in a notification that shows the check's last line and can stop it. */
export async function whileVerifying<Result>(
  window: EditorWindow,
  { flushes }: Workspace,
  session: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Verifying the accepted changes',
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const listeners = vscode.Disposable.from(
      cancellation.onCancellationRequested(() => flushes.stopVerifying(session)),
      window.onDidReceive((event) => {
        const line = event.type === 'verifying' && event.session === session && event.text.trim().split('\n').at(-1);
        if (line) progress.report({ message: literal(line.slice(0, 200)) });
      }),
    );
    try {
      return await work();
    } finally {
      listeners.dispose();
    }
  });
}

/** The button that shows what a session's last check printed. */
export function showVerification(session: string): NotificationButton {
  return { title: 'Show Output', command: 'greenroom.showVerification', argument: { session } };
}
