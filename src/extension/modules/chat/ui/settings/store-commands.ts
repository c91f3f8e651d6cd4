import * as vscode from 'vscode';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { counted } from '../../../../../shared/wording';
import {
  withStoresInWorker,
  type ConsentRequest,
  type DoctorReport,
  type StoreWork,
  type WorkspaceQuery,
} from '../../backend';
import type { Commands, WindowParts } from '../commands';
import type { WindowQuery } from '../connection';
import { notify, showLog, withProgress } from '../notifications';
import { literal } from '../row-text';
import type { StagedTerminals } from '../sessions/staged-terminals';
import type { EditorWindow } from '../window';
import { describeServers } from './consent-text';
import { askToAllow } from './project-settings';
import { storeSetting, storeSettingName } from './user-settings';

/** Looking after the store, and the log. */
export function storeCommands({ window, terminals }: WindowParts): Commands {
  const { connection, log } = window;
  return {
    showLog: () => log.show(),

    chooseStore: () => chooseStore(window, terminals),

    async checkStore() {
      const query = window.trustedQuery();
      const report = await withProgress('Checking the store', () =>
        withStoresInWorker((stores) => stores.doctor(query, storeSetting())),
      );
      log.info(`Checked ${report.store}`);
      for (const problem of report.problems) log.error(problem);
      for (const warning of report.warnings) log.warn(warning);
      log.info(report.sandbox.advice ?? 'The sandbox works.');
      if (report.keptAside !== undefined || window.state.kind !== 'open') await connection.reopen();
      notify(report.ok && report.warnings.length === 0 ? 'info' : 'warning', checkSummary(report), showLog);
    },

    async relink() {
      const query = window.trustedQuery();
      const from = await askHistory(query);
      if (from === undefined) return;
      await connection.reopen(() => withStoresInWorker((stores) => stores.relink(query, from)));
    },
  };
}

/** Asks which lost history or backup to relink. It asks even if there is only one, which may be another project's. */
async function askHistory(query: WorkspaceQuery): Promise<string | undefined> {
  const histories = await withStoresInWorker((stores) => stores.lost(query));
  const lost = histories.map(({ was, store }) => ({ label: literal(was), store }));
  const picked = await vscode.window.showQuickPick([...lost, { label: 'From a backup…', store: undefined }], {
    placeHolder: 'Whose history should this workspace have? The one that it has now is kept.',
  });
  if (!picked) return undefined;
  return picked.store ?? (await vscode.window.showOpenDialog({ title: 'Relink to a Backup' }))?.[0]?.fsPath;
}

function checkSummary({ ok, problems, warnings, keptAside, sandbox }: DoctorReport): string {
  if (keptAside !== undefined)
    return `The store was damaged. What could be read is back; the original is ${keptAside}.`;
  return (ok ? ['The store is sound.', ...warnings, sandbox.advice ?? ''] : problems.slice(0, 3)).join(' ').trim();
}

