import * as vscode from 'vscode';

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id);

/** How each part of a review is drawn, in the theme's own diff colours. */
export const reviewStyles = {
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
