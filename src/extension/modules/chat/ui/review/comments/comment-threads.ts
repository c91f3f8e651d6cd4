import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../../shared/errors';
import { counted } from '../../../../../../shared/wording';
import { Queue, type CommentTarget, type CommentView, type ReviewDocument } from '../../../backend';
import { setContextKey } from '../../context-keys';
import { DisposableOwner } from '../../disposable-owner';
import { setCommand } from '../../status-bar';
import type { EditorWindow } from '../../window';
import { AnswerNotices } from './answer-notices';
import { commentController, isTypingComment, type CommentBoxes } from './comment-boxes';
import { rowsOfPlace, showsQuote, targetOfRows, type Rows } from './comment-rows';
import { ShownThread } from './comment-thread';
import type { ReviewDocuments } from '../review-documents';
import type { StagedChanges } from '../staged-changes';
import { openDocumentOf } from '../tabs';
import { overlayUri, reviewScheme, reviewUri, stagedPathOf, versionOf } from '../uris';

interface Wanted {
  readonly uri: vscode.Uri;
  readonly session: string;
  readonly comment: CommentView;
}

/**
 * Shows the comments of the shown session, and of any whose files are open, as the editor's threads. A comment is in its
 * file's review, round and staged text, whichever are on the screen, and else in the review. With nothing staged there,
 * it is in the user's own file.
 */
