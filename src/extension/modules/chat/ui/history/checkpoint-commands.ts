import * as vscode from 'vscode';
import { age, counted, listInWords } from '../../../../../shared/wording';
import type { History, RestorePreview, Workspace } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { notify, reviewButton, showLog, withProgress } from '../notifications';
import { heading, pick, type Target } from '../picker';
import { saveStagedEdits } from '../review/tabs';
import { oneLine } from '../row-text';
import { pastUri } from './past-documents';

const none = 'There are no sessions yet.';
const inWhichSession = { question: 'In which session?', none };

/** Making a checkpoint, going back to one, forking, and comparing. */
export function checkpointCommands({ window, picker, chat }: WindowParts): Commands {
  async function askCheckpoint(target: Target): Promise<string | undefined> {
    const session = await picker.session(target, inWhichSession);
    if (session === undefined) return undefined;
    const points = await checkpointsOf(await window.workspace(), session);
    const need = { question: 'Restore which checkpoint? A preview follows.', none: 'This session has no checkpoints.' };
    return (await pick(points, need, (point) => point))?.id;
  }

  async function stageReversal({ history }: Workspace, session: string, checkpoint: string): Promise<void> {
    const { staged, explanations } = await withProgress('Staging the reversal', () =>
      history.stageReversal(checkpoint),
    );
    for (const explanation of explanations) window.log.warn(explanation);
    const review = reviewButton(session);
    const restored = `Restored the checkpoint of ${await window.nameOf(session)}`;
    if (staged.length === 0 && explanations.length === 0) {
      notify('info', `${restored}. There is nothing to reverse: your files no longer hold what was flushed since.`);
      return;
    }
    const done = `${restored}, and staged the reversal of ${counted(staged.length, 'file')}.`;
    if (explanations.length === 0) notify('info', done, review);
    else notify('warning', [done, ...explanations.slice(0, 3)].join(' '), review, showLog);
  }

  return {
    async restoreCheckpoint(target) {
      const workspace = await window.trustedWorkspace();
      const checkpoint = target.checkpoint ?? (await askCheckpoint(target));
      if (checkpoint === undefined) return;
      const preview = await workspace.history.previewRestore(checkpoint);
      const { session, label } = preview;
      const choice = await askRestore(preview);
      if (choice === undefined) return;
      if (choice === 'compare') {
        await openComparison(workspace.history, { id: session, label: 'Now' }, { id: checkpoint, label });
        const back = { title: 'Restore…', command: 'greenroom.restoreCheckpoint', argument: { checkpoint } };
        notify('info', 'The checkpoint has not been restored yet.', back);
        return;
      }
      // A restore first makes a checkpoint of the present, which must include unsaved edits.
      await saveStagedEdits(session);
      await workspace.checkpoints.restore(checkpoint);
      window.select(session);
      if (choice === 'restore-and-reverse') await stageReversal(workspace, session, checkpoint);
      else
        notify(
          'info',
          `Restored the conversation and staged changes of ${await window.nameOf(session)}. A new checkpoint holds what they replaced.`,
        );
    },

    async forkSession(target) {
      const { history } = await window.trustedWorkspace();
      const point =
        target.place ?? target.checkpoint ?? (await picker.session(target, { question: 'Fork which session?', none }));
      if (point === undefined) return;
      window.select(await history.fork(point));
      await chat.focus();
    },

    async compareCheckpoints(target) {
      const workspace = await window.workspace();
      const session = await picker.session(target, inWhichSession);
      if (session === undefined) return;
      const checkpoints = await checkpointsOf(workspace, session);
      const need = { question: 'Compare which checkpoint?', none: 'This session has no checkpoints.' };
      const first =
        checkpoints.find(({ id }) => id === target.checkpoint) ?? (await pick(checkpoints, need, (point) => point));
      if (!first) return;
      const points = [{ id: session, label: 'Now', description: 'the session as it is' }, ...checkpoints];
      const others = points.filter((point) => point !== first);
      const second = await pick(others, { ...need, question: `Compare "${first.label}" with what?` }, (point) => point);
      if (!second) return;
      const [older, newer] = points.indexOf(first) > points.indexOf(second) ? [first, second] : [second, first];
      await openComparison(workspace.history, older, newer);
    },

    async compareSessions(target) {
      const { sessions, history } = await window.workspace();
      const session = await picker.session(target, { question: 'Compare which session?', none });
      if (session === undefined) return;
      const { title } = await sessions.get(session);
      const other = await picker.anySession({
        fits: ({ id, status }) => id !== session && status !== 'damaged',
        question: `Compare "${title}" with which session?`,
        none: 'There is no other session to compare with. Fork Session makes one.',
      });
      if (other === undefined) return;
      const from = { id: other, label: (await sessions.get(other)).title };
      await openComparison(history, from, { id: session, label: title });
    },

    async createCheckpoint(target) {
      const { checkpoints } = await window.trustedWorkspace();
      const session = await picker.session(target, inWhichSession);
      if (session === undefined) return;
      const label = await vscode.window.showInputBox({ prompt: "The checkpoint's label", placeHolder: 'Optional' });
      if (label === undefined) return;
      await checkpoints.create(session, label.trim() || undefined);
      notify('info', 'Created the checkpoint.');
    },
  };
}

