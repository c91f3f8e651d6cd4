import * as vscode from 'vscode';
import { reviewScheme, stagedPathOf, type StagedPath } from '../files/uris';
import { DisposableOwner } from '../owner';
import { lineCounts, literal } from '../wording';
import { conflictLine } from './conflict-review';
import type { FileReview, ReviewDocuments } from './review-documents';

const modifier = process.platform === 'darwin' ? 'Cmd' : 'Ctrl';

/** Accept and Reject above each pending hunk. A lens carries its hunk's id, so a stale one can decide no other. */
export class ReviewLenses extends DisposableOwner implements vscode.CodeLensProvider {
  readonly onDidChangeCodeLenses: vscode.Event<void>;

  constructor(private readonly documents: ReviewDocuments) {
    super();
    this.onDidChangeCodeLenses = documents.onDidUpdate;
    this.own(vscode.languages.registerCodeLensProvider({ scheme: reviewScheme }, this));
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const [place, review] = [stagedPathOf(document.uri), this.documents.reviewOf(document)];
    if (!place || !review || !vscode.workspace.isTrusted) return [];
    return review.conflict === undefined ? hunkLenses(place, review) : conflictLenses(place, review, review.conflict);
  }
}

function hunkLenses(place: StagedPath, { hunks, ofAgent }: FileReview): vscode.CodeLens[] {
  return hunks.flatMap((hunk, index) => {
    if (hunk.state !== 'pending') return [];
    const target = [{ ...place, hunks: [hunk.id] }];
    const accept = {
      title: '$(check)Accept',
      command: 'greenroom.acceptChange',
      arguments: target,
      tooltip: `${modifier}+Enter`,
    };
    return lensesAt(hunk.start, [
      ...(ofAgent ? [] : [accept]),
      {
        title: '$(discard)Reject',
        command: 'greenroom.rejectChange',
        arguments: target,
        tooltip: `${modifier}+Backspace, or with Shift to tell the agent why`,
      },
      { title: `${index + 1} of ${hunks.length} · ${lineCounts(hunk)}`, command: '' },
    ]);
  });
}

function conflictLenses(place: StagedPath, review: FileReview, conflict: string): vscode.CodeLens[] {
  const ways = [
    { title: 'Keep Mine', command: 'greenroom.keepMine', arguments: [place] },
    { title: "Keep the Agent's", command: 'greenroom.keepAgents', arguments: [place] },
    { title: 'Merge by Hand', command: 'greenroom.mergeByHand', arguments: [place] },
  ];
  const warning = { title: `$(warning)Conflict: ${literal(conflict)}`, command: '' };
  return lensesAt(conflictLine(review), [...(review.ofAgent ? [] : ways), warning]);
}

function lensesAt(line: number, commands: readonly vscode.Command[]): vscode.CodeLens[] {
  return commands.map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
}
