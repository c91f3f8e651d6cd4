import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Upkeep } from '../../backend';
import type { EditorWindow } from '../window/editor-window';
import { literal } from '../wording';

/** Does long work in a notification that shows its progress and can cancel it. */
export async function runJob<Result>(
  window: EditorWindow,
  title: string,
  work: (upkeep: Upkeep, job: string) => Promise<Result>,
): Promise<Result> {
  const { upkeep } = await window.workspace();
  const job = randomUUID();
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    let reported = 0;
    const listeners = vscode.Disposable.from(
      cancellation.onCancellationRequested(() => upkeep.cancel(job)),
      window.onDidReceive((event) => {
        if (event.type !== 'progress' || event.job !== job) return;
        progress.report({ message: literal(event.message), increment: (event.fraction - reported) * 100 });
        reported = event.fraction;
      }),
    );
    try {
      return await work(upkeep, job);
    } finally {
      listeners.dispose();
    }
  });
}
