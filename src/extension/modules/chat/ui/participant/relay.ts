import * as vscode from 'vscode';
import type { Workspace } from '../../backend';
import { reportError } from '../notifications';
import type { WindowContext } from '../window-context';
import type { Reply } from './reply';

/** One request to the participant, and the session in which it runs. */
export interface ParticipantTurn {
  readonly window: WindowContext;
  readonly workspace: Workspace;
  readonly session: string;
  readonly reply: Reply;
  readonly token: vscode.CancellationToken;
}

/**
 * Shows what `run` stores until it ends, and stops it on Stop. It then returns at once, because the editor drops a
 * result that comes a second after Stop, and the thread would lose its session.
 */
export async function relay(turn: ParticipantTurn, run: Promise<unknown>): Promise<void> {
  const { window, workspace, session, token } = turn;
  const stopIfAsked = (): void => {
    if (token.isCancellationRequested)
      workspace.runs.stop(session).catch((error: unknown) => reportError(window.log, error));
  };
  // A Stop may come before the run has started, so it is repeated at each change.
  const listeners = vscode.Disposable.from(token.onCancellationRequested(stopIfAsked), onChange(turn, stopIfAsked));
  const ended = run.finally(() => void listeners.dispose());
  await Promise.race([showProgress(turn, ended), new Promise((resolve) => token.onCancellationRequested(resolve))]);
}

async function showProgress(turn: ParticipantTurn, run: Promise<unknown>): Promise<void> {
  const { workspace, session, reply } = turn;
  const showLatest = async (): Promise<void> => reply.show((await workspace.sessions.transcript(session)).items);
  const ended = Promise.allSettled([run]).then(() => 'ended');
  let wake = (): void => undefined;
  const listener = onChange(turn, () => wake());
  try {
    let changed: Promise<void>;
    do {
      changed = new Promise((resolve) => (wake = resolve));
      await showLatest();
    } while ((await Promise.race([ended, changed])) !== 'ended');
    await showLatest();
    await run;
  } finally {
    listener.dispose();
  }
}

function onChange({ window, session }: ParticipantTurn, listener: () => void): vscode.Disposable {
  return window.onDidReceive((event) => event.type === 'changed' && event.sessions.includes(session) && listener());
}
