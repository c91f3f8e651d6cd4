/*
 * The review of only what is new since the person last sent comments or flushed. It is an inline review like any other,
 * with the same keys. But its changes are not the session's hunks: each decides the hunks that hold it, if there are any.
 */
import * as vscode from 'vscode';
import { counted, reviewEndInWords, totalLines } from '../../../../../shared/wording';
import type { HunkView, NewChange, NewFile, RoundView } from '../../backend';
import { notify, reviewButton } from '../notifications';
import type { FileReview } from './review-documents';
import { needsReview, type Direction } from './review-order';
import { lineCounts } from './review-text';
import type { StagedPath } from './uris';

/** Ends a round by saying what is still to be decided. */
export function offerOlder(session: string, { olderPending }: RoundView, sentence: string): void {
  const wait = `${counted(olderPending, 'earlier change')} still ${olderPending === 1 ? 'waits' : 'wait'} for a decision.`;
  notify('info', `${sentence} ${wait}`, reviewButton(session));
}

/** The nearest file past `path` with something new. What was taken back is never decided, so it is met only once. */
export function newFileBeyond({ files }: RoundView, path: string, direction: Direction): NewFile | undefined {
  const ordered = direction === 'next' ? files : files.toReversed();
  const isBeyond = (file: NewFile): boolean => (direction === 'next' ? file.path > path : file.path < path);
  return (
    ordered.find((file) => isBeyond(file) && needsReview(file)) ??
    ordered.find(({ conflict, hunks }) => conflict !== undefined || hunks.some((hunk) => decidedBy(hunk).length > 0))
  );
}

/** The session's hunks that a shown change stands for. */
export function hunksBehind(hunk: HunkView | NewChange): readonly HunkView[] {
  return 'within' in hunk ? hunk.within : [hunk];
}

/** The session's pending hunks that a key or a lens on `hunk` decides. */
export function decidedBy(hunk: HunkView | NewChange): HunkView[] {
  return hunksBehind(hunk).filter(({ state }) => state === 'pending');
}

/** The size of what is decided with `hunk`, if that is more than it shows. */
export function largerThan(hunk: HunkView | NewChange): string | undefined {
  const whole = totalLines(decidedBy(hunk));
  return whole.added > hunk.added || whole.removed > hunk.removed ? lineCounts(whole) : undefined;
}

/** Says, beside the first change, that this is not the whole review, and leads there. */
export function roundLenses({ session, path }: StagedPath, { since, hunks }: FileReview): vscode.CodeLens[] {
  const first = hunks.find(({ state }) => state === 'pending') ?? hunks[0];
  if (!since || !first) return [];
  const command = {
    title: `$(history)New since ${reviewEndInWords(since.kind)}`,
    tooltip: 'Show all of the staged changes in this file',
    command: 'greenroom.openChange',
    arguments: [{ session, path }],
  };
  return [new vscode.CodeLens(new vscode.Range(first.start, 0, first.start, 0), command)];
}
