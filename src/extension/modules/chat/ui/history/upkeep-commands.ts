import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { age, counted, sizeInWords } from '../../../../../shared/wording';
import type { CleanupPreview, CleanupRule, ImportedSession, SessionView, SparedSession, Upkeep } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { confirm, notify, showLog, withCancellableProgress, withProgress } from '../notifications';
import type { Target } from '../picker';
import { literal, oneLine } from '../row-text';
import type { EditorWindow } from '../window';

const exportFormats = [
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
      const format = await vscode.window.showQuickPick(exportFormats, {
        title: 'Export',
        placeHolder: 'In which form?',
      });
      if (!format) return;
      const to = await askWhereToSave({ title: 'Export', saveLabel: 'Export' }, format.suffix);
      if (!to) return;

      const written = await runJob(window, 'Exporting', (upkeep, job) =>
        upkeep[format.method](job, to.file, scope.session, { replace: to.replace }),
      );
      const what = `${counted(written.sessions, 'session')} (${sizeInWords(written.bytes)})`;
      const message = `Exported ${what} to ${written.path}.`;
      window.log.info(message);
      notify('info', message, showLog);
    },

    async backUp() {
      const workspace = await window.trustedWorkspace();
      const to = await askWhereToSave({ title: 'Back Up History' }, '.sqlite');
      if (!to) return;
      await withProgress('Backing up', () => workspace.backup(to.file, { replace: to.replace }));
      notify('info', `Backed up this workspace's history to ${to.file}.`);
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
      if (notices.length === 0) notify('info', importSummary(sessions));
      else notify('warning', [importSummary(sessions), ...notices.slice(0, 3)].join(' '), showLog);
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

/** The dialog itself asks whether to replace a file that is there. Undefined if the user backs out. */
async function askWhereToSave(
  options: vscode.SaveDialogOptions,
  suffix: string,
): Promise<{ readonly file: string; readonly replace: boolean } | undefined> {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[T:]/g, '-');
  const defaultUri = vscode.Uri.file(join(homedir(), `greenroom-${stamp}${suffix}`));
  const uri = await vscode.window.showSaveDialog({ ...options, defaultUri });
  return uri && { file: fileOf(uri), replace: existsSync(fileOf(uri)) };
}

/** In a remote window, a dialog can also give a file of the machine that shows the window. */
function fileOf(uri: vscode.Uri): string {
  if (uri.scheme === 'file') return uri.fsPath;
  throw new GreenroomError('invalid', `Can't reach ${uri.path}. Choose a place on the machine that has the workspace.`);
}

function importSummary(sessions: readonly ImportedSession[]): string {
  const changed = sessions.filter(({ change }) => change !== 'unchanged').length;
  if (changed === 0) return 'This workspace already has everything in that archive.';
  const others = changed < sessions.length ? ' The others were here already.' : '';
  return `Imported ${counted(changed, 'session')}.${others}`;
}

const cleanUpTitle = 'Clean Up';
const mostSparedToName = 5;
const whatGoesAlong =
  'The file versions that they flushed go too, and "Why Is This Line Here?" no longer explains their lines. ' +
  "This can't be undone.";

/** Removing old history, and pinning what must stay. */
export function cleanupCommands({ window, picker }: WindowParts): Commands {
  async function pin(target: Target, pinned: boolean): Promise<void> {
    const { sessions } = await window.trustedWorkspace();
    const session = await picker.session(target, {
      fits: (view) => view.pinned !== pinned,
      anySource: true,
      question: pinned ? 'Pin which session?' : 'Unpin which session?',
      none: pinned ? 'There is no session to pin.' : 'No session is pinned.',
    });
    if (session !== undefined) await sessions.pin(session, pinned);
  }

  return {
    pinSession: (target) => pin(target, true),
    unpinSession: (target) => pin(target, false),

    async cleanUp() {
      const workspace = await window.trustedWorkspace();
      const rule = await askRule();
      if (!rule) return;
      const preview = await withProgress('Looking for what can go', () => workspace.upkeep.previewCleanup(rule));
      const kept = await askWhichStay(preview);
      if (!kept) return;
      const plan = await workspace.upkeep.narrowCleanup(preview, kept);
      if (!(await confirmCleanup(plan))) return;
      const outcome = await runJob(window, 'Cleaning up', (upkeep, job) => upkeep.cleanUp(job, plan));
      const done = `Removed ${counted(outcome.sessions.length, 'session')} and freed ${sizeInWords(outcome.bytes)}.`;
      notify('info', [done, ...describeSpared(outcome.spared)].join(' '));
    },
  };
}

