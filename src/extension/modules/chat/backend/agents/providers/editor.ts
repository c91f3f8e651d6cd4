import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../../../../shared/errors';
import { CutReply, EditorError } from './failures';
import {
  finishEvent,
  type PromptMessage,
  type Provider,
  type ProviderPrompt,
  type ReplyEvent,
  type Send,
  type SendControl,
} from './provider';

/** A piece of a message to or from one of the editor's own models. */
export type EditorModelPart =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'image'; readonly mediaType: string; readonly bytes: Uint8Array }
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

/** One of the editor's own models, named `vendor/id`. */
export function editorProvider(model: string, editor: EditorModels): Provider {
  const send: Send = (prompt, sending) => respond(editor, requestOf(model, prompt), sending);
  return { label: 'The editor', load: () => Promise.resolve(send) };
}

async function* respond(
  editor: EditorModels,
  request: EditorModelRequest,
  { signal, onActivity }: SendControl,
): AsyncGenerator<ReplyEvent> {
  if (signal.aborted) return;
  const id = randomUUID();
  // Every attempt ends by aborting. Cancelling fails only when the editor has gone, and its request with it.
  signal.addEventListener('abort', () => void editor.cancel(id).catch(() => undefined));
  try {
    await editor.start(id, request);
    yield { type: 'text-start', id };
    for (let part = await editor.next(id); part; part = await editor.next(id)) {
      onActivity();
      if (part.type === 'text') yield { type: 'text-delta', id, delta: part.text };
      if (part.type === 'tool-call') {
        yield { type: 'tool-call', toolCallId: part.id, toolName: part.name, input: JSON.stringify(part.input) };
      }
    }
    // The editor counts no tokens.
    yield finishEvent('stop');
  } catch (error) {
    yield* endingOf(messageOf(error), id);
  }
}

/** The status that Copilot's service had answered with, which reaches an extension only as words. */
const copilotStatuses: readonly (readonly [RegExp, number])[] = [
  [/ChatQuotaExceeded/, 402],
  [/ChatRateLimited|too many requests/i, 429],
];
const brokenOff = /closed prematurely|premature close|stream terminated|contained no choices/i;

/** Copilot throws even for replies that a server would simply end, so those become the events of such an ending. */
function endingOf(message: string, id: string): ReplyEvent[] {
  if (/response too long/i.test(message)) return [finishEvent('length')];
  if (/response got filtered/i.test(message)) return [finishEvent('content-filter')];
  if (/invalid JSON for tool call/i.test(message)) {
    // Copilot keeps the call to itself. One that fails in the same way stands in for it, so that the model is told.
    const input = '(the editor withheld the call)';
    return [{ type: 'tool-call', toolCallId: id, toolName: 'unreadable_call', input }, finishEvent('stop')];
  }
  if (brokenOff.test(message)) throw new CutReply();
  throw new EditorError(message, copilotStatuses.find(([wording]) => wording.test(message))?.[1]);
}

function requestOf(model: string, { messages, tools }: ProviderPrompt): EditorModelRequest {
  return {
    model,
    messages: messages.map((message) => ({
      role: message.role === 'assistant' ? 'assistant' : 'user',
      parts: partsOf(message),
    })),
    tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  };
}

function partsOf(message: PromptMessage): EditorModelPart[] {
  if (message.role === 'system') return [{ type: 'text', text: message.content }];
  return message.content.flatMap((part): EditorModelPart[] => {
    switch (part.type) {
      case 'text':
        return [{ type: 'text', text: part.text }];
      case 'file':
        return [{ type: 'image', mediaType: part.mediaType, bytes: part.data }];
      case 'reasoning':
        return [];
      case 'tool-call':
        return [{ type: 'tool-call', id: part.toolCallId, name: part.toolName, input: part.input as object }];
      case 'tool-result':
        return [{ type: 'tool-result', id: part.toolCallId, text: part.output.value }];
    }
  });
}
