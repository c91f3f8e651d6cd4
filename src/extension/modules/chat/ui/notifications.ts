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

const show = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Shows `message` as plain text, without waiting for the user to answer. */
export function notify(level: keyof typeof show, message: string, ...actions: NotificationButton[]): void {
  void show[level](literal(message), ...actions).then(
    (action) => action && vscode.commands.executeCommand(action.command, action.argument ?? {}),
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

/** Runs `work` with a spinner in the status bar. */
export async function withProgress<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}
