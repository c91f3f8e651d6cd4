import * as vscode from 'vscode';
import { messageOf } from '../../backend';
import { shownUris } from '../files/tabs';
import { reviewScheme, stagedPathOf, type StagedPath } from '../files/uris';
import { DisposableOwner } from '../owner';
import type { EditorWindow } from '../window/editor-window';
import type { ReviewWalk } from './review-walk';

const reviewKey = 'activeReview';

/** Brings back the review that was in front before a reload, as the editor restores only the tabs of files. */
export class ReviewRestorer extends DisposableOwner {
  private toRestore: StagedPath | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly walk: ReviewWalk,
  ) {
    super();
    this.toRestore = window.memory.get(reviewKey);
    this.own(window.connection.onDidChange(() => this.restore()));
    this.own(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const uri = editor?.document.uri;
        return window.memory.update(reviewKey, uri?.scheme === reviewScheme ? stagedPathOf(uri) : undefined);
      }),
    );
  }

  private async restore(): Promise<void> {
    const place = this.toRestore;
    if (!place || this.window.state.kind !== 'open') return;
    this.toRestore = undefined;
    // When only the extension host restarts, the tab is still there.
    if (shownUris().some((uri) => uri.scheme === reviewScheme)) return;
    try {
      await this.walk.enter(place, { preserveFocus: true });
    } catch (error) {
      this.window.log.warn(`Couldn't reopen the review of ${place.path}: ${messageOf(error)}`);
    }
  }
}
