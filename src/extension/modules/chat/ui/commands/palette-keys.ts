import type * as vscode from 'vscode';
import { messageOf } from '../../backend';
import { setContextKey } from '../set-key';
import type { EditorWindow } from '../window/editor-window';
import type { StagedChanges } from '../window/staged-changes';

/** Hides the commands that have nothing to act on. The keys name what is lacking, so until that is known all are listed. */
export function publishPaletteKeys(window: EditorWindow, changes: StagedChanges): vscode.Disposable {
  return changes.onDidChange(() =>
    publish(window).catch((error: unknown) => window.log.debug(`Couldn't update the palette: ${messageOf(error)}`)),
  );
}

async function publish({ state, session }: EditorWindow): Promise<void> {
  if (state.kind !== 'open') return;
  const { sessions } = state.workspace;
  const [totals, shown] = await Promise.all([
    sessions.totals(),
    session === undefined ? undefined : sessions.get(session),
  ]);
  setContextKey('noSessions', totals.sessions === 0);
  // The totals leave out what workers have staged, so the manifest lists the commands for that by `agentInFocus`.
  setContextKey('nothingStaged', totals.stagedFiles === 0);
  setContextKey('noTasks', shown?.tasks === undefined && shown?.agent === undefined);
}
