import * as vscode from 'vscode';
import type { GateView } from '../../../backend';
import { oneLine } from '../../wording';
import type { TreeRow, TreeNode } from './tree-node';

/** The icon of whatever waits for a person. */
export const gateIcon = new vscode.ThemeIcon('workspace-unknown', new vscode.ThemeColor('list.warningForeground'));

/** A question for a person. A row may cut a command short, so that is answered in the chat, which never does. */
export class GateNode implements TreeNode {
  readonly gate: string;

  constructor(private readonly view: GateView) {
    this.gate = view.id;
  }

  item(): TreeRow {
    const { id, kind, session, subject, task } = this.view;
    const row = { id: `gate ${id}`, tooltip: subject, iconPath: gateIcon };
    if (kind === 'task') {
      return {
        ...row,
        label: 'Approve this task?',
        accessibilityInformation: { label: `Approve this task? ${oneLine(subject)}` },
        command: { title: 'Open Task', command: 'greenroom.openTask', arguments: [{ session, task: task?.id }] },
        contextValue: 'gate approvable',
      };
    }
    return {
      ...row,
      label: 'Run this command?',
      description: subject,
      accessibilityInformation: { label: `Run this command? ${subject}` },
      command: { title: 'Answer', command: 'greenroom.openChat', arguments: [{ session: task?.worker ?? session }] },
    };
  }
}
