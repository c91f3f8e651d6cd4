import * as vscode from 'vscode';
import type { CleanupPreview, CleanupRule, SparedSession } from '../../backend';
import type { Commands, Target } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { notify, withProgress } from '../notifications';
import { age, sizeInWords, counted, oneLine } from '../wording';
import { runJob } from './job';

const title = 'Clean Up';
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
      if (!(await confirm(plan))) return;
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
  return (await vscode.window.showQuickPick(rules, { title, placeHolder: 'What may go? A preview follows.' }))?.ask();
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
  const text = await vscode.window.showInputBox({ title, prompt, value: String(suggested), validateInput });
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
    title: `${title}: frees about ${sizeInWords(bytes)}. The store has ${sizeInWords(storeBytes)}`,
    placeHolder: 'These sessions would go. Untick any that should stay.',
    canPickMany: true,
  });
  return picked && items.filter((item) => !picked.includes(item)).map(({ session }) => session.id);
}

async function confirm(preview: CleanupPreview): Promise<boolean> {
  const [going, freed] = [preview.sessions.length, sizeInWords(preview.bytes)];
  const [question, consequence] =
    going > 0
      ? [`Remove ${counted(going, 'session')} and free about ${freed}?`, whatGoesAlong]
      : [`Free about ${freed} of unused space?`, 'No session is removed.'];
  const detail = [`${consequence} Your files stay as they are.`, ...describeSpared(preview.spared)].join('\n');
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, title)) !== undefined;
}

function describeSpared(spared: readonly SparedSession[]): string[] {
  const named = spared.slice(0, mostSparedToName).map(({ title, why }) => `"${title}" stays: ${why}.`);
  return spared.length > named.length ? [...named, `${spared.length - named.length} more will stay too.`] : named;
}
