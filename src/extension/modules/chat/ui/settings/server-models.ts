/* The step of Choose Model that offers a server's models. */
import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import { costInWords, shortNumber } from '../../../../../shared/wording';
import { withModelsInWorker, type ModelFacts, type ServerAccess } from '../../backend';
import { literal } from '../row-text';

/** What the steps of Choose Model share. They stay open while the user fetches a key from another window. */
export const dialog = { title: 'Choose Model', ignoreFocusOut: true };

/** A model that the server did not list has no facts. */
type ModelPick = { readonly model: string; readonly facts?: ModelFacts } | 'back';

interface ModelItem extends vscode.QuickPickItem {
  /** Absent in the row for what is typed, whose label can lag behind the keys. */
  readonly answer?: ModelPick;
}

/** What the server said when it was asked for its models. */
interface Listing {
  readonly models: ReadonlyMap<string, ModelFacts>;
  readonly failure?: string;
}

/**
 * Offers the server's models as soon as it lists them. An id can be typed at any time, listed or not. `advice` is
 * shown if it lists none.
 */
export async function pickServerModel(
  server: ServerAccess,
  last: string | undefined,
  advice?: string,
): Promise<ModelPick | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<ModelItem>(), dialog);
  const closed = new AbortController();
  let listing: Listing = { models: new Map() };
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
    picker.placeholder =
      listed.models.size > 0
        ? 'Pick a model, or type its id. It must be able to call tools.'
        : (advice ?? "Type the model's id. It must be able to call tools.");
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
    const failure = listed.length === 0 ? 'It has none.' : undefined;
    return { models: new Map(listed.map(({ id, facts }) => [id, facts])), failure };
  } catch (error) {
    return { models: new Map(), failure: messageOf(error) };
  }
}

function modelItems({ models, failure }: Listing, last: string | undefined, typed: string): ModelItem[] {
  const known = [...new Set(last === undefined ? models.keys() : [last, ...models.keys()])];
  const rows: ModelItem[] = known.map((model) => ({
    label: literal(model),
    description: [...(model === last ? ['last chosen'] : []), ...factsInWords(models.get(model))].join(' · '),
    answer: { model, facts: models.get(model) },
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

function factsInWords({ contextTokens, prices }: ModelFacts = {}): string[] {
  return [
    contextTokens === undefined ? undefined : `${shortNumber(contextTokens)} context`,
    prices && `${costInWords(prices.input)} in, ${costInWords(prices.output)} out per million tokens`,
  ].filter((fact) => fact !== undefined);
}
