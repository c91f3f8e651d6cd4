/* The steps of Choose Model: who serves it, the address and the key, the model, a test, and the context window. */
import * as vscode from 'vscode';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { shortNumber } from '../../../../../shared/wording';
import {
  apiKeyFromEnvironment,
  knownServers,
  withModelsInWorker,
  type KnownServer,
  type ModelAccess,
  type ModelChoice,
  type ModelFacts,
  type ServerAccess,
} from '../../backend';
import { notify, withCancellableProgress } from '../notifications';
import { heading } from '../picker';
import { literal } from '../row-text';
import { editorModelName } from './language-models';
import { localBaseUrl, startAdvice } from './local-servers';
import { dialog, pickServerModel } from './server-models';
import type { UserSettings } from './user-settings';

interface ServerItem extends vscode.QuickPickItem {
  /** Absent in a heading. */
  readonly server?: KnownServer | 'editor' | 'other';
}

/** Asks for a server, a key and a model, tests them and keeps them. If the user backs out, nothing changes. */
export async function chooseModel(settings: UserSettings): Promise<ModelChoice | undefined> {
  const picked = await vscode.window.showQuickPick(serverItems(), { ...dialog, placeHolder: 'Who serves the model?' });
  const server = picked?.server;
  if (server === undefined) return undefined;
  if (server !== 'editor') return chooseHttpModel(settings, server === 'other' ? undefined : server);
  const choice = await pickEditorModel();
  if (choice) await settings.choose(choice, settings.contextTokensFor(choice));
  return choice;
}

/** The two rows that are no single server come first, since a small window shows only the start of the list. */
function serverItems(): ServerItem[] {
  const named = (isLocal: boolean): ServerItem[] =>
    knownServers.filter((server) => server.isLocal === isLocal).map((server) => ({ label: server.name, server }));
  return [
    { label: "The editor's models", description: 'GitHub Copilot and other extensions', server: 'editor' },
    { label: 'OpenAI-compatible server', description: 'at any address', server: 'other' },
    heading('with your API key'),
    ...named(false),
    heading('on this computer'),
    ...named(true),
  ];
}

async function pickEditorModel(): Promise<ModelChoice | undefined> {
  const models = await vscode.lm.selectChatModels();
  if (models.length === 0) {
    const advice = 'Sign in to GitHub Copilot, install an extension that provides one, or choose another provider.';
    throw new GreenroomError('not-found', `The editor offers no models. ${advice}`);
  }
  const items = models.map((model) => ({
    label: literal(model.name),
    description: `${model.vendor} · ${shortNumber(model.maxInputTokens)} context`,
    model,
  }));
  const picked = await vscode.window.showQuickPick(items, { ...dialog, placeHolder: 'Which model?' });
  return picked && { provider: 'editor', model: editorModelName(picked.model) };
}

/** What the user has said so far. The key and the model belong to this address, and go with no other. */
interface ServerAnswers extends Omit<ServerAccess, 'apiKey'> {
  /** A key that was entered and is not stored yet. */
  readonly newKey?: string;
  readonly model?: string;
}

/** Going back starts the questions again, from the answers given so far. */
async function chooseHttpModel(settings: UserSettings, known?: KnownServer): Promise<ModelChoice | undefined> {
  const first = await firstAnswers(settings.choice, known);
  // A local server is first looked for without a question, since it mostly has its usual address and no key.
  let answers = known?.isLocal ? first : await askServer(settings, first, known);
  for (; answers; answers = await askServer(settings, answers, known)) {
    const { provider, baseUrl, newKey } = answers;
    const server = { provider, baseUrl, apiKey: newKey ?? (await settings.keyFor(answers)) };
    const picked = await pickServerModel(server, answers.model, known?.isLocal ? startAdvice(known) : undefined);
    if (picked === undefined) break;
    if (picked === 'back') continue;

    const choice = { provider, baseUrl, model: picked.model };
    answers = { ...choice, newKey };
    const test = await testConnection({ ...server, ...choice });
    if (test === undefined) break;
    if (test === 'back') continue;

    const kept = settings.contextTokensFor(choice);
    const isKnown = (test.facts ?? picked.facts)?.contextTokens !== undefined;
    const window = isKnown ? { tokens: kept } : await askWindow(choice, kept);
    if (window === undefined) break;
    if (newKey !== undefined) await settings.storeKey(choice, newKey);
    await settings.choose(choice, window.tokens);
    // This comes after the choice is stored, because the user may send a message as soon as they read it.
    if (test.works) notify('info', `The connection works: ${choice.model} answered.`);
    return choice;
  }
  return undefined;
}

/** Where the questions start: at the picked server, with the current model if that is served there. */
async function firstAnswers(current: ModelChoice | undefined, known: KnownServer | undefined): Promise<ServerAnswers> {
  const provider = known?.provider ?? 'openai-compatible';
  const same = current?.provider === provider ? current : undefined;
  // OpenAI and Anthropic are stored without their own address, and may have been given another in the settings.
  if (!known || provider !== 'openai-compatible') return { ...same, provider };
  const baseUrl = known.isLocal ? await localBaseUrl(known) : known.baseUrl;
  return { provider, baseUrl, model: same?.baseUrl === baseUrl ? same.model : undefined };
}