/** Asks where the workspace's history should be, and opens it there. The present store need not be open. */
async function chooseStore(window: EditorWindow, terminals: StagedTerminals): Promise<void> {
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
  const message = await withStoresInWorker((stores) => changeStore(window, terminals, query, stores), askServers).catch(
    (error: unknown) => {
      // Consents are kept in the local store wherever the history is, so a damaged one has to be repaired first.
      if (!hasCode(error, 'damaged')) throw error;
      notify('error', error.message, { title: 'Check Store', command: 'greenroom.checkStore' });
      return undefined;
    },
  );
  if (message === undefined) return;
  await window.connection.reopen();
  notify('info', message);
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
  const how = isOpen && present !== undefined ? await askMoveOrSwitch(present, store) : 'use';
  if (how === undefined || !(await terminals.closeFor('change the store'))) return undefined;

  const request = { query, store, folder: query.folders[0]?.path ?? '' };
  const title = how === 'move' ? 'Moving the history' : 'Opening the store';
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, async () => {
    if (how === 'use') return `This workspace now uses ${(await stores.use(request)).store}.`;
    const moved = await stores.move(request);
    return `Copied and verified ${counted(moved.sessions, 'session')}. This workspace now uses ${moved.store}.`;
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

const dialog = { title: 'Choose Store', ignoreFocusOut: true };

const backEnds = [
  { store: 'sqlite', label: 'SQLite', detail: 'One file on this machine. The default' },
  { store: 'json', label: 'JSON files', detail: 'Readable files in a folder' },
  { store: 'postgres', label: 'PostgreSQL', detail: 'One history for several machines' },
  { store: 'mcp', label: 'MCP servers', detail: 'The servers that an mcpServers config names' },
  { store: 'memory', label: 'Memory', detail: 'Nothing is kept once the window closes or reloads' },
] as const;

/** Asks for a back end and its location, and returns the text that names them. Undefined if the user backs out. */
async function askStore(present: string | undefined): Promise<string | undefined> {
  const items = backEnds.map((item) => ({ ...item, description: present?.startsWith(item.store) ? 'in use' : '' }));
  const placeHolder = present === undefined ? 'Where should the history be kept?' : `The history is in ${present}`;
  const picked = await vscode.window.showQuickPick(items, { ...dialog, placeHolder });
  const inUse = picked?.description ? present : undefined;
  switch (picked?.store) {
    case 'json':
      return askLocation('json', "The folder. Leave it empty for Greenroom's own, outside the project.", inUse);
    case 'mcp':
      return askLocation('mcp', "The config file. Leave it empty for the project's own.", inUse);
    case 'postgres':
      return askAddress(inUse);
    case 'sqlite':
    case 'memory':
    case undefined:
      return picked?.store;
  }
}

/** Asks what becomes of the history in the open store `present`. Undefined if the user backs out. */
async function askMoveOrSwitch(present: string, next: string): Promise<'move' | 'use' | undefined> {
  const left =
    present === 'memory'
      ? 'The sessions in memory are lost, with their staged changes. Export them first to keep them'
      : 'The history stays in the present store, and runs under way are interrupted';
  const move = {
    how: 'move',
    label: 'Move the History',
    detail: 'Copies and verifies it, and keeps the original',
  } as const;
  const use = { how: 'use', label: 'Just Switch', detail: left } as const;
  const choices = [present, next].includes('memory') ? [use] : [move, use];
  return (await vscode.window.showQuickPick(choices, { ...dialog, placeHolder: `From ${present} to ${next}` }))?.how;
}

/** Asks whether the servers of a project's MCP config may be started. */
async function askServers(request: ConsentRequest): Promise<boolean> {
  return (await askToAllow("Start this project's MCP servers?", describeServers(request))) === true;
}

async function askLocation(kind: string, prompt: string, inUse: string | undefined): Promise<string | undefined> {
  const value = inUse?.slice(kind.length + 1);
  const location = (await vscode.window.showInputBox({ ...dialog, prompt, value }))?.trim();
  if (location === undefined) return undefined;
  return location === '' ? kind : `${kind}:${location}`;
}

async function askAddress(value: string | undefined): Promise<string | undefined> {
  const address = await vscode.window.showInputBox({
    ...dialog,
    prompt: "The database's address. Its password belongs in ~/.pgpass or PGPASSWORD.",
    placeHolder: 'postgres://USER@HOST/DATABASE?schema=PROJECT',
    value,
    validateInput: (text) => mistakeIn(text.trim()),
  });
  return address?.trim();
}

function mistakeIn(address: string): string | undefined {
  if (!/^postgres(ql)?:\/\//.test(address) || !URL.canParse(address)) return 'Enter a postgres:// address.';
  const { password, searchParams } = new URL(address);
  const isSecret = password !== '' || searchParams.has('password');
  return isSecret ? 'Leave the password out, and put it in ~/.pgpass or PGPASSWORD.' : undefined;
}
