import * as vscode from 'vscode';
import { GreenroomError, type ModelChoice } from '../../backend';
import { notify } from '../notifications';
import { literal } from '../wording';
import { askServer, type ServerAnswers } from './ask-server';
import { testConnection } from './connection-test';
import { dialog } from './dialog';
import { editorModelName } from './language-models';
import type { UserSettings } from './model-settings';
import { pickServerModel } from './pick-server-model';

const providers = [
  { provider: 'anthropic', label: 'Anthropic', description: 'with your API key' },
  { provider: 'openai', label: 'OpenAI', description: 'with your API key' },
  { provider: 'openai-compatible', label: 'OpenAI-compatible server', description: 'Ollama, LM Studio, OpenRouter…' },
  { provider: 'editor', label: "The editor's models", description: 'GitHub Copilot and other extensions' },
] as const;

/** Asks for a provider, a key and a model, tests them and keeps them. If the user backs out, nothing changes. */
export async function chooseModel(settings: UserSettings): Promise<ModelChoice | undefined> {
  const picked = await vscode.window.showQuickPick(providers, { ...dialog, placeHolder: 'Who serves the model?' });
  if (!picked) return undefined;
  if (picked.provider !== 'editor') return chooseHttpModel(settings, picked.provider);
  const choice = await pickEditorModel();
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
  return picked && { provider: 'editor', model: editorModelName(picked.model) };
}

/** Going back starts the questions again, from the answers given so far. */
async function chooseHttpModel(
  settings: UserSettings,
  provider: ServerAnswers['provider'],
): Promise<ModelChoice | undefined> {
  const current = settings.choice?.provider === provider ? settings.choice : undefined;
  let answers: ServerAnswers | undefined = { ...current, provider };
  while ((answers = await askServer(settings, answers))) {
    const { baseUrl, newKey } = answers;
    const server = { provider, baseUrl, apiKey: newKey ?? (await settings.keyFor(answers)) };
    const picked = await pickServerModel(server, answers.model);
    if (picked === undefined) break;
    if (picked === 'back') continue;

    const choice = { provider, baseUrl, model: picked.model };
    const verdict = await testConnection({ ...server, ...choice });
    if (verdict === undefined) break;
    if (verdict !== 'back') {
      if (newKey !== undefined) await settings.storeKey(choice, newKey);
      await settings.choose(choice);
      // Any sooner, and a message sent on this news would find no model.
      if (verdict === 'works') notify('info', `The connection works: ${choice.model} answered.`);
      return choice;
    }
    answers = { ...choice, newKey };
  }
  return undefined;
}
