import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { DisposableOwner } from '../disposable-owner';
import { notify } from '../notifications';
import type { EditorWindow } from '../window';
import { farChange } from './long-lines';
import type { ReviewDocuments, ShownReview } from './review-documents';
import {
  fileBeyond,
  hunkAt,
  hunkBeyond,
  needsReview,
  pendingHunks,
  type Direction,
  type PlacedHunk,
} from './review-order';
import { conflictLine } from './review-text';
import { hunksBehind, newFileBeyond, offerOlder } from './round-review';
import type { StagedChanges } from './staged-changes';
import { shownUris } from './tabs';
import { reviewScheme, stagedPathOf, type StagedPath } from './uris';

interface EnterOptions {
  readonly direction?: Direction;
  readonly preserveFocus?: boolean;
  /** The change to go to, instead of the first one in `direction`. */
  readonly hunk?: string;
  /** The same by a line of the staged file: the first change that reaches it, or lies past it. */
  readonly line?: number;
}

/** Moves through a session's pending changes, from hunk to hunk and on into the next file. */
export class ReviewWalk {
  constructor(
    private readonly documents: ReviewDocuments,
    private readonly changes: StagedChanges,
  ) {}

  /** Opens the first file that needs review, or else the first that is staged. */
  async start(session: string): Promise<void> {
    const { files } = await this.changes.get(session);
    const file = files.find(needsReview) ?? files[0];
    if (file) await this.enter({ session, path: file.path });
    else notify('info', 'This session has no staged changes.');
  }

  /** Opens a file's review at the change that is met first in `direction`. False if nothing is staged there. */
  async enter(
    stagedPath: StagedPath,
    { direction = 'next', preserveFocus = false, hunk: wanted, line }: EnterOptions = {},
  ): Promise<boolean> {
    const shown =
      (await this.documents.open(stagedPath, { preserveFocus })) ?? (await this.followMove(stagedPath, preserveFocus));
    if (!shown) return false;
    const { review } = shown;
    // A change that only removes lines ends just above the line that took their place.
    const row = line === undefined ? -1 : review.lines.findIndex(({ newNumber }) => newNumber === line);
    const hunk =
      review.hunks.find((each) => hunksBehind(each).some(({ id }) => id === wanted) || (row >= 0 && each.end >= row)) ??
      pendingHunks(review).at(direction === 'next' ? 0 : -1) ??
      review.hunks[0];
    moveTo(shown, review.conflict === undefined ? (hunk ?? 0) : conflictLine(review));
    return true;
  }

  /** Goes to the nearest pending change past the cursor. */
  async step(shown: ShownReview, direction: Direction): Promise<void> {
    const hunk = hunkBeyond(shown.review, shown.editor.selection.active.line, direction);
    if (hunk) moveTo(shown, hunk);
    else if (!(await this.leave(shown, direction))) notify('info', 'No changes are left to review.');
  }

  /** After a decision on the hunk that started at `line`, goes to the pending change that followed it. */
  async continueAfter(stagedPath: StagedPath, line: number): Promise<void> {
    const shown = await this.documents.open(stagedPath);
    const hunk = shown && hunkBeyond(shown.review, line - 1, 'next');
    if (hunk) moveTo(shown, hunk);
    else await this.leave(stagedPath, 'next');
  }

  /** Goes to the nearest file past `stagedPath` that needs review. False if none does. */
  async leave({ session, path, sinceReview }: StagedPath, direction: Direction): Promise<boolean> {
    if (sinceReview) return this.leaveInRound(session, path, direction);
    const file = fileBeyond((await this.changes.get(session)).files, path, direction);
    return file !== undefined && this.enter({ session, path: file.path }, { direction });
  }

  /** The pending hunk under the cursor, if it is on screen. Otherwise this shows one, and there is none to decide yet. */
  async hunkToDecide(shown: ShownReview): Promise<PlacedHunk | undefined> {
    const { editor, review } = shown;
    const hunk = hunkAt(review, editor.selection.active.line);
    const onScreen = pendingHunks(review).filter(({ start, end }) =>
      editor.visibleRanges.some((range) => start <= range.end.line && end > range.start.line),
    );
    if (hunk && onScreen.includes(hunk)) return hunk;
    const instead = onScreen[0] ?? hunk;
    if (instead) moveTo(shown, instead);
    else await this.step(shown, 'next');
    return undefined;
  }

  /** A round ends by itself, with word of the older changes that it has passed over. */
  private async leaveInRound(session: string, path: string, direction: Direction): Promise<boolean> {
    const round = await this.changes.round(session);
    const file = newFileBeyond(round, path, direction);
    if (file) return this.enter({ session, path: file.path, sinceReview: true }, { direction });
    if (round.olderPending > 0) offerOlder(session, round, 'That is all that is new.');
    return round.olderPending > 0;
  }

  /** Opens the review of the file that was moved away from `path`, which the chat may still name. */
  private async followMove({ session, path }: StagedPath, preserveFocus: boolean): Promise<ShownReview | undefined> {
    // A session that is gone has no moves.
    const review = await this.changes.get(session).catch(() => undefined);
    const moved = review?.files.find(({ movedFrom }) => movedFrom === path);
    return moved && this.documents.open({ session, path: moved.path }, { preserveFocus });
  }
}

/** How much of a line is brought into view on each side of where its change starts. */
const columnsAround = 30;

function moveTo({ editor, review }: ShownReview, target: PlacedHunk | number): void {
  const line = typeof target === 'number' ? target : target.start;
  const far = typeof target === 'number' ? undefined : farChange(review, target);
  const cursor = far ? new vscode.Position(far.row, far.range[0]) : new vscode.Position(line, 0);
  editor.selection = new vscode.Selection(cursor, cursor);
  // The line above and a few below bring the lens and some of the change along.
  const around = new vscode.Range(Math.max(0, line - 1), 0, line + 5, 0);
  editor.revealRange(around, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  // The editor scrolls sideways only for a range within one line.
  if (far)
    editor.revealRange(new vscode.Range(cursor.translate(0, -columnsAround), cursor.translate(0, columnsAround)));
}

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
        // A comment's box is an editor of its own, inside the review.
        if (uri?.scheme === 'comment') return undefined;
        return window.memory.update(reviewKey, uri?.scheme === reviewScheme ? stagedPathOf(uri) : undefined);
      }),
    );
  }

  private async restore(): Promise<void> {
    const stagedPath = this.toRestore;
    if (!stagedPath || this.window.state.kind !== 'open') return;
    this.toRestore = undefined;
    // When only the extension host restarts, the tab is still there.
    if (shownUris().some((uri) => uri.scheme === reviewScheme)) return;
    try {
      await this.walk.enter(stagedPath, { preserveFocus: true });
    } catch (error) {
      this.window.log.warn(`Couldn't reopen the review of ${stagedPath.path}: ${messageOf(error)}`);
    }
  }
}