export class CommentThreads extends DisposableOwner {
  private readonly controller = this.own(vscode.comments.createCommentController(commentController, 'Greenroom'));
  private readonly status = this.own(vscode.window.createStatusBarItem('comments', vscode.StatusBarAlignment.Left));
  private readonly threads = new Map<string, ShownThread>();
  /** The review that a document's text last showed. A comment may be typed in it after the file has left the review. */
  private readonly lastReviews = new WeakMap<vscode.TextDocument, ReviewDocument>();
  private readonly refreshes = new Queue();
  /** The editor asks where each document takes comments as it opens, and a multi-file diff opens hundreds at once. */
  private readonly sessionReads = new Queue();
  private readonly notices: AnswerNotices;
  private unsent = new Map<string, number>();

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
    private readonly documents: ReviewDocuments,
    private readonly boxes: CommentBoxes,
  ) {
    super();
    this.notices = new AnswerNotices(window, changes);
    this.controller.options = { prompt: 'Reply…', placeHolder: 'Say what the agent should change' };
    this.controller.commentingRangeProvider = { provideCommentingRanges: (document) => this.rangesIn(document) };
    this.status.name = 'Greenroom Comments';
    const refreshFor = ({ uri }: vscode.TextDocument): unknown => takesComments(uri) && this.refresh();
    this.own(changes.onDidChange(() => this.refresh()));
    this.own(vscode.workspace.onDidOpenTextDocument(refreshFor));
    this.own(vscode.workspace.onDidCloseTextDocument(refreshFor));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.threads.size > 0 && this.refresh()));
    this.own(vscode.workspace.onDidSaveTextDocument(() => this.threads.size > 0 && this.refresh()));
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty || this.placeAll(document)));
    this.own(documents.onDidUpdate(() => this.placeAll()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.showStatus()));
  }

  /** What one of the editor's threads shows. Undefined for the box of a new comment. */
  shownAs(thread: unknown): ShownThread | undefined {
    return [...this.threads.values()].find((each) => each.thread === thread);
  }

  /** The threads in a document. */
  in(uri: vscode.Uri): ShownThread[] {
    return [...this.threads.values()].filter(({ thread }) => thread.uri.toString() === uri.toString());
  }

  /** What a new comment on these rows of a document is on. */
  targetIn(uri: vscode.Uri, rows: Rows): CommentTarget {
    const [document, path] = [openDocumentOf(uri), stagedPathOf(uri)?.path ?? ''];
    const review = document && this.lastReviews.get(document);
    if (review) return { ...targetOfRows(review, rows), movedFrom: review.movedFrom };
    if (!document || uri.scheme === reviewScheme) return { path, seen: [] };
    const lines = document
      .getText()
      .replace(/\r?\n$/, '')
      .split(/\r?\n/);
    const [first, last] = [Math.min(rows.first, lines.length - 1), Math.min(rows.last, lines.length - 1)];
    return { path, line: first + 1, endLine: last + 1, seen: lines.slice(first, last + 1) };
  }

  /** Reads the comments again. It never rejects. */
  refresh(): Promise<void> {
    return this.refreshes.share('', () =>
      this.show().catch((error: unknown) => this.window.log.warn(`Couldn't show the comments: ${messageOf(error)}`)),
    );
  }

  private async show(): Promise<void> {
    if (this.window.state.kind !== 'open') return;
    const open = vscode.workspace.textDocuments.flatMap(({ uri }) => stagedPathOf(uri)?.session ?? []);
    const wanted = new Map<string, Wanted>();
    const unsent = new Map<string, number>();
    for (const session of new Set([...open, ...(this.window.session === undefined ? [] : [this.window.session])])) {
      const comments = await this.commentsOf(session);
      unsent.set(session, comments.filter(({ state }) => state === 'draft').length);
      await this.notices.notice(session, comments);
      for (const comment of comments) {
        for (const uri of await this.urisOf(session, comment))
          wanted.set(`${session} ${comment.id} ${uri.toString()}`, { uri, session, comment });
      }
    }
    for (const [key, shown] of this.threads) {
      if (wanted.has(key) || isTypingComment(shown.thread.uri)) continue;
      shown.dispose();
      this.threads.delete(key);
    }
    for (const [key, { uri, session, comment }] of wanted) {
      const shown = this.threads.get(key) ?? new ShownThread(this.controller, uri, session, comment);
      this.threads.set(key, shown);
      shown.update(comment);
    }
    this.unsent = unsent;
    this.placeAll();
    this.showStatus();
  }

  private async commentsOf(session: string): Promise<CommentView[]> {
    try {
      return await (await this.window.workspace()).comments.list(session);
    } catch (error) {
      if (hasCode(error, 'not-found')) return [];
      throw error;
    }
  }

  private async urisOf(session: string, { path, state }: CommentView): Promise<vscode.Uri[]> {
    if (!(await this.changes.get(session)).files.some((file) => file.path === path))
      return state === 'resolved' ? [] : [vscode.Uri.file(await (await this.window.workspace()).fileOf(path))];
    // The editor's list of comments has a row for each thread, and keeps a document open long after its tab has closed.
    const whole = reviewUri({ session, path });
    const all = [whole, overlayUri({ session, path }, 'staged'), reviewUri({ session, path, sinceReview: true })];
    const visible = new Set(vscode.window.visibleTextEditors.map(({ document }) => document.uri.toString()));
    const inUse = all.filter((uri) => visible.has(uri.toString()) || this.boxes.hasTextIn(uri));
    return inUse.length > 0 ? inUse : [whole];
  }

  /** Puts the threads on their lines: all, or those in one document. */
  private placeAll(only?: vscode.TextDocument): void {
    for (const document of only ? [only] : vscode.workspace.textDocuments) {
      const review = document.uri.scheme === reviewScheme ? this.documents.reviewOf(document) : undefined;
      if (review) this.lastReviews.set(document, review);
      // While the text lags or has unsaved edits, the editor's own idea of where a thread is is the better one.
      if (document.uri.scheme === reviewScheme ? !review : document.isDirty) continue;
      for (const shown of this.in(document.uri)) {
        const { line, endLine } = shown.comment;
        const rows = review ? rowsOfPlace(review, shown.comment) : { first: line - 1, last: endLine - 1 };
        shown.place(rows, document.version);
        shown.needsQuote(!review || !showsQuote(review, shown.comment));
      }
    }
  }

  private showStatus(): void {
    const session = this.window.sessionInFocus;
    const unsent = this.unsent.get(session ?? '') ?? 0;
    setContextKey('unsentComments', unsent > 0);
    this.status.text = `$(comment-discussion) Send ${counted(unsent, 'comment')}`;
    this.status.tooltip = 'Greenroom: Send Comments';
    setCommand(this.status, { title: 'Send Comments', command: 'greenroom.sendComments', arguments: [{ session }] });
    if (unsent > 0 && vscode.workspace.isTrusted) this.status.show();
    else this.status.hide();
  }

  private async rangesIn(document: vscode.TextDocument): Promise<vscode.Range[]> {
    const session = stagedPathOf(document.uri)?.session;
    if (session === undefined || !takesComments(document.uri) || !vscode.workspace.isTrusted) return [];
    const { sessions } = await this.window.workspace();
    const view = await this.sessionReads.share(session, () => sessions.get(session)).catch(() => undefined);
    // A task's changes are answered at its gate.
    return view && !view.agent ? [new vscode.Range(0, 0, document.lineCount - 1, 0)] : [];
  }
}

/** Tells whether a document is a review or a staged text. */
export function takesComments(uri: vscode.Uri): boolean {
  return stagedPathOf(uri) !== undefined && (uri.scheme === reviewScheme || versionOf(uri) === 'staged');
}
