import * as vscode from 'vscode';

/** Sets a key that the manifest's `when` clauses read as `greenroom.<name>`. */
export function setContextKey(name: string, value: string | boolean): void {
  void vscode.commands.executeCommand('setContext', `greenroom.${name}`, value);
}
