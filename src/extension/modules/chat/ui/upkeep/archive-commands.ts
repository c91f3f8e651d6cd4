import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { GreenroomError, type ImportedSession, type SessionView } from '../../backend';
import type { Commands } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { notify, showLog } from '../notifications';
import { sizeInWords, counted, fileStamp, oneLine } from '../wording';
import { runJob } from './job';

const formats = [
  {
    label: '$(package) Archive',
    detail: 'One file to import elsewhere, with checkpoints, forks and staged changes. It holds no API keys.',
    method: 'exportArchive',
    suffix: '.greenroom',
  },
  {
    label: '$(book) Readable Folder',
    detail: "Markdown transcripts and JSON. It can't be imported.",
    method: 'exportReadable',
    suffix: '',
  },
] as const;

/** Taking history out of the workspace, and into it. */
export function archiveCommands({ window }: WindowParts): Commands {
  return {
    async export(target) {
      const { sessions } = await window.trustedWorkspace();
      const scope = target.session === undefined ? await askScope(await sessions.list()) : target;
      if (!scope) return;
      const format = await vscode.window.showQuickPick(formats, { title: 'Export', placeHolder: 'In which form?' });
      if (!format) return;
      const defaultUri = vscode.Uri.file(join(homedir(), `greenroom-${fileStamp()}${format.suffix}`));
      const to = await vscode.window.showSaveDialog({ title: 'Export', saveLabel: 'Export', defaultUri });
      if (!to) return;
      // The dialog has asked whether to replace a file that is there.
      const replace = existsSync(fileOf(to));
      const written = await runJob(window, 'Exporting', (upkeep, job) =>
        upkeep[format.method](job, fileOf(to), scope.session, { replace }),
      );
      const what = `${counted(written.sessions, 'session')} (${sizeInWords(written.bytes)})`;
      const message = `Exported ${what} to ${written.path}.`;
      window.log.info(message);
      notify('info', message, showLog);
    },

    async import() {
      await window.trustedWorkspace();
      const options = { title: 'Import an Archive', openLabel: 'Import', defaultUri: vscode.Uri.file(homedir()) };
      const [from] = (await vscode.window.showOpenDialog(options)) ?? [];
      if (!from) return;
      const { sessions, notices } = await runJob(window, 'Importing', (upkeep, job) =>
        upkeep.importArchive(job, fileOf(from)),
      );
      for (const notice of notices) window.log.warn(notice);
      if (notices.length === 0) notify('info', summaryOf(sessions));
      else notify('warning', [summaryOf(sessions), ...notices.slice(0, 3)].join(' '), showLog);
    },
  };
}

async function askScope(sessions: readonly SessionView[]): Promise<{ readonly session?: string } | undefined> {
  if (sessions.length === 0) notify('info', 'There are no sessions to export.');
  if (sessions.length <= 1) return sessions[0] && {};
  const all = { label: 'All Sessions', description: counted(sessions.length, 'session'), session: undefined };
  const each = sessions.map(({ id, title }) => ({ label: oneLine(title), session: id }));
  return vscode.window.showQuickPick([all, ...each], { title: 'Export', placeHolder: 'Export which sessions?' });
}

/** In a remote window, a dialog can also give a file of the machine that shows the window. */
function fileOf(uri: vscode.Uri): string {
  if (uri.scheme === 'file') return uri.fsPath;
  throw new GreenroomError('invalid', `Can't reach ${uri.path}. Choose a place on the machine that has the workspace.`);
}

function summaryOf(sessions: readonly ImportedSession[]): string {
  const changed = sessions.filter(({ change }) => change !== 'unchanged').length;
  if (changed === 0) return 'This workspace already has everything in that archive.';
  const others = changed < sessions.length ? ' The others were here already.' : '';
  return `Imported ${counted(changed, 'session')}.${others}`;
}
