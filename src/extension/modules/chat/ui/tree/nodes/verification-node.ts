import * as vscode from 'vscode';
import type { VerificationView } from '../../../backend';
import { verificationLooks } from '../../review/verification';
import type { TreeRow, TreeNode } from './tree-node';

/** The last check of a session's accepted changes. */
export class VerificationNode implements TreeNode {
  constructor(
    readonly session: string,
    private readonly view: VerificationView,
  ) {}

  item(): TreeRow {
    const { session, view } = this;
    const { text, icon, color } = verificationLooks[view.state];
    return {
      id: `${session} verification`,
      label: text,
      description: view.command,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
      command: { title: 'Show Output', command: 'greenroom.showVerification', arguments: [{ session }] },
      contextValue: 'verification',
    };
  }
}
