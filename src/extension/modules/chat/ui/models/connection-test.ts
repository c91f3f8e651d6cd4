import * as vscode from 'vscode';
import { hasCode, withModelsInWorker, type ModelAccess } from '../../backend';
import { literal } from '../wording';

type TestOutcome = 'works' | 'keep' | 'back';

/** Sends the model one small request. If that fails, the user hears why and decides. Undefined if they cancel. */
export async function testConnection(access: ModelAccess): Promise<TestOutcome | undefined> {
  const cancelled = new AbortController();
  const title = literal(`Testing ${access.model}…`);
  try {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_progress, cancellation) => {
        cancellation.onCancellationRequested(() => cancelled.abort());
        return withModelsInWorker((models) => models.test(access), cancelled.signal);
      },
    );
  } catch (error) {
    if (cancelled.signal.aborted) return undefined;
    if (!hasCode(error, 'model', 'context-full', 'invalid')) throw error;
    // What is invalid can never work, and may be an address with a password in it, which must not be stored.
    return askAfterFailure(error.message, { mayKeep: error.code !== 'invalid' });
  }
  return 'works';
}

async function askAfterFailure(reason: string, { mayKeep }: { mayKeep: boolean }): Promise<TestOutcome | undefined> {
  const back = { title: 'Go Back', verdict: 'back' } as const;
  const keep = { title: 'Keep Anyway', verdict: 'keep' } as const;
  const answer = await vscode.window.showWarningMessage(
    'The connection test failed.',
    { modal: true, detail: literal(reason) },
    ...(mayKeep ? [back, keep] : [back]),
  );
  return answer?.verdict;
}
