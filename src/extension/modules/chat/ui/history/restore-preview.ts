import * as vscode from 'vscode';
import type { RestorePreview } from '../../backend';
import { heading } from '../commands/picker';
import { age, counted, oneLine } from '../wording';

/** What a person can do about a preview. */
export type RestoreChoice = 'restore' | 'restore-and-reverse' | 'compare';

type Item = vscode.QuickPickItem & { readonly choice?: RestoreChoice };

const effects: Record<RestorePreview['files'][number]['effect'], string> = {
  dropped: 'will no longer be staged',
  restored: 'will be staged again',
  changed: 'goes back to its earlier changes and decisions',
};

/** Shows what a restore would do. Undefined if the user backs out. */
export async function askRestore(preview: RestorePreview): Promise<RestoreChoice | undefined> {
  const { label, files, flushes } = preview;
  const flushed = flushes.flatMap(({ at, paths }) => paths.map((path) => fileItem(path, `flushed ${age(at)}`)));
  const reverse: Item = {
    choice: 'restore-and-reverse',
    label: '$(discard) Restore and Stage the Reversal',
    detail: 'Also stages, for your review, the changes that take back what was flushed since.',
  };
  const items: Item[] = [
    { choice: 'restore', label: '$(history) Restore', detail: summaryOf(preview) },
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

function fileItem(path: string, description: string): Item {
  return { choice: 'compare', label: `$(file) ${oneLine(path)}`, description };
}

function summaryOf({ messages, files }: RestorePreview): string {
  const parts = [
    messages.dropped > 0 && `takes ${counted(messages.dropped, 'message')} out of the conversation`,
    messages.restored > 0 && `brings ${counted(messages.restored, 'message')} back`,
    files.length > 0 && `changes ${counted(files.length, 'staged file')}`,
  ].filter((part) => part !== false);
  if (parts.length === 0) return 'The conversation and the staged files are the same as then.';
  return `It ${new Intl.ListFormat('en-GB').format(parts)}.`;
}
