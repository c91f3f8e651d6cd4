import * as vscode from 'vscode';
import { marksInWords } from '../../../../../shared/marks';
import { visibleCommand } from '../../../../../shared/visible';
import type { ReviewDocument, ReviewLine } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import { literal } from '../row-text';
import { reachesFar } from './long-lines';
import type { FileReview, ReviewDocuments } from './review-documents';
import { hunkAt, type PlacedHunk } from './review-order';
import { conflictLine, invisibleLabel, lineCounts, marginOf, nearScreen, numberWidth } from './review-text';
import { decidedBy, hunksBehind, largerThan, roundLenses } from './round-review';
import { reviewScheme, stagedPathOf, type StagedPath } from './uris';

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
    const [stagedPath, review] = [stagedPathOf(editor.document.uri), this.documents.reviewOf(editor.document)];
    if (!stagedPath || !review) return;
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
    const marks = accepted.map((hunk) => ({ range: rangeOf(hunk), hoverMessage: takeBackLink(stagedPath, hunk) }));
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
    this.set(editor, 'invisible', invisibleIn(near));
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

function invisibleIn(lines: readonly (ReviewLine & { row: number })[]): vscode.DecorationOptions[] {
  return lines.flatMap(({ row, text, invisible = [] }) =>
    invisible.map(([start, end]) => ({
      range: new vscode.Range(row, start, row, end),
      renderOptions: { after: { contentText: invisibleLabel(text.slice(start, end)) } },
    })),
  );
}

function takeBackLink({ session }: StagedPath, hunk: PlacedHunk): vscode.MarkdownString {
  const command = 'greenroom.rejectChange';
  const argument = encodeURIComponent(JSON.stringify([{ session, hunks: hunksBehind(hunk).map(({ id }) => id) }]));
  const text = new vscode.MarkdownString(
    `Accepted, and not yet flushed. [Reject instead](command:${command}?${argument})`,
  );
  text.isTrusted = vscode.workspace.isTrusted && { enabledCommands: [command] };
  return text;
}

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id);

/** How each part of a review is drawn, in the theme's own diff colours. */
const reviewStyles = {
  removedLines: {
    isWholeLine: true,
    backgroundColor: color('diffEditor.removedLineBackground'),
    ...outline('diffEditor.removedTextBorder', 'dashed'),
    overviewRulerColor: color('editorOverviewRuler.deletedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  },
  addedLines: {
    isWholeLine: true,
    backgroundColor: color('diffEditor.insertedLineBackground'),
    ...outline('diffEditor.insertedTextBorder', 'dashed'),
    overviewRulerColor: color('editorOverviewRuler.addedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Right,
  },
  removedWords: {
    backgroundColor: color('diffEditor.removedTextBackground'),
    ...outline('diffEditor.removedTextBorder', 'solid'),
  },
  addedWords: {
    backgroundColor: color('diffEditor.insertedTextBackground'),
    ...outline('diffEditor.insertedTextBorder', 'solid'),
  },
  invisible: {
    color: color('editorWarning.foreground'),
    after: { color: color('editorWarning.foreground'), border: '1px solid', margin: '0 0.5ch 0 0' },
  },
  notes: { fontStyle: 'italic', color: color('descriptionForeground') },
  accepted: { isWholeLine: true, ...leftBorder('editorGutter.addedBackground') },
  /** The hunk that the keys decide. */
  current: { isWholeLine: true, ...leftBorder('focusBorder') },
  margins: { before: { color: color('editorLineNumber.foreground'), margin: '0 1ch 0 1ch' } },
} satisfies Record<string, vscode.DecorationRenderOptions>;

function leftBorder(id: string): vscode.DecorationRenderOptions {
  return { borderColor: color(id), borderStyle: 'solid', borderWidth: '0 0 0 2px' };
}

/** High-contrast themes have these colours in place of backgrounds. Most others leave them transparent. */
function outline(id: string, outlineStyle: 'dashed' | 'solid'): vscode.DecorationRenderOptions {
  return { outlineColor: color(id), outlineStyle, outlineWidth: '1px' };
}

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
    const [stagedPath, review] = [stagedPathOf(document.uri), this.documents.reviewOf(document)];
    if (!stagedPath || !review || !vscode.workspace.isTrusted) return [];
    return review.conflict === undefined
      ? [...hunkLenses(stagedPath, review), ...foldLenses(stagedPath, review), ...roundLenses(stagedPath, review)]
      : conflictLenses(stagedPath, review, review.conflict);
  }
}

function hunkLenses(stagedPath: StagedPath, review: FileReview): vscode.CodeLens[] {
  const { hunks, ofAgent } = review;
  return hunks.flatMap((hunk, index) => {
    if (hunk.state !== 'pending') return [];
    const target = [{ ...stagedPath, hunks: decidedBy(hunk).map(({ id }) => id) }];
    const place = `${index + 1} of ${hunks.length} · ${hunk.move ? 'move' : lineCounts(hunk)}`;
    if (decidedBy(hunk).length === 0)
      return lensesAt(hunk.start, [{ title: `$(discard)Taken back · ${place}`, command: '' }]);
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
      ...(review.folded ? [] : [{ title: place, command: '' }]),
      ...cautionsAt(review, hunk).map((title) => ({ title, command: '' })),
    ]);
  });
}

/** What a person may miss in a hunk. A file's marks are repeated at each, since the keys jump past its top. */
function cautionsAt(review: FileReview, hunk: PlacedHunk): string[] {
  const larger = largerThan(hunk);
  return [
    larger !== undefined && !review.folded && `Part of a change of ${larger}`,
    review.marks.length > 0 && `$(warning)${literal(visibleCommand(marksInWords(review.marks)))}`,
    reachesFar(review, hunk) && '$(arrow-right)Changes far to the right',
    review.unfolded && review.folded !== undefined && 'Decides the whole file',
  ].filter((title) => typeof title === 'string');
}

function foldLenses(stagedPath: StagedPath, { folded, unfolded, hunks }: FileReview): vscode.CodeLens[] {
  const title = unfolded ? '$(fold)Fold' : '$(unfold)Show Lines';
  const line = (hunks.find(({ state }) => state === 'pending') ?? hunks[0])?.start ?? 0;
  return folded ? lensesAt(line, [{ title, command: 'greenroom.toggleFold', arguments: [stagedPath] }]) : [];
}

function conflictLenses(stagedPath: StagedPath, review: FileReview, conflict: string): vscode.CodeLens[] {
  const choices = [
    { title: 'Keep Mine', command: 'greenroom.keepMine', arguments: [stagedPath] },
    { title: "Keep the Agent's", command: 'greenroom.keepAgents', arguments: [stagedPath] },
    { title: 'Merge by Hand', command: 'greenroom.mergeByHand', arguments: [stagedPath] },
  ];
  const warning = { title: `$(warning)Conflict: ${literal(conflict)}`, command: '' };
  return lensesAt(conflictLine(review), [...(review.ofAgent ? [] : choices), warning]);
}

function lensesAt(line: number, commands: readonly vscode.Command[]): vscode.CodeLens[] {
  return commands.map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
}
