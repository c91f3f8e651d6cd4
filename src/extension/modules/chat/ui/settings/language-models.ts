import * as vscode from 'vscode';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import type { EditorModelPart, EditorModelRequest, EditorModels } from '../../backend';

interface OpenRequest {
  readonly cancellation: vscode.CancellationTokenSource;
  readonly parts: AsyncIterator<EditorModelPart, undefined>;
}

/** How settings and the log name one of the editor's models. */
export function editorModelName(model: vscode.LanguageModelChat): string {
  return `${model.vendor}/${model.id}`;
}

/** The model that is named `vendor/id`, if the editor offers it now. */
export async function findEditorModel(name: string): Promise<vscode.LanguageModelChat | undefined> {
  const [vendor] = name.split('/');
  return (await vscode.lm.selectChatModels({ vendor })).find((offered) => editorModelName(offered) === name);
}

/** Offers the models of `vscode.lm` to the backend. */
export class LanguageModels implements EditorModels {
  private readonly requests = new Map<string, OpenRequest>();

  start(id: string, request: EditorModelRequest): Promise<void> {
    const cancellation = new vscode.CancellationTokenSource();
    this.requests.set(id, { cancellation, parts: respond(request, cancellation.token) });
    return Promise.resolve();
  }

  async next(id: string): Promise<EditorModelPart | undefined> {
    let part: EditorModelPart | undefined;
    try {
      part = (await this.requests.get(id)?.parts.next())?.value;
      return part;
    } catch (error) {
      // Copilot tells a rate limit and a spent quota only by the error's name, which would not cross to the backend.
      const name = error instanceof Error && error.name.startsWith('Chat') ? `${error.name}: ` : '';
      throw new GreenroomError('model', name + messageOf(error));
    } finally {
      if (!part) this.take(id)?.dispose();
    }
  }

  cancel(id: string): Promise<void> {
    const cancellation = this.take(id);
    cancellation?.cancel();
    cancellation?.dispose();
    return Promise.resolve();
  }

  private take(id: string): vscode.CancellationTokenSource | undefined {
    const request = this.requests.get(id);
    this.requests.delete(id);
    return request?.cancellation;
  }
}

async function* respond(
  request: EditorModelRequest,
  token: vscode.CancellationToken,
): AsyncGenerator<EditorModelPart, undefined> {
  const model = await findEditorModel(request.model);
  if (!model) throw new Error(`The editor doesn't offer ${request.model}. Sign in to its provider, or choose another.`);

  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const messages = request.messages.map(
    ({ role, parts }) => new vscode.LanguageModelChatMessage(role === 'user' ? User : Assistant, parts.map(inputOf)),
  );
  const justification = 'Greenroom asks the model for changes, which wait for your review.';
  const response = await model.sendRequest(messages, { tools: [...request.tools], justification }, token);
  for await (const part of response.stream) {
    if (part instanceof vscode.LanguageModelTextPart) {
      yield { type: 'text', text: part.value };
    } else if (part instanceof vscode.LanguageModelToolCallPart) {
      yield { type: 'tool-call', id: part.callId, name: part.name, input: part.input };
    }
  }
}

/** Stable since VS Code 1.106, which is later than the oldest that Greenroom runs in. */
interface DataParts {
  readonly LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => vscode.LanguageModelInputPart;
}

function imageInput(bytes: Uint8Array, mediaType: string): vscode.LanguageModelInputPart {
  const { LanguageModelDataPart } = vscode as DataParts;
  if (!LanguageModelDataPart) throw new Error('This version of VS Code takes no images. Update it to send them.');
  return new LanguageModelDataPart(bytes, mediaType);
}

function inputOf(part: EditorModelPart): vscode.LanguageModelInputPart {
  switch (part.type) {
    case 'text':
      return new vscode.LanguageModelTextPart(part.text);
    case 'image':
      return imageInput(part.bytes, part.mediaType);
    case 'tool-call':
      return new vscode.LanguageModelToolCallPart(part.id, part.name, part.input);
    case 'tool-result':
      return new vscode.LanguageModelToolResultPart(part.id, [new vscode.LanguageModelTextPart(part.text)]);
  }
}
