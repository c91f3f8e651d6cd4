import type * as vscode from 'vscode';
import { messageOf } from '../../backend';
import { notify } from '../notifications';
import type { EditorWindow } from './editor-window';

const offeredKey = 'offeredResume';
const recentSessions = 20;

/** When the workspace opens, offers once to resume the session that was interrupted last. */
export function offerResumeOnOpening(window: EditorWindow): vscode.Disposable {
  return window.connection.onDidChange(() =>
    offer(window).catch((error: unknown) => window.log.warn(`Couldn't list the sessions: ${messageOf(error)}`)),
  );
}

async function offer({ state, memory }: EditorWindow): Promise<void> {
  if (state.kind !== 'open' || !state.trusted) return;
  const sessions = await state.workspace.sessions.list({ limit: recentSessions });
  const session = sessions.find(({ status }) => status === 'interrupted');
  if (!session) return;
  const interruption = `${session.id} ${session.updatedAt}`;
  if (memory.get(offeredKey) === interruption) return;
  await memory.update(offeredKey, interruption);
  notify('info', `"${session.title}" was interrupted. Its conversation and staged changes are saved.`, {
    title: 'Resume',
    command: 'greenroom.resumeSession',
    argument: { session: session.id },
  });
}