/** Newest first. */
async function checkpointsOf(
  workspace: Workspace,
  session: string,
): Promise<(ComparedPoint & { description: string })[]> {
  return (await workspace.checkpoints.list(session))
    .map(({ id, label, reason, createdAt }) => ({ id, label, description: `${reason} · ${age(createdAt)}` }))
    .reverse();
}

/** What a person can do about a preview. */
export type RestoreChoice = 'restore' | 'restore-and-reverse' | 'compare';

type RestoreItem = vscode.QuickPickItem & { readonly choice?: RestoreChoice };

const effects: Record<RestorePreview['files'][number]['effect'], string> = {
  dropped: 'will no longer be staged',
  restored: 'will be staged again',
  changed: 'goes back to its earlier changes and decisions',
};

/** Shows what a restore would do. Undefined if the user backs out. */
async function askRestore(preview: RestorePreview): Promise<RestoreChoice | undefined> {
  const { label, files, flushes } = preview;
  const flushed = flushes.flatMap(({ at, paths }) => paths.map((path) => fileItem(path, `flushed ${age(at)}`)));
  const reverse: RestoreItem = {
    choice: 'restore-and-reverse',
    label: '$(discard) Restore and Stage the Reversal',
    detail: 'Also stages, for your review, the changes that take back what was flushed since.',
  };
  const items: RestoreItem[] = [
    { choice: 'restore', label: '$(history) Restore', detail: restoreSummary(preview) },
    ...(flushes.length > 0 ? [reverse] : []),
    { choice: 'compare', label: '$(diff-multiple) Show the Differences', detail: 'Restores nothing yet.' },
    heading('Staged'),
    ...files.map(({ path, effect }) => fileItem(path, effects[effect])),
    heading('Flushed since'),
    ...flushed,
  ];
  const placeHolder =
    flushes.length > 0
      ? 'Changes were flushed since this checkpoint. A restore leaves them in your files.'
      : 'Your files stay as they are, and a restore can be undone.';
  return (await vscode.window.showQuickPick(items, { title: `Restore Checkpoint: ${label}`, placeHolder }))?.choice;
}

function fileItem(path: string, description: string): RestoreItem {
  return { choice: 'compare', label: `$(file) ${oneLine(path)}`, description };
}

function restoreSummary({ messages, files }: RestorePreview): string {
  const parts = [
    messages.dropped > 0 && `takes ${counted(messages.dropped, 'message')} out of the conversation`,
    messages.restored > 0 && `brings ${counted(messages.restored, 'message')} back`,
    files.length > 0 && `changes ${counted(files.length, 'staged file')}`,
  ].filter((part) => part !== false);
  if (parts.length === 0) return 'The conversation and the staged files are the same as then.';
  return `It ${listInWords(parts)}.`;
}

/** A checkpoint, or a session's present. */
interface ComparedPoint {
  readonly id: string;
  readonly label: string;
}

/** Opens the files that differ between two points in the editor's multi-file diff. */
async function openComparison(history: History, from: ComparedPoint, to: ComparedPoint): Promise<void> {
  const files = await withProgress('Comparing', () => history.compare(from.id, to.id));
  if (files.length === 0) {
    notify('info', `No file differs between "${from.label}" and "${to.label}".`);
    return;
  }
  const source = { kind: 'compared', from: from.id, to: to.id, at: new Date().toISOString() } as const;
  const rows = files.map(({ path, change }) => {
    const [before, after] = [pastUri(path, { ...source, side: 'before' }), pastUri(path, { ...source, side: 'after' })];
    return [after, change === 'added' ? undefined : before, change === 'deleted' ? undefined : after];
  });
  await vscode.commands.executeCommand('vscode.changes', `${from.label} ↔ ${to.label}`, rows);
}
