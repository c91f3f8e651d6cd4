import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { withStoresInWorker, type DoctorReport, type WorkspaceQuery } from '../../backend';
import { notify, showLog, withProgress } from '../notifications';
import { chooseStore } from '../stores/choose-store';
import { storeSetting } from '../stores/store-setting';
import { fileStamp, literal } from '../wording';
import type { Commands } from './commands';
import type { WindowParts } from './parts';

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
      notify(report.ok && report.warnings.length === 0 ? 'info' : 'warning', summaryOf(report), showLog);
    },

    async backUp() {
      const workspace = await window.trustedWorkspace();
      const name = `greenroom-${fileStamp()}.sqlite`;
      const defaultUri = vscode.Uri.file(join(homedir(), name));
      const file = await vscode.window.showSaveDialog({ title: 'Back Up History', defaultUri });
      if (!file) return;
      await withProgress('Backing up', () => workspace.backup(file.fsPath));
      notify('info', `Backed up this workspace's history to ${file.fsPath}.`);
    },

    async relink() {
      const query = window.trustedQuery();
      const from = await askHistory(query);
      if (from === undefined) return;
      await connection.reopen(() => withStoresInWorker((stores) => stores.relink(query, from)));
    },
  };
}

/** Even a single candidate is asked about: it may be another project's. */
async function askHistory(query: WorkspaceQuery): Promise<string | undefined> {
  const histories = await withStoresInWorker((stores) => stores.lost(query));
  const lost = histories.map(({ was, store }) => ({ label: literal(was), store }));
  const picked = await vscode.window.showQuickPick([...lost, { label: 'From a backup…', store: undefined }], {
    placeHolder: 'Whose history should this workspace have? The one that it has now is kept.',
  });
  if (!picked) return undefined;
  return picked.store ?? (await vscode.window.showOpenDialog({ title: 'Relink to a Backup' }))?.[0]?.fsPath;
}

function summaryOf({ ok, problems, warnings, keptAside, sandbox }: DoctorReport): string {
  if (keptAside !== undefined)
    return `The store was damaged. What could be read is back; the original is ${keptAside}.`;
  return (ok ? ['The store is sound.', ...warnings, sandbox.advice ?? ''] : problems.slice(0, 3)).join(' ').trim();
}
