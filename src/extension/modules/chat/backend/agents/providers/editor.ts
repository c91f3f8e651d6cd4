import { randomUUID } from 'node:crypto';
import { messageOf } from '../../model/errors';
import type { EditorModelPart, EditorModelRequest, EditorModels } from './editor-models';
import { EditorError } from './failure';
import type { ProviderPrompt, PromptMessage } from './prompt';
import { finishEvent, type Provider, type ReplyEvent, type Send, type SendControl } from './provider';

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
    throw new EditorError(messageOf(error));
  }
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
      case 'reasoning':
        return [];
      case 'tool-call':
        return [{ type: 'tool-call', id: part.toolCallId, name: part.toolName, input: part.input as object }];
      case 'tool-result':
        return [{ type: 'tool-result', id: part.toolCallId, text: part.output.value }];
    }
  });
}
