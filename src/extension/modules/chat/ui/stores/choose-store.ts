import * as vscode from 'vscode';
import { GreenroomError, hasCode, withStoresInWorker, type StoreWork } from '../../backend';
import { notify } from '../notifications';
import type { StagedTerminals } from '../terminals/staged-terminals';
import type { WindowQuery } from '../window/connection';
import type { EditorWindow } from '../window/editor-window';
import { counted } from '../wording';
import { askServers, askStore, askMoveOrSwitch } from './ask-store';
import { storeSetting, storeSettingName } from './store-setting';

/** Asks where the workspace's history should be, and opens it there. The present store need not be open. */
export async function chooseStore(window: EditorWindow, terminals: StagedTerminals): Promise<void> {
  const query = window.trustedQuery();
  if (storeSetting() !== undefined) {
    const message = `The setting ${storeSettingName} chooses the store of every workspace. Clear it to choose one here.`;
    notify('info', message, {
      title: 'Open Setting',
      command: 'workbench.action.openSettings',
      argument: storeSettingName,
    });
    return;
  }
  const news = await withStoresInWorker((stores) => changeStore(window, terminals, query, stores), askServers).catch(
    (error: unknown) => {
      // Consents are kept in the local store wherever the history is, so a damaged one has to be repaired first.
      if (!hasCode(error, 'damaged')) throw error;
      notify('error', error.message, { title: 'Check Store', command: 'greenroom.checkStore' });
      return undefined;
    },
  );
  if (news === undefined) return;
  await window.connection.reopen();
  notify('info', news);
}

/** Returns what to tell the user, or undefined if nothing has changed. */
async function changeStore(
  window: EditorWindow,
  terminals: StagedTerminals,
  query: WindowQuery,
  stores: StoreWork,
): Promise<string | undefined> {
  const present = await presentStore(stores, query);
  const store = await askStore(present);
  if (store === undefined) return undefined;
  const isOpen = window.state.kind === 'open';
  if (isOpen && store === present) return undefined;
  const way = isOpen && present !== undefined ? await askMoveOrSwitch(present, store) : 'use';
  if (way === undefined || !(await terminals.closeFor('change the store'))) return undefined;

  const request = { query, store, folder: query.folders[0]?.path ?? '' };
  const title = way === 'move' ? 'Moving the history' : 'Opening the store';
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, async () => {
    if (way === 'use') return `This workspace now uses ${(await stores.use(request)).store}.`;
    const moved = await stores.move(request);
    return `Copied and verified ${counted(moved.streams, 'session')}. This workspace now uses ${moved.store}.`;
  });
}

/** Undefined if the choice can't be read, which choosing again repairs. */
async function presentStore(stores: StoreWork, query: WindowQuery): Promise<string | undefined> {
  const view = await stores.inUse(query).catch((error: unknown) => {
    if (hasCode(error, 'damaged')) return undefined;
    throw error;
  });
  if (!view?.overridden) return view?.store;
  throw new GreenroomError(
    'refused',
    `GREENROOM_STORE is set, so the history is in ${view.store}. Start the editor without it to choose a store here.`,
  );
}
