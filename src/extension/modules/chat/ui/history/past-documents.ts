import * as vscode from 'vscode';
import * as z from 'zod';
import type { EditorWindow } from '../window/editor-window';
import { requestText } from './request-text';

const scheme = 'greenroom-history';
const side = z.enum(['before', 'after']);

const sourceSchema = z.discriminatedUnion('kind', [
  // A session's present moves on, and the editor keeps a document by its URI, so `at` makes each comparison a new one.
  z.object({ kind: z.literal('compared'), from: z.string(), to: z.string(), side, at: z.string() }),
  z.object({ kind: z.literal('artifact'), artifact: z.string(), side }),
  z.object({ kind: z.literal('request'), place: z.string() }),
]);

/** Where in the history a document's text comes from. */
export type PastSource = z.infer<typeof sourceSchema>;

/** The URI of a read-only document. `path` is its path, untouched, so any legal file name works. */
export function pastUri(path: string, source: PastSource): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`, query: new URLSearchParams(source).toString() });
}

/** Serves the documents that `pastUri` names. */
export function servePastDocuments(window: EditorWindow): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(scheme, {
    async provideTextDocumentContent(uri) {
      const source = sourceSchema.parse(Object.fromEntries(new URLSearchParams(uri.query)));
      const { history } = await window.workspace();
      switch (source.kind) {
        case 'compared':
          return (await history.compareFile(source.from, source.to, uri.path.slice(1)))[source.side] ?? '';
        case 'artifact':
          return (await history.artifactTexts(source.artifact))[source.side] ?? '';
        case 'request':
          return requestText(await history.request(source.place));
      }
    },
  });
}
