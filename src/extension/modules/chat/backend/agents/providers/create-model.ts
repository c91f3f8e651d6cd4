/* From the user's choice to a `Model`; and, for Choose Model, testing that choice and listing a server's models. */
import * as z from 'zod';
import { GreenroomError, parseJson } from '../../../../../../shared/errors';
import type { ModelAccess, ModelChoice, ServerAccess } from '../../events/messages';
import { createDemoModel } from '../demo';
import { anthropicProvider, anthropicUrl, openAiProvider, openAiUrl } from './ai-sdk';
import { compatibleProvider } from './chat-completions';
import { editorProvider, type EditorModels } from './editor';
import { bearer, checkedFetch, endpointOf } from './endpoint';
import { diagnose, SilentServer } from './failures';
import type { Model, ModelRequest } from './model';
import type { Provider } from './provider';
import { defaultTimings, RetryingModel, type RetryTimings } from './retrying-model';

/** What some models need of the place where they run. */
export interface ModelHost {
  readonly editorModels?: EditorModels;
  /** The name of the root that the demo works in. */
  readonly root?: string;
}

/** The model that `access` names. Throws `invalid` for what is plainly wrong, without asking any server. */
export function createModel(
  access: ModelAccess,
  { editorModels, root }: ModelHost = {},
  timings?: Partial<RetryTimings>,
): Model {
  const { provider, model, baseUrl, apiKey } = access;
  if (provider === 'demo') return createDemoModel(root);
  if (model.trim() === '') {
    throw new GreenroomError('invalid', 'No model is named. Pass --model, or in VS Code use Choose Model.');
  }
  const choice: ModelChoice = baseUrl === undefined ? { provider, model } : { provider, model, baseUrl };
  const server = providerOf(provider, access, editorModels);
  return new RetryingModel(choice, server, apiKey?.trim() ?? '', { ...defaultTimings, ...timings });
}

function providerOf(
  name: Exclude<ModelChoice['provider'], 'demo'>,
  access: ModelAccess,
  editorModels: EditorModels | undefined,
): Provider {
  switch (name) {
    case 'openai':
      return openAiProvider(access);
    case 'anthropic':
      return anthropicProvider(access);
    case 'openai-compatible':
      return compatibleProvider(access);
    case 'editor':
      if (editorModels) return editorProvider(access.model, editorModels);
      throw new GreenroomError(
        'invalid',
        `${access.model} is one of the editor's own models. Continue in VS Code, or choose another provider.`,
      );
  }
}

/** It declares a tool, so that a server refuses now a model that cannot call any. */
const testRequest: ModelRequest = {
  system: 'This is a connection test.',
  messages: [{ role: 'user', text: 'Reply with OK.' }],
  tools: [{ name: 'ping', description: 'Does nothing.', inputSchema: { type: 'object', properties: {} } }],
};

/** A local server may first have to load the model. */
const testSilenceMs = 120_000;

/** Asks the model once, and hangs up at its first word. Rejects with what a run would have been told. */
export async function testModel(access: ModelAccess): Promise<void> {
  const answered = new AbortController();
  try {
    await createModel(access, undefined, { attempts: 1, silenceMs: testSilenceMs }).ask(testRequest, {
      signal: answered.signal,
      onDelta: () => answered.abort(),
      onRetry: () => Promise.resolve(),
    });
  } catch (error) {
    if (!answered.signal.aborted) throw error;
  }
}

const defaultUrls = { openai: openAiUrl, anthropic: anthropicUrl, 'openai-compatible': undefined };

const entriesSchema = z.array(z.object({ id: z.string().trim() }));
const listSchema = z.union([z.object({ data: entriesSchema }).transform(({ data }) => data), entriesSchema]);

/** What can be shown in a row and kept in a setting. */
const usableId = /^\P{C}{1,200}$/u;

/** The ids of a server's models, sorted. Rejects with `model` if it gives no list in time, and says why. */
export async function listModels(access: ServerAccess, timeoutMs = 20_000): Promise<string[]> {
  const { baseUrl, apiKey } = endpointOf({ ...access, model: '' }, defaultUrls[access.provider]);
  const { path, headers } = listRequest(access.provider, apiKey);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await checkedFetch(baseUrl + path, { headers, signal });
    const ids = new Set(idsIn(await response.text()).filter((id) => usableId.test(id)));
    return [...ids].sort(new Intl.Collator('en', { numeric: true }).compare);
  } catch (error) {
    const asked = { label: baseUrl, model: '', apiKey, hasAnswered: false };
    throw new GreenroomError('model', `${diagnose(signal.aborted ? new SilentServer() : error, asked).reason}.`);
  }
}

function listRequest(
  provider: ServerAccess['provider'],
  apiKey: string,
): { path: string; headers: Record<string, string> } {
  if (provider === 'anthropic') {
    // Its list comes in pages, of 20 unless more are asked for.
    return { path: '/models?limit=1000', headers: { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' } };
  }
  return { path: '/models', headers: bearer(apiKey) };
}

function idsIn(body: string): string[] {
  const list = listSchema.safeParse(parseJson(body)).data;
  // A parser's own message would quote a piece of the body, which may be a piece of the key.
  if (!list) throw new Error('not a list of models');
  return list.map(({ id }) => id);
}
