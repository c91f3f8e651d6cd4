import * as vscode from 'vscode';
import { closeTabs } from '../files/tabs';
import { stagedPathOf, versionOf } from '../files/uris';
import { report } from '../notifications';
import type { ReviewWalk } from './review-walk';

/** Saving a merge by hand resolves its conflict, so its tab gives way to the review of the result. */
export function reviewAfterHandMerges(walk: ReviewWalk, log: vscode.LogOutputChannel): vscode.Disposable {
  return vscode.workspace.onDidSaveTextDocument(async ({ uri }) => {
    const place = stagedPathOf(uri);
    if (!place || versionOf(uri) !== 'conflict') return;
    try {
      await closeTabs(uri);
      await walk.enter(place);
    } catch (error) {
      report(log, error);
    }
  });
}
