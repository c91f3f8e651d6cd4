/* The extension's half of the paths in the chat: those that `@` offers, and those that a row links to. */
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { counted } from '../../../../../shared/wording';
import type { Workspace } from '../../backend';
import { overlayUri } from '../review/uris';
import type { EditorWindow } from '../window';
import { editorProblems } from './editor-context';
import type { Mention, PageMessage } from './protocol';

/** What `@` and the letters after it could stand for. */
export async function mentionsFor(
  window: EditorWindow,
  { typed, fresh }: PageMessage & { type: 'list-mentions' },
): Promise<Mention[]> {
  const workspace = await window.workspace();
  const { allowSecretFiles } = window.userSettings;
  const paths = await workspace.files.suggest(window.session, { typed, fresh, allowSecretFiles });
  if (!'problems'.startsWith(typed.toLowerCase())) return paths;
  const found = await editorProblems(workspace);
  const errors = found.filter(({ severity }) => severity === 'error').length;
  const summary = `${counted(errors, 'error')}, ${counted(found.length - errors, 'warning')}`;
  const problems = { kind: 'problems', summary } as const;
  // A letter or two is more likely the start of a file's name.
  return typed.length === 0 || typed.length > 3 ? [problems, ...paths] : [...paths, problems];
}

/** Pairs each of the `written` paths that exists with its workspace path. */
export async function findPaths(
  { files }: Workspace,
  session: string,
  written: readonly string[],
): Promise<[string, string][]> {
  const found = await files.find(session, written);
  return written.flatMap((each, index): [string, string][] => (found[index] ? [[each, found[index].path]] : []));
}

/** Opens a file as the session has it, which is the user's own unless it is staged, or shows a folder in the Explorer. */
export async function openPath(
  workspace: Workspace,
  session: string | undefined,
  { path, line, lastLine = line }: PageMessage & { type: 'open-path' },
): Promise<void> {
  const [found] = await workspace.files.find(session, [`./${path}`]);
  if (!found) throw new GreenroomError('invalid', `Can't open ${path}: it has been moved or deleted since.`);
  const uri =
    found.staged && found.kind === 'file' && session !== undefined
      ? overlayUri({ session, path: found.path }, 'staged')
      : vscode.Uri.file(await workspace.fileOf(found.path));
  if (found.kind === 'folder') {
    await vscode.commands.executeCommand('revealInExplorer', uri);
    return;
  }
  const first = Math.max(0, (line ?? 1) - 1);
  const end = lastLine !== undefined && lastLine > first + 1 ? lastLine : first;
  const selection = line === undefined ? undefined : new vscode.Range(first, 0, end, 0);
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}
