/* From the user's choice to a `Model`; and, for Choose Model, testing that choice. */
import { GreenroomError } from '../../../../../../shared/errors';
import type { ModelAccess, ModelChoice } from '../../events/messages';
import { createDemoModel } from '../demo';
import { anthropicProvider, openAiProvider } from './ai-sdk';
import { compatibleProvider } from './chat-completions';
import type { ModelSettings } from './dialect';
import { editorProvider, type EditorModels } from './editor';
import { UnusableModel } from './failures';
import type { Model, ModelRequest } from './model';
import { isLocalServer, learnFacts } from './model-facts';
import type { Provider } from './provider';
import { defaultTimings, RetryingModel, type RetryTimings } from './retrying-model';

/** What a model is made with, besides its address and key. */
export interface ModelOptions extends ModelSettings {
  /** How long its server may send nothing at all. */
  readonly silenceSeconds?: number;
  readonly editorModels?: EditorModels;
  /** The name of the root that the demo works in. */
  readonly root?: string;
}

/** The model that `access` names. Throws `invalid` for what is plainly wrong, without asking any server. */
export function createModel(
  access: ModelAccess,
  { facts, effort, silenceSeconds, editorModels, root }: ModelOptions = {},
  timings?: Partial<RetryTimings>,
): Model {
  const { provider, model, baseUrl, apiKey } = access;
  if (provider === 'demo') return createDemoModel(root);
  if (model.trim() === '') {
    throw new GreenroomError('invalid', 'No model is named. Pass --model, or in VS Code use Choose Model.');
  }
  const choice: ModelChoice = baseUrl === undefined ? { provider, model } : { provider, model, baseUrl };
  const server = providerOf(provider, access, editorModels);
  const patience = { ...timingsFor(access, silenceSeconds), ...timings };
  return new RetryingModel(choice, server, apiKey?.trim() ?? '', patience, { facts, effort }, () => learnFacts(access));
}

/**
 * A local server is silent while it loads a model and reads a prompt, and Ollama also while it writes a whole call. On
 * a slow machine that takes many minutes, and would take as long again.
 */
const localTimings: RetryTimings = { ...defaultTimings, silenceMs: 1_800_000, silentAttempts: 1 };

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** How patient requests to this server are, given the user's limit on silence if there is one. */
export function timingsFor(access: ModelAccess, silenceSeconds?: number): RetryTimings {
  const timings = isLocalServer(access) ? localTimings : defaultTimings;
  return silenceSeconds ? { ...timings, silenceMs: Math.min(silenceSeconds * 1000, LONGEST_TIMER_MS) } : timings;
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
    case 'agent':
      throw new GreenroomError('invalid', `${access.model} is an agent, and no model. Choose it as the agent.`);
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

/** Asks the model once, and hangs up at its first word. Rejects with the reason that a run would have been told. */
export async function testModel(access: ModelAccess): Promise<void> {
  const answered = new AbortController();
  const facts = await learnFacts(access);
  try {
    await createModel(access, { facts }, { attempts: 1, silenceMs: testSilenceMs }).ask(testRequest, {
      signal: answered.signal,
      onDelta: () => answered.abort(),
      onRetry: () => Promise.resolve(),
    });
  } catch (error) {
    if (answered.signal.aborted) return;
    if (!(error instanceof UnusableModel)) throw error;
    const { failure } = error;
    throw new UnusableModel({ ...failure, advice: failure.adviceWhileChoosing ?? failure.advice });
  }
}
