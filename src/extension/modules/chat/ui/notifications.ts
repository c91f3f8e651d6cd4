import * as vscode from 'vscode';
import { GreenroomError, hasCode, messageOf } from '../../../../shared/errors';
import { literal } from './row-text';

/** A button on a notification, and the command that it runs. */
export interface NotificationButton {
  readonly title: string;
  readonly command: string;
  readonly argument?: unknown;
}

/** Without a button, the editor cuts a notification to one line. */
export const showLog: NotificationButton = { title: 'Show Log', command: 'greenroom.showLog' };

/** The button that opens a session's review. */
export function reviewButton(session: string): NotificationButton {
  return { title: 'Review', command: 'greenroom.reviewChanges', argument: { session } };
}

const show = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Shows `message` as plain text, without waiting for the user to answer. */
export function notify(level: keyof typeof show, message: string, ...buttons: NotificationButton[]): void {
  void show[level](literal(message), ...buttons).then(
    (button) => button && vscode.commands.executeCommand(button.command, button.argument ?? {}),
  );
}

/** Tells the user of a failure, and logs it. Only an unexpected one is logged with its stack. */
export function reportError(log: vscode.LogOutputChannel, error: unknown): void {
  if (error instanceof GreenroomError) {
    log.warn(error.message);
    // An error stays on screen until it is closed, which a mere refusal doesn't deserve.
    notify(
      hasCode(error, 'stale', 'refused', 'invalid', 'misconfigured', 'busy') ? 'warning' : 'error',
      error.message,
      showLog,
    );
  } else {
    log.error(error instanceof Error ? error : String(error));
    notify('error', `Greenroom failed: ${messageOf(error)}`, showLog);
  }
}

/** Asks in a modal dialog. True if the user chooses `button`. */
export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(literal(question), { modal: true, detail }, button)) !== undefined;
}

/** Runs `work` with a spinner in the status bar. */
export async function withProgress<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}

interface Cancellable {
  readonly title: string;
  readonly cancel: () => unknown;
  /** Starts to pass the work's progress on. The listener is disposed of when the work ends. */
  readonly listen?: (progress: vscode.Progress<{ message?: string; increment?: number }>) => vscode.Disposable;
}

/** Runs `work` in a notification that has a Cancel button. */
export async function withCancellableProgress<Result>(
  { title, cancel, listen }: Cancellable,
  work: () => Promise<Result>,
): Promise<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title: literal(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, cancellation) => {
    const listeners = [cancellation.onCancellationRequested(cancel), listen?.(progress)];
    return work().finally(() => listeners.forEach((listener) => void listener?.dispose()));
  });
}