/** Asks for a server's address, unless it is a hosted service's own, and for its key. Undefined if the user backs out. */
async function askServer(
  settings: UserSettings,
  earlier: ServerAnswers,
  known: KnownServer | undefined,
): Promise<ServerAnswers | undefined> {
  const isAtService = ({ baseUrl }: ServerAnswers): boolean =>
    known?.isLocal === false && (baseUrl ?? known.baseUrl) === known.baseUrl;
  let answers = earlier;
  if (!isAtService(earlier)) {
    const baseUrl = await askBaseUrl(earlier);
    if (baseUrl === undefined) return undefined;
    if (baseUrl !== earlier.baseUrl) answers = { provider: earlier.provider, baseUrl: baseUrl || undefined };
  }
  const ifEmpty = (await keyAtHand(settings, answers)) ?? (isAtService(answers) ? '' : 'if the server needs none');
  const key = await ask({
    prompt: `The API key, kept in secret storage and sent only to ${literal(answers.baseUrl ?? known?.name ?? '')}.`,
    placeHolder: ifEmpty ? `API key (leave empty ${ifEmpty})` : 'API key',
    password: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : 'Enter an API key.'),
  });
  if (key === undefined) return undefined;
  return key === '' ? answers : { ...answers, newKey: key };
}

function askBaseUrl({ provider, baseUrl }: ServerAnswers): Promise<string | undefined> {
  const isOptional = provider !== 'openai-compatible';
  const isValid = (text: string): boolean =>
    text === '' ? isOptional : /^https?:\/\//i.test(text) && URL.canParse(text);
  return ask({
    prompt: isOptional ? "The server's base URL. Leave it empty for the provider's own." : "The server's base URL",
    value: baseUrl,
    placeHolder: isOptional ? undefined : 'https://example.com/v1',
    validateInput: (text) => (isValid(text.trim()) ? undefined : 'Enter an http:// or https:// address.'),
  });
}

/** Which key an empty answer stands for, if there is one. */
async function keyAtHand(settings: UserSettings, answers: ServerAnswers): Promise<string | undefined> {
  if (answers.newKey !== undefined) return 'to keep the one you entered';
  if (await settings.storedKey(answers)) return 'to keep the stored one';
  return apiKeyFromEnvironment(answers, process.env) ? "to use the environment's" : undefined;
}

/** Below this, the user has most likely left out the K. */
const leastWindow = 1000;

/** Undefined if the user backs out. They may also leave the window unknown. */
async function askWindow(
  { model }: ModelChoice,
  kept: number | undefined,
): Promise<{ readonly tokens?: number } | undefined> {
  const answer = await ask({
    prompt: `The context window of ${literal(model)}, in tokens. Its server does not say.`,
    value: kept?.toString(),
    placeHolder: 'Such as 32768 or 200K (leave empty to assume 128K)',
    validateInput: (text) =>
      text.trim() === '' || tokensIn(text) >= leastWindow ? undefined : 'Enter a number such as 32768 or 200K.',
  });
  if (answer === undefined) return undefined;
  return answer === '' ? {} : { tokens: tokensIn(answer) };
}

/** NaN unless `text` is a whole number, perhaps with separators, or with K or M after it. */
function tokensIn(text: string): number {
  const [, digits, unit = ''] = /^(\d{1,9})([KM])?$/.exec(text.replace(/[\s,_]/g, '').toUpperCase()) ?? [];
  return Number(digits) * 1000 ** ['', 'K', 'M'].indexOf(unit);
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...dialog, ...options }))?.trim();
}

/** A model that does not work is one that the user keeps anyway. */
type TestOutcome = { readonly works: boolean; readonly facts?: ModelFacts } | 'back';

/** Sends the model one small request. If that fails, the user hears why and decides. Undefined if they cancel. */
async function testConnection(access: ModelAccess): Promise<TestOutcome | undefined> {
  const cancelled = new AbortController();
  try {
    const progress = { title: `Testing ${access.model}…`, cancel: () => cancelled.abort() };
    const facts = await withCancellableProgress(progress, () =>
      withModelsInWorker(async (models) => {
        await models.test(access);
        // A local server knows its window only once the model is loaded, which the test has brought about.
        return models.facts(access);
      }, cancelled.signal),
    );
    return { works: true, facts };
  } catch (error) {
    if (cancelled.signal.aborted) return undefined;
    if (!hasCode(error, 'model', 'context-full', 'invalid')) throw error;
    // What is invalid can never work, and may be an address with a password in it, which must not be stored.
    return askAfterFailure(error.message, { mayKeep: error.code !== 'invalid' });
  }
}

async function askAfterFailure(reason: string, { mayKeep }: { mayKeep: boolean }): Promise<TestOutcome | undefined> {
  const back = { title: 'Go Back', outcome: 'back' } as const;
  const keep = { title: 'Keep Anyway', outcome: { works: false } } as const;
  const answer = await vscode.window.showWarningMessage(
    'The connection test failed.',
    { modal: true, detail: literal(reason) },
    ...(mayKeep ? [back, keep] : [back]),
  );
  return answer?.outcome;
}
