import * as vscode from 'vscode';
import type { ReviewDocument, ReviewLine } from '../../backend';
import { stagedPathOf, type StagedPath } from '../files/uris';
import { DisposableOwner } from '../owner';
import { nearScreen } from './near-screen';
import type { ReviewDocuments } from './review-documents';
import { hunkAt, type PlacedHunk } from './review-order';
import { reviewStyles } from './review-styles';
import { marginOf, numberWidth } from './review-text';

type Style = keyof typeof reviewStyles;

/** Draws the colours and line numbers of every visible review. */
export class ReviewPainter extends DisposableOwner {
  private readonly types = new Map<Style, vscode.TextEditorDecorationType>();
  private readonly painted = new WeakMap<vscode.TextEditor, { review: ReviewDocument; from: number; to: number }>();

  constructor(private readonly documents: ReviewDocuments) {
    super();
    const paintAll = (): void => vscode.window.visibleTextEditors.forEach((editor) => this.paint(editor));
    this.own(documents.onDidUpdate(paintAll));
    this.own(vscode.window.onDidChangeVisibleTextEditors(paintAll));
    this.own(vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.paint(textEditor)));
    this.own(vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.paint(textEditor)));
  }

  private paint(editor: vscode.TextEditor): void {
    const [place, review] = [stagedPathOf(editor.document.uri), this.documents.reviewOf(editor.document)];
    if (!place || !review) return;
    const current = hunkAt(review, editor.selection.active.line);
    this.set(editor, 'current', current ? [rangeOf(current)] : []);

    // Each margin costs the editor a style rule, so only the lines near the screen get margins and words.
    const { visibleRanges } = editor;
    const { from, to } = nearScreen(visibleRanges[0]?.start.line ?? 0, visibleRanges.at(-1)?.end.line ?? 0);
    const last = this.painted.get(editor);
    if (last?.review === review && last.from === from && last.to === to) return;
    this.painted.set(editor, { review, from, to });

    editor.options = { lineNumbers: vscode.TextEditorLineNumbersStyle.Off };
    const accepted = review.hunks.filter((hunk) => hunk.state === 'accepted');
    const marks = accepted.map((hunk) => ({ range: rangeOf(hunk), hoverMessage: takeBackLink(place, hunk) }));
    this.set(editor, 'accepted', marks);
    this.set(editor, 'removedLines', runsOf(review, 'removed'));
    this.set(editor, 'addedLines', runsOf(review, 'added'));
    this.set(editor, 'notes', runsOf(review, 'note'));

    const near = review.lines.slice(from, to).map((line, index) => ({ ...line, row: from + index }));
    const width = numberWidth(review);
    const margins = near.map((line) => {
      const marked = marks.some(({ range }) => range.start.line === line.row);
      const before = { contentText: marginOf(line, width, marked) };
      return { range: new vscode.Range(line.row, 0, line.row, 0), renderOptions: { before } };
    });
    this.set(editor, 'margins', margins);
    this.set(editor, 'removedWords', wordsOf(near, 'removed'));
    this.set(editor, 'addedWords', wordsOf(near, 'added'));
  }

  private set(editor: vscode.TextEditor, style: Style, where: vscode.Range[] | vscode.DecorationOptions[]): void {
    const type = this.types.get(style) ?? this.own(vscode.window.createTextEditorDecorationType(reviewStyles[style]));
    this.types.set(style, type);
    editor.setDecorations(type, where);
  }
}

/** An accepted deletion covers no lines, and is marked on the line that follows it. */
function rangeOf({ start, end }: PlacedHunk): vscode.Range {
  return new vscode.Range(start, 0, Math.max(start, end - 1), Number.MAX_SAFE_INTEGER);
}

function runsOf({ lines }: ReviewDocument, kind: ReviewLine['kind']): vscode.Range[] {
  const runs: vscode.Range[] = [];
  let start = 0;
  lines.forEach((line, row) => {
    if (line.kind !== kind) start = row + 1;
    else if (lines[row + 1]?.kind !== kind) runs.push(new vscode.Range(start, 0, row, line.text.length));
  });
  return runs;
}

function wordsOf(lines: readonly (ReviewLine & { row: number })[], kind: ReviewLine['kind']): vscode.Range[] {
  return lines
    .filter((line) => line.kind === kind)
    .flatMap(({ row, words = [] }) => words.map(([start, end]) => new vscode.Range(row, start, row, end)));
}

function takeBackLink({ session }: StagedPath, hunk: PlacedHunk): vscode.MarkdownString {
  const command = 'greenroom.rejectChange';
  const argument = encodeURIComponent(JSON.stringify([{ session, hunks: [hunk.id] }]));
  const text = new vscode.MarkdownString(
    `Accepted, and not yet flushed. [Reject instead](command:${command}?${argument})`,
  );
  text.isTrusted = vscode.workspace.isTrusted && { enabledCommands: [command] };
  return text;
}
