import * as vscode from 'vscode';
import type { GateView } from '../../../backend';
import type { Row, TreeNode } from './tree-node';

/** The question at which a session waits. A row may cut a command short, so it is answered in the chat, which never does. */
export class GateNode implements TreeNode {
  constructor(private readonly gate: GateView) {}

  item(): Row {
    const { id, session, subject } = this.gate;
    return {
      id: `gate ${id}`,
      label: 'Run this command?',
      description: subject,
      tooltip: subject,
      accessibilityInformation: { label: `Run this command? ${subject}` },
      iconPath: new vscode.ThemeIcon('workspace-unknown', new vscode.ThemeColor('list.warningForeground')),
      command: { title: 'Answer', command: 'greenroom.openSession', arguments: [{ session }] },
    };
  }
}
