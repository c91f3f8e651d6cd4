import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { SessionView, StagedFileView } from '../../backend';
import { overlayUri } from './uris';

/** Opens the user's file and the staged one in the editor's own diff, where the staged side can be edited. */
export async function openDiff(session: string, file: StagedFileView): Promise<void> {
  const empty = overlayUri({ session, path: file.path }, 'empty');
  const [before = empty, after = empty] = sidesOf(session, file);
  await vscode.commands.executeCommand('vscode.diff', before, after, `${posix.basename(file.path)} (Staged)`);
}

/** Opens all of a session's staged files in the editor's multi-file diff. */
export async function openAllDiffs(session: SessionView, files: readonly StagedFileView[]): Promise<void> {
  const rows = files
    .filter((file) => file.kind !== 'folder')
    .map((file) => [overlayUri({ session: session.id, path: file.path }, 'staged'), ...sidesOf(session.id, file)]);
  await vscode.commands.executeCommand('vscode.changes', `Staged: ${session.title}`, rows);
}

function sidesOf(session: string, { path, change }: StagedFileView): [vscode.Uri | undefined, vscode.Uri | undefined] {
  return [
    change === 'added' ? undefined : overlayUri({ session, path }, 'base'),
    change === 'deleted' ? undefined : overlayUri({ session, path }, 'staged'),
  ];
}
