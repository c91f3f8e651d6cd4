import * as vscode from 'vscode';
import { messageOf, withModelsInWorker, type ServerAccess } from '../../backend';
import { literal } from '../wording';
import { dialog } from './dialog';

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
export async function pickServerModel(server: ServerAccess, last: string | undefined): Promise<ModelPick | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<ModelItem>(), dialog);
  const closed = new AbortController();
  let listing: Listing = { models: [] };
  const showRows = (): void => {
    picker.items = rowsOf(listing, last, picker.value.trim());
  };

  picker.placeholder = "Asking the server for its models. You can also type a model's id.";
  picker.busy = true;
  picker.onDidChangeValue(showRows);
  showRows();
  void listingOf(server, closed.signal).then((listed) => {
    if (closed.signal.aborted) return;
    listing = listed;
    const how = listed.models.length > 0 ? 'Pick a model, or type its id' : "Type the model's id";
    picker.placeholder = `${how}. It must be able to call tools.`;
    picker.busy = false;
    showRows();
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
    return { models: await withModelsInWorker((models) => models.list(server), signal) };
  } catch (error) {
    return { models: [], failure: messageOf(error) };
  }
}

function rowsOf({ models, failure }: Listing, last: string | undefined, typed: string): ModelItem[] {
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
