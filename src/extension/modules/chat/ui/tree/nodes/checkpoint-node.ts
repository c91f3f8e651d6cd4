import * as vscode from 'vscode';
import type { CheckpointView } from '../../../backend';
import { age } from '../../wording';
import type { Row, TreeNode } from './tree-node';

const icons: Record<CheckpointView['reason'], string> = {
  turn: 'comment',
  flush: 'save-all',
  error: 'error',
  manual: 'bookmark',
  restore: 'history',
  reject: 'discard',
  task: 'git-merge',
  command: 'terminal',
};

/** A point that its session can go back to. */
export class CheckpointNode implements TreeNode {
  readonly checkpoint: string;

  constructor(
    readonly session: string,
    private readonly view: CheckpointView,
  ) {
    this.checkpoint = view.id;
  }

  item(): Row {
    const { id, label, reason, createdAt } = this.view;
    return {
      id: `${this.session} checkpoint ${id}`,
      label,
      description: age(createdAt),
      tooltip: `${label}\n${new Date(createdAt).toLocaleString(vscode.env.language)}`,
      iconPath: new vscode.ThemeIcon(icons[reason]),
      contextValue: 'checkpoint',
    };
  }
}
