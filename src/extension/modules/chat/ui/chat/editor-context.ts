/* What the editor has that can go with a message: a file, a selection in one or in a review, and the problems. */
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { Attachment, Problem, ReviewLine, Workspace } from '../../backend';
import type { ReviewDocuments } from '../review/review-documents';
import { openDocumentOf } from '../review/tabs';
import { reviewScheme, stagedPathOf, versionOf, workspacePathOf } from '../review/uris';

const diffSigns: Record<ReviewLine['kind'], string> = { context: ' ', removed: '-', added: '+', note: '\\ ' };

/** The attachment for a file or for its selected lines. Undefined if it is not one of the user's files in the workspace. */
export async function attachmentOf(
  workspace: Workspace,
  uri: vscode.Uri,
  selection?: vscode.Range,
): Promise<Attachment | undefined> {
  const path = await workspacePathOf(workspace, uri);
  if (path === undefined) return undefined;
  return !selection || selection.isEmpty ? { path } : { path, lines: linesOf(selection) };
}

/**
 * The same for a review or a staged file; undefined for any other document. Selected lines are quoted as they are on the
 * screen, since the agent may change them before the message is sent, and a removed line is in no file.
 */
export function stagedAttachmentOf(
  reviews: ReviewDocuments,
  uri: vscode.Uri,
  selection?: vscode.Range,
): Attachment | undefined {
  const [path, document] = [stagedPathOf(uri)?.path, openDocumentOf(uri)];
  if (path === undefined) return undefined;
  if (!selection || selection.isEmpty || !document) return { path };
  const lines = linesOf(selection);
  if (versionOf(uri) === 'base') return { path, lines };
  if (uri.scheme !== reviewScheme) {
    const text = document.getText(new vscode.Range(lines.from - 1, 0, lines.to, 0)).replace(/\r?\n$/, '');
    return { kind: 'staged', path, lines, text };
  }
  const selected = reviews.reviewOf(document)?.lines.slice(lines.from - 1, lines.to) ?? [];
  if (selected.length === 0) return { path };
  const staged = selected.flatMap(({ newNumber }) => newNumber ?? []);
  const numbers = staged.length > 0 ? staged : selected.flatMap(({ oldNumber }) => oldNumber ?? []);
  const [from, to] = [numbers[0], numbers.at(-1)];
  const text = selected.map((line) => diffSigns[line.kind] + line.text).join('\n');
  return { kind: 'review', path, text, ...(from !== undefined && to !== undefined && { lines: { from, to } }) };
}

/** Refuses a quotation that is too long for a draft to keep. */
export function checkQuotation({ text = '' }: Attachment): void {
  if (text.length <= limits.outputCharacters) return;
  const message = `That is over ${limits.outputCharacters} characters. Select fewer lines, or attach the file.`;
  throw new GreenroomError('invalid', message);
}

/** Selecting whole lines leaves the cursor at the start of the next one, which is not meant. */
function linesOf({ start, end }: vscode.Range): { from: number; to: number } {
  return { from: start.line + 1, to: end.character === 0 ? end.line : end.line + 1 };
}

/** The errors and warnings that the Problems panel shows for the workspace's files. */
export async function editorProblems(workspace: Workspace): Promise<Problem[]> {
  const inFiles = vscode.languages.getDiagnostics().map(async ([uri, diagnostics]) => {
    const serious = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
    const path = serious.length > 0 ? await workspacePathOf(workspace, uri) : undefined;
    return path === undefined ? [] : serious.map((diagnostic) => problemOf(path, diagnostic));
  });
  return (await Promise.all(inFiles)).flat();
}

function problemOf(path: string, { range, severity, message, source, code }: vscode.Diagnostic): Problem {
  return {
    path,
    line: range.start.line + 1,
    column: range.start.character + 1,
    severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
    message,
    source: [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' '),
  };
}
