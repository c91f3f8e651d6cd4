import * as vscode from 'vscode';
import { GreenroomError, hasCode, messageOf } from '../../../../../shared/errors';
import {
  apiKeyFromEnvironment,
  withModelsInWorker,
  type ModelAccess,
  type ModelChoice,
  type ServerAccess,
} from '../../backend';
import { notify, withCancellableProgress } from '../notifications';
import { literal } from '../row-text';
import { editorModelName } from './language-models';
import type { UserSettings } from './user-settings';

/** What the steps of Choose Model share. They stay open while the user fetches a key from another window. */
const dialog = { title: 'Choose Model', ignoreFocusOut: true };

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
    const outcome = await testConnection({ ...server, ...choice });
    if (outcome === undefined) break;
    if (outcome !== 'back') {
      if (newKey !== undefined) await settings.storeKey(choice, newKey);
      await settings.choose(choice);
      // This comes after the choice is stored, because the user may send a message as soon as they read it.
      if (outcome === 'works') notify('info', `The connection works: ${choice.model} answered.`);
      return choice;
    }
    answers = { ...choice, newKey };
  }
  return undefined;
}

/** What the user has said so far. The key and the model belong to this address, and go with no other. */
interface ServerAnswers extends Omit<ServerAccess, 'apiKey'> {
  /** A key that was entered and is not stored yet. */
  readonly newKey?: string;
  readonly model?: string;
}

/** Asks for a server's address, unless it is the provider's own, and for its key. Undefined if the user backs out. */
async function askServer(settings: UserSettings, earlier: ServerAnswers): Promise<ServerAnswers | undefined> {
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

type ModelPick = { readonly model: string } | 'back';

interface ModelItem extends vscode.QuickPickItem {
  /** Absent in the row for what is typed, whose label can lag behind the keys. */
  readonly answer?: ModelPick;
}

/** What the server said when it was asked for its models. */
interface Listing {
  readonly models: readonly string[];
  readonly failure?: string;
}

/** Offers the server's models as soon as it lists them. An id can be typed at any time, listed or not. */
async function pickServerModel(server: ServerAccess, last: string | undefined): Promise<ModelPick | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<ModelItem>(), dialog);
  const closed = new AbortController();
  let listing: Listing = { models: [] };
  const showItems = (): void => {
    picker.items = modelItems(listing, last, picker.value.trim());
  };

  picker.placeholder = "Asking the server for its models. You can also type a model's id.";
  picker.busy = true;
  picker.onDidChangeValue(showItems);
  showItems();
  void listingOf(server, closed.signal).then((listed) => {
    if (closed.signal.aborted) return;
    listing = listed;
    const how = listed.models.length > 0 ? 'Pick a model, or type its id' : "Type the model's id";
    picker.placeholder = `${how}. It must be able to call tools.`;
    picker.busy = false;
    showItems();
  });

  try {
    return await new Promise((resolve) => {
      picker.onDidAccept(() => {
        const answer = picker.selectedItems[0]?.answer ?? { model: picker.value.trim() };
        if (answer === 'back' || answer.model !== '') resolve(answer);
      });
      picker.onDidHide(() => resolve(undefined));
      picker.show();
    });
  } finally {
    closed.abort();
    picker.dispose();
  }
}

async function listingOf(server: ServerAccess, signal: AbortSignal): Promise<Listing> {
  try {
    const listed = await withModelsInWorker((models) => models.list(server), signal);
    return { models: listed.map(({ id }) => id) };
  } catch (error) {
    return { models: [], failure: messageOf(error) };
  }
}

function modelItems({ models, failure }: Listing, last: string | undefined, typed: string): ModelItem[] {
  const known = [...new Set(last === undefined ? models : [last, ...models])];
  const rows: ModelItem[] = known.map((model) => ({
    label: literal(model),
    description: model === last ? 'last chosen' : undefined,
    answer: { model },
  }));
  if (typed !== '' && !known.includes(typed)) {
    rows.push({ label: `Use "${literal(typed)}"`, alwaysShow: true });
  }
  if (typed === '' && failure !== undefined) {
    const description = 'The server gave no list of models';
    rows.push({ label: '$(arrow-left) Go Back', description, detail: literal(failure), answer: 'back' });
  }
  return rows;
}

type TestOutcome = 'works' | 'keep' | 'back';

/** Sends the model one small request. If that fails, the user hears why and decides. Undefined if they cancel. */
async function testConnection(access: ModelAccess): Promise<TestOutcome | undefined> {
  const cancelled = new AbortController();
  try {
    await withCancellableProgress({ title: `Testing ${access.model}…`, cancel: () => cancelled.abort() }, () =>
      withModelsInWorker((models) => models.test(access), cancelled.signal),
    );
  } catch (error) {
    if (cancelled.signal.aborted) return undefined;
    if (!hasCode(error, 'model', 'context-full', 'invalid')) throw error;
    // What is invalid can never work, and may be an address with a password in it, which must not be stored.
    return askAfterFailure(error.message, { mayKeep: error.code !== 'invalid' });
  }
  return 'works';
}

async function askAfterFailure(reason: string, { mayKeep }: { mayKeep: boolean }): Promise<TestOutcome | undefined> {
  const back = { title: 'Go Back', outcome: 'back' } as const;
  const keep = { title: 'Keep Anyway', outcome: 'keep' } as const;
  const answer = await vscode.window.showWarningMessage(
    'The connection test failed.',
    { modal: true, detail: literal(reason) },
    ...(mayKeep ? [back, keep] : [back]),
  );
  return answer?.outcome;
}