async function askRule(): Promise<CleanupRule | undefined> {
  const rules = [
    { label: 'By Age', description: 'sessions that nobody has worked on for a while', ask: askAge },
    { label: 'By Size', description: 'the oldest sessions, until the store is small enough', ask: askSize },
    { label: 'Only Unused Space', description: 'no session', ask: () => ({}) },
  ];
  return (
    await vscode.window.showQuickPick(rules, { title: cleanUpTitle, placeHolder: 'What may go? A preview follows.' })
  )?.ask();
}

async function askAge(): Promise<CleanupRule | undefined> {
  const days = await askNumber('Remove sessions last worked on more than how many days ago?', 90);
  return days === undefined ? undefined : { olderThanDays: days };
}

async function askSize(): Promise<CleanupRule | undefined> {
  const megabytes = await askNumber('Shrink the store to how many megabytes?', 500);
  return megabytes === undefined ? undefined : { maxBytes: Math.round(megabytes * 1024 ** 2) };
}

async function askNumber(prompt: string, suggested: number): Promise<number | undefined> {
  const validateInput = (text: string): string | undefined =>
    /^\d{1,9}(\.\d+)?$/.test(text.trim()) ? undefined : 'Enter a number, 0 or more.';
  const text = await vscode.window.showInputBox({
    title: cleanUpTitle,
    prompt,
    value: String(suggested),
    validateInput,
  });
  return text === undefined ? undefined : Number(text);
}

async function askWhichStay({ sessions, bytes, storeBytes }: CleanupPreview): Promise<string[] | undefined> {
  if (sessions.length === 0) return [];
  const items = sessions.map((session) => ({
    session,
    label: oneLine(session.title),
    description: `${age(session.updatedAt)} · ${sizeInWords(session.bytes)}`,
    picked: true,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `${cleanUpTitle}: frees about ${sizeInWords(bytes)}. The store has ${sizeInWords(storeBytes)}`,
    placeHolder: 'These sessions would go. Untick any that should stay.',
    canPickMany: true,
  });
  return picked && items.filter((item) => !picked.includes(item)).map(({ session }) => session.id);
}

function confirmCleanup(preview: CleanupPreview): Promise<boolean> {
  const [going, freed] = [preview.sessions.length, sizeInWords(preview.bytes)];
  const [question, consequence] =
    going > 0
      ? [`Remove ${counted(going, 'session')} and free about ${freed}?`, whatGoesAlong]
      : [`Free about ${freed} of unused space?`, 'No session is removed.'];
  const detail = [`${consequence} Your files stay as they are.`, ...describeSpared(preview.spared)].join('\n');
  return confirm(question, detail, cleanUpTitle);
}

function describeSpared(spared: readonly SparedSession[]): string[] {
  const named = spared.slice(0, mostSparedToName).map(({ title, why }) => `"${title}" stays: ${why}.`);
  return spared.length > named.length ? [...named, `${spared.length - named.length} more will stay too.`] : named;
}

/** Does long work in a notification that shows its progress and can cancel it. */
async function runJob<Result>(
  window: EditorWindow,
  title: string,
  work: (upkeep: Upkeep, job: string) => Promise<Result>,
): Promise<Result> {
  const { upkeep } = await window.workspace();
  const job = randomUUID();
  let reported = 0;
  return withCancellableProgress(
    {
      title,
      cancel: () => upkeep.cancel(job),
      listen: (progress) =>
        window.onDidReceive((event) => {
          if (event.type !== 'progress' || event.job !== job) return;
          progress.report({ message: literal(event.message), increment: (event.fraction - reported) * 100 });
          reported = event.fraction;
        }),
    },
    () => work(upkeep, job),
  );
}
