import * as vscode from 'vscode';
import { stagedPathOf } from '../../../src/extension/modules/chat/ui/review/uris';
import { writeTree, type Node } from '../../support/folders';
import { until } from '../harness/until';
import { requests, responses } from './editor-model';

/** The workspace folder that the whole suite shares. */
export const folder = vscode.workspace.workspaceFolders![0]!.uri.fsPath;

/** Runs one of the extension's commands. */
export async function run(command: string, argument: unknown = {}) {
  await vscode.commands.executeCommand(`greenroom.${command}`, argument);
}

/** Has the model make these calls in the shown session, and waits until it is told of their results. */
export async function act(...calls: [tool: string, input: object][]) {
  const asked = requests.length;
  responses.push(
    calls.map(([tool, input], index) => new vscode.LanguageModelToolCallPart(`call-${asked}-${index}`, tool, input)),
  );
  await run('sendMessage', { text: 'Go on' });
  await until('the results of the calls', () => requests.length >= asked + 2);
}

/** Lays out `before`, has a new session stage `after`, and opens its review. Returns the session. */
export async function stage(before: Record<string, Node>, after: Record<string, string>) {
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  writeTree(folder, before);
  await run('newSession');
  await act(
    ...Object.keys(before).map((path): [string, object] => ['read_file', { path }]),
    ...Object.entries(after).map(([path, content]): [string, object] => ['write_file', { path: `./${path}`, content }]),
  );
  const { session } = await until('the review', async () => {
    await run('reviewChanges');
    return stagedPathOf(vscode.window.activeTextEditor?.document.uri);
  });
  return session;
}

/** Runs a test of text that stays unsaved, as it does by default in desktop VS Code. */
export function withoutAutoSave(test: () => Promise<void>) {
  return async () => {
    const settings = vscode.workspace.getConfiguration('files');
    await settings.update('autoSave', 'off', true);
    try {
      await test();
    } finally {
      await settings.update('autoSave', undefined, true);
    }
  };
}

/** "line 1" to "line `count`", with the `changed` ones in capitals. */
export function numbered(count: number, ...changed: number[]) {
  const line = (number: number) => `${changed.includes(number) ? 'LINE' : 'line'} ${number}\n`;
  return Array.from({ length: count }, (_, index) => line(index + 1)).join('');
}
