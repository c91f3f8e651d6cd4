/* The workspace path is the URI's path, untouched, so any legal file name works and its extension picks the language. */
import * as vscode from 'vscode';
import * as z from 'zod';
import type { Workspace } from '../../backend';

/** The scheme of a file's versions in the overlay. */
export const overlayScheme = 'greenroom';

/** The scheme of inline reviews. */
export const reviewScheme = 'greenroom-review';

const versionSchema = z.enum(['base', 'staged', 'conflict', 'empty']);

/** Which side of a file a URI shows. `empty` stands in a diff for the side on which the file does not exist. */
export type ShownVersion = z.infer<typeof versionSchema>;

/** A path in one session's overlay. */
export interface StagedPath {
  readonly session: string;
  readonly path: string;
  /** Its review shows only what is new since the last one. */
  readonly sinceReview?: boolean;
}

/** The URI of one version of a file. */
export function overlayUri({ session, path }: StagedPath, version: ShownVersion): vscode.Uri {
  const query = new URLSearchParams({ session, version }).toString();
  return vscode.Uri.from({ scheme: overlayScheme, path: `/${path}`, query });
}

/** The URI of a file's inline review. */
export function reviewUri({ session, path, sinceReview }: StagedPath): vscode.Uri {
  const query = new URLSearchParams({ session, ...(sinceReview && { since: 'review' }) }).toString();
  return vscode.Uri.from({ scheme: reviewScheme, path: `/${path}`, query });
}

/** What a URI of either scheme points at; undefined for any other. */
export function stagedPathOf(uri: vscode.Uri | undefined): StagedPath | undefined {
  if (uri?.scheme !== overlayScheme && uri?.scheme !== reviewScheme) return undefined;
  const query = new URLSearchParams(uri.query);
  const session = query.get('session');
  if (session === null) return undefined;
  return { session, path: uri.path.slice(1), ...(query.has('since') && { sinceReview: true }) };
}

/** The version that an overlay URI shows. */
export function versionOf(uri: vscode.Uri): ShownVersion | undefined {
  return versionSchema.safeParse(new URLSearchParams(uri.query).get('version')).data;
}

/** The workspace path of one of the user's own files; undefined for any other document. */
export async function workspacePathOf(workspace: Workspace, uri: vscode.Uri | undefined): Promise<string | undefined> {
  return uri?.scheme === 'file' ? workspace.pathOf(uri.fsPath) : undefined;
}
