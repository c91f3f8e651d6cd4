import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Message } from '@ai-sdk/provider';
import type { LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { messageOf } from '../../model/errors';
import type { EditorModelPart, EditorModelRequest, EditorModels } from './editor-models';
import { EditorError } from './failure';
import type { Provider } from './provider';

/** The editor counts no tokens. */
const usage = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

/** One of the editor's own models, named `vendor/id`. */
export function editorProvider(modelId: string, editor: EditorModels): Provider {
  return {
    label: 'The editor',
    connect(onActivity) {
      const model: LanguageModelV3 = {
        specificationVersion: 'v3',
        provider: 'editor',
        modelId,
        supportedUrls: {},
        doGenerate: () => Promise.reject(new Error("The editor's models only stream.")),
        doStream(options) {
          const parts = respond(editor, requestOf(modelId, options), options.abortSignal, onActivity);
          return Promise.resolve({
            stream: Readable.toWeb(Readable.from(parts)) as ReadableStream<LanguageModelV3StreamPart>,
          });
        },
      };
      return Promise.resolve({ model });
    },
  };
}

async function* respond(
  editor: EditorModels,
  request: EditorModelRequest,
  signal: AbortSignal | undefined,
  onActivity: () => void,
): AsyncGenerator<LanguageModelV3StreamPart> {
  if (signal?.aborted) return;
  const id = randomUUID();
  // Every attempt ends by aborting. Cancelling fails only when the editor has gone, and its request with it.
  signal?.addEventListener('abort', () => void editor.cancel(id).catch(() => undefined));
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
    yield { type: 'text-end', id };
    yield { type: 'finish', finishReason: { unified: 'stop', raw: undefined }, usage };
  } catch (error) {
    yield { type: 'error', error: new EditorError(messageOf(error)) };
  }
}

function requestOf(model: string, { prompt, tools = [] }: LanguageModelV3CallOptions): EditorModelRequest {
  return {
    model,
    messages: prompt.map((message) => ({
      role: message.role === 'assistant' ? 'assistant' : 'user',
      parts: partsOf(message),
    })),
    tools: tools
      .filter((tool) => tool.type === 'function')
      .map(({ name, description = '', inputSchema }) => ({ name, description, inputSchema })),
  };
}

function partsOf(message: LanguageModelV3Message): EditorModelPart[] {
  if (message.role === 'system') return [{ type: 'text', text: message.content }];
  return message.content.flatMap((part): EditorModelPart[] => {
    switch (part.type) {
      case 'text':
        return [{ type: 'text', text: part.text }];
      case 'tool-call':
        return [{ type: 'tool-call', id: part.toolCallId, name: part.toolName, input: part.input as object }];
      case 'tool-result': {
        const { output } = part;
        const text = output.type === 'text' || output.type === 'error-text' ? output.value : '';
        return [{ type: 'tool-result', id: part.toolCallId, text }];
      }
      default:
        return [];
    }
  });
}
