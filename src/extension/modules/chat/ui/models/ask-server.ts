import * as vscode from 'vscode';
import { apiKeyFromEnvironment, type ServerAccess } from '../../backend';
import { literal } from '../wording';
import { dialog } from './dialog';
import type { UserSettings } from './model-settings';

/** What the user has said so far. The key and the model belong to this address, and go with no other. */
export interface ServerAnswers extends Omit<ServerAccess, 'apiKey'> {
  /** A key that was entered and is not stored yet. */
  readonly newKey?: string;
  readonly model?: string;
}

/** Asks for a server's address, unless it is the provider's own, and for its key. Undefined if the user backs out. */
export async function askServer(settings: UserSettings, earlier: ServerAnswers): Promise<ServerAnswers | undefined> {
  const { provider } = earlier;
  let answers = earlier;
  if (provider === 'openai-compatible' || earlier.baseUrl !== undefined) {
    const baseUrl = await askBaseUrl(earlier);
    if (baseUrl === undefined) return undefined;
    if (baseUrl !== earlier.baseUrl) answers = { provider, baseUrl: baseUrl || undefined };
  }
  const key = await askKey(settings, answers);
  if (key === undefined) return undefined;
  return key === '' ? answers : { ...answers, newKey: key };
}

function askBaseUrl({ provider, baseUrl = 'http://localhost:11434/v1' }: ServerAnswers): Promise<string | undefined> {
  const isOptional = provider !== 'openai-compatible';
  const isValid = (text: string): boolean =>
    text === '' ? isOptional : /^https?:\/\//i.test(text) && URL.canParse(text);
  return ask({
    prompt: isOptional ? "The server's base URL. Leave it empty for the provider's own." : "The server's base URL",
    value: baseUrl,
    validateInput: (text) => (isValid(text.trim()) ? undefined : 'Enter an http:// or https:// address.'),
  });
}

async function askKey(settings: UserSettings, answers: ServerAnswers): Promise<string | undefined> {
  const ifEmpty = await withoutNewKey(settings, answers);
  return ask({
    prompt: `The API key, kept in secret storage and sent only to ${literal(answers.baseUrl ?? 'this provider')}.`,
    placeHolder: ifEmpty ? `API key (leave empty ${ifEmpty})` : 'API key',
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : 'Enter an API key.'),
  });
}

async function withoutNewKey(settings: UserSettings, answers: ServerAnswers): Promise<string | undefined> {
  if (answers.newKey !== undefined) return 'to keep the one you entered';
  if (await settings.storedKey(answers)) return 'to keep the stored one';
  if (apiKeyFromEnvironment(answers.provider, process.env)) return "to use the environment's";
  return answers.baseUrl ? 'if the server needs none' : undefined;
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...dialog, ...options }))?.trim();
}
