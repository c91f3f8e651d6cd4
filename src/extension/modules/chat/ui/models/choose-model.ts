import * as vscode from 'vscode';
import { apiKeyFromEnvironment, GreenroomError, type ModelChoice } from '../../backend';
import { literal } from '../wording';
import { nameOf } from './language-models';
import type { Endpoint, ModelSettings } from './model-settings';

const dialog = { title: 'Choose Model', ignoreFocusOut: true };

const providers = [
  { provider: 'anthropic', label: 'Anthropic', description: 'with your API key' },
  { provider: 'openai', label: 'OpenAI', description: 'with your API key' },
  { provider: 'openai-compatible', label: 'OpenAI-compatible server', description: 'Ollama, LM Studio, OpenRouter…' },
  { provider: 'editor', label: "The editor's models", description: 'GitHub Copilot and other extensions' },
] as const;

/** Asks for a provider, a model and a key, and keeps them. If the user backs out, nothing changes. */
export async function chooseModel(settings: ModelSettings): Promise<ModelChoice | undefined> {
  const picked = await vscode.window.showQuickPick(providers, { ...dialog, placeHolder: 'Who serves the model?' });
  if (!picked) return undefined;
  const choice = picked.provider === 'editor' ? await pickEditorModel() : await askHttpModel(settings, picked.provider);
  if (choice) await settings.choose(choice);
  return choice;
}

async function pickEditorModel(): Promise<ModelChoice | undefined> {
  const models = await vscode.lm.selectChatModels();
  if (models.length === 0) {
    const advice = 'Sign in to GitHub Copilot, install an extension that provides one, or choose another provider.';
    throw new GreenroomError('not-found', `The editor offers no models. ${advice}`);
  }
  const items = models.map((model) => ({ label: literal(model.name), description: model.vendor, model }));
  const picked = await vscode.window.showQuickPick(items, { ...dialog, placeHolder: 'Which model?' });
  return picked && { provider: 'editor', model: nameOf(picked.model) };
}

async function askHttpModel(settings: ModelSettings, provider: Endpoint['provider']): Promise<ModelChoice | undefined> {
  const current = settings.choice?.provider === provider ? settings.choice : undefined;
  let baseUrl = current?.baseUrl;
  if (provider === 'openai-compatible') {
    baseUrl = await askBaseUrl(baseUrl);
    if (baseUrl === undefined) return undefined;
  }
  const model = await askModelId(current?.model);
  if (model === undefined) return undefined;
  const choice = { provider, model, baseUrl };
  const key = await askKey(settings, choice);
  if (key === undefined) return undefined;
  if (key) await settings.storeKey(choice, key);
  return choice;
}

function askBaseUrl(value = 'http://localhost:11434/v1'): Promise<string | undefined> {
  return ask({
    prompt: "The server's base URL",
    value,
    validateInput: (text) =>
      /^\s*https?:\/\//i.test(text) && URL.canParse(text) ? undefined : 'Enter an http:// or https:// address.',
  });
}

function askModelId(value: string | undefined): Promise<string | undefined> {
  return ask({
    prompt: "The model's id, as its provider names it. It must be able to call tools.",
    placeHolder: 'Model id',
    value,
    validateInput: (text) => (text.trim() ? undefined : "Enter the model's id."),
  });
}

async function askKey(settings: ModelSettings, endpoint: Endpoint): Promise<string | undefined> {
  const ifEmpty = await withoutNewKey(settings, endpoint);
  return ask({
    prompt: `The API key, kept in secret storage and sent only to ${literal(endpoint.baseUrl ?? 'this provider')}.`,
    placeHolder: ifEmpty ? `API key (leave empty ${ifEmpty})` : 'API key',
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : 'Enter an API key.'),
  });
}

async function withoutNewKey(settings: ModelSettings, endpoint: Endpoint): Promise<string | undefined> {
  if (await settings.storedKey(endpoint)) return 'to keep the stored one';
  if (apiKeyFromEnvironment(endpoint.provider, process.env)) return "to use the environment's";
  return endpoint.baseUrl ? 'if the server needs none' : undefined;
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...dialog, ...options }))?.trim();
}
