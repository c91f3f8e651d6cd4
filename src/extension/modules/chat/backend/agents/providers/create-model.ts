import { GreenroomError } from '../../model/errors';
import type { ModelAccess, ModelChoice } from '../../model/model-choice';
import { createDemoModel } from '../demo/scripted-model';
import { anthropicProvider } from './anthropic';
import { editorProvider } from './editor';
import type { EditorModels } from './editor-models';
import type { Model } from './model';
import { openAiProvider } from './openai';
import { compatibleProvider } from './openai-compatible';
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
