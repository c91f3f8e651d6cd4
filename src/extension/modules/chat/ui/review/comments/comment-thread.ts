/* One comment as one of the editor's threads. */
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { codeBlock } from '../../../../../../shared/markdown';
import { noAnswerNote } from '../../../../../../shared/wording';
import type { CommentView, RemarkView } from '../../../backend';
import type { Rows } from './comment-rows';

const stateLabels: Record<CommentView['state'], string> = {
  draft: 'not sent yet',
  sent: 'sent',
  answered: 'answered',
  resolved: 'resolved',
};

/** One of the person's texts in a thread. The editor hands it back to the commands on it, with what was typed as its `body`. */
export class RemarkRow implements vscode.Comment {
  readonly author = { name: 'You' };
  mode = vscode.CommentMode.Preview;
  /** A string, which the editor shows as it is. */
  body = '';
  label?: string;
  contextValue?: string;

  constructor(
    readonly owner: ShownThread,
    readonly id: string,
  ) {}
}

/** The editor keeps text that is being typed with its thread and its row, so both are changed in place and never made again. */
export class ShownThread implements vscode.Disposable {
  readonly thread: vscode.CommentThread;
  private readonly remarks = new Map<string, RemarkRow>();
  private placement: unknown;
  private quotes = true;

  constructor(
    controller: vscode.CommentController,
    uri: vscode.Uri,
    readonly session: string,
    public comment: CommentView,
  ) {
    // A thread that starts without rows would keep the open box of a new comment.
    const range = new vscode.Range(comment.line - 1, 0, comment.endLine - 1, 0);
    this.thread = controller.createCommentThread(uri, range, this.rows());
    this.thread.canReply = vscode.workspace.isTrusted;
    this.fold();
    this.draw();
  }

  update(comment: CommentView): void {
    const before = this.comment;
    if (isDeepStrictEqual(before, comment)) return;
    this.comment = comment;
    if (before.state !== comment.state) this.fold();
    this.draw();
  }

  /**
   * Puts the thread on `rows` of the document's `version`. The editor moves a thread with each edit by itself, without
   * telling us, and ignores a range that equals our last. So another range is set first.
   */
  place({ first, last }: Rows, version: number | undefined): void {
    if (isDeepStrictEqual(this.placement, [first, last, version])) return;
    this.placement = [first, last, version];
    this.thread.range = new vscode.Range(first, 1, last, 1);
    this.thread.range = new vscode.Range(first, 0, last, 0);
  }

  /** A thread quotes lines that have changed, unless its document shows them. */
  needsQuote(quotes: boolean): void {
    if (quotes === this.quotes) return;
    this.quotes = quotes;
    this.draw();
  }

  /** Opens an unsent remark for typing, by default the last. False if that was sent. */
  startEditing(row = [...this.remarks.values()].at(-1)): boolean {
    if (row?.contextValue !== 'draft') return false;
    row.mode = vscode.CommentMode.Editing;
    this.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.draw();
    return true;
  }

  stopEditing(row: RemarkRow): void {
    row.mode = vscode.CommentMode.Preview;
    this.draw();
  }

  dispose(): void {
    this.thread.dispose();
  }

  private fold(): void {
    const { Collapsed, Expanded } = vscode.CommentThreadCollapsibleState;
    this.thread.collapsibleState = this.comment.state === 'resolved' ? Collapsed : Expanded;
  }

  private draw(): void {
    const { id, state, outdated, remarks } = this.comment;
    const isResolved = state === 'resolved';
    const isWaiting = state === 'sent' && remarks.at(-1)?.state === 'waiting';
    this.thread.label = [
      `Comment ${id}`,
      isWaiting ? 'waiting for the agent' : stateLabels[state],
      ...(outdated ? ['its lines have changed'] : []),
    ].join(' · ');
    this.thread.contextValue = isResolved ? 'resolved' : 'open';
    this.thread.state = isResolved ? vscode.CommentThreadState.Resolved : vscode.CommentThreadState.Unresolved;
    this.thread.comments = this.rows();
  }

  private rows(): vscode.Comment[] {
    const { outdated, quote, remarks } = this.comment;
    for (const known of this.remarks.keys()) if (!remarks.some((each) => each.id === known)) this.remarks.delete(known);
    const rows = remarks.flatMap((remark) => [this.rowOf(remark), ...answerRows(remark)]);
    // The editor's list of comments names a thread by its first row, so the quote comes second.
    const quoted = this.quotes && outdated && quote !== '' ? [plainRow('The lines were', codeBlock(quote))] : [];
    return rows.toSpliced(1, 0, ...quoted);
  }

  private rowOf({ id, text, state }: RemarkView): RemarkRow {
    const row = this.remarks.get(id) ?? new RemarkRow(this, id);
    this.remarks.set(id, row);
    if (row.mode === vscode.CommentMode.Preview) row.body = text;
    row.label = state === 'draft' ? 'Draft' : undefined;
    row.contextValue = state === 'draft' ? 'draft' : 'sent';
    return row;
  }
}

function answerRows({ answer }: RemarkView): vscode.Comment[] {
  if (!answer) return [];
  // A zero-width space keeps an image from being fetched. The editor shows no HTML, and runs no command of a link.
  const text = answer.text.replaceAll('![', '!\u200b[');
  return [plainRow('Agent', answer.isWholeReply ? `_${noAnswerNote}_\n\n${text}` : text)];
}

function plainRow(name: string, markdown: string): vscode.Comment {
  return { author: { name }, body: new vscode.MarkdownString(markdown), mode: vscode.CommentMode.Preview };
}
