/** A piece of a message to or from one of the editor's own models. */
export type EditorModelPart =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'tool-call'; readonly id: string; readonly name: string; readonly input: object }
  | { readonly type: 'tool-result'; readonly id: string; readonly text: string };

/** A request in the terms of `vscode.lm`, which has no system role and takes tool results as user messages. */
export interface EditorModelRequest {
  /** `vendor/id`. */
  readonly model: string;
  readonly messages: readonly { readonly role: 'user' | 'assistant'; readonly parts: readonly EditorModelPart[] }[];
  readonly tools: readonly { readonly name: string; readonly description: string; readonly inputSchema: object }[];
}

/** The editor's own models. A response is pulled piece by piece, so that it can cross between threads. */
export interface EditorModels {
  /** Sends `request`, under an id of the caller's choosing. */
  start(id: string, request: EditorModelRequest): Promise<void>;
  /** The next piece of the response, or undefined at its end. */
  next(id: string): Promise<EditorModelPart | undefined>;
  /** Ends the request, at any point after `start` was called. An unknown id is ignored. */
  cancel(id: string): Promise<void>;
}
