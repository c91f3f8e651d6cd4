import * as vscode from 'vscode';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

/** Opening the walkthrough. */
export function walkthroughCommands({ window }: WindowParts): Commands {
  return {
    gettingStarted: () =>
      vscode.commands.executeCommand('workbench.action.openWalkthrough', `${window.extensionId}#gettingStarted`),
  };
}
