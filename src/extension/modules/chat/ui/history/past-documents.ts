import * as vscode from 'vscode';
import * as z from 'zod';
import type { RequestView } from '../../backend';
import type { EditorWindow } from '../window';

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

type Message = RequestView['messages'][number];

/** One step's request as plain text, with nothing left out that the model reads. */
function requestText({ model, system, tools, messages }: RequestView): string {
  const sections = [
    section('Model', [model.provider, model.model, model.baseUrl].filter(Boolean).join(' ')),
    section('System', system),
    ...messages.flatMap(sectionsOf),
    ...tools.map((tool) => section(`Tool: ${tool.name}`, `${tool.description}\n${JSON.stringify(tool.inputSchema)}`)),
  ];
  return sections.join('\n');
}

function sectionsOf(message: Message): string[] {
  switch (message.role) {
    case 'user':
      return [section('User', message.text)];
    case 'tool':
      return [section(`${message.failed ? 'Failure' : 'Result'} of ${message.name}`, message.output)];
    case 'assistant':
      return message.parts.map((part) =>
        part.type === 'tool-call'
          ? section(`Assistant calls ${part.name}`, JSON.stringify(part.input, undefined, 2))
          : section(part.type === 'text' ? 'Assistant' : "Assistant's reasoning", part.text),
      );
  }
}

function section(heading: string, text: string): string {
  return `──── ${heading} ────\n${text}\n`;
}
