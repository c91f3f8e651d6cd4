import { isDeepStrictEqual } from 'node:util';
import type * as vscode from 'vscode';

/**
 * Gives an item this command, unless it has it. The editor registers a command with arguments anew at each assignment,
 * and fails a click on the old one that is still on its way.
 */
export function setCommand(item: Pick<vscode.StatusBarItem, 'command'>, command: vscode.Command): void {
  if (!isDeepStrictEqual(item.command, command)) item.command = command;
}
