import * as vscode from 'vscode';
import type { History } from '../../backend';
import { notify, withProgress } from '../notifications';
import { pastUri } from './past-documents';

/** A checkpoint, or a session's present. */
export interface ComparedPoint {
  readonly id: string;
  readonly label: string;
}

/** Opens the files that differ between two points in the editor's multi-file diff. */
export async function openComparison(history: History, from: ComparedPoint, to: ComparedPoint): Promise<void> {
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
