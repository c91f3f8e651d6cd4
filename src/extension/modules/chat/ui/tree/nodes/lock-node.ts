import * as vscode from 'vscode';
import type { LockView } from '../../../backend';
import { age } from '../../wording';
import type { TreeRow, TreeNode } from './tree-node';

/** A path that only one task may write. */
export class LockNode implements TreeNode {
  readonly path: string;

  constructor(
    readonly session: string,
    private readonly view: LockView,
  ) {
    this.path = view.path;
  }

  item(): TreeRow {
    const { path, task, owner, since, waiting } = this.view;
    const waiters = waiting.map((id) => `task ${id} waits`);
    return {
      id: `${this.session} lock ${task} ${path}`,
      label: path,
      description: [owner, ...waiters].join(' · '),
      tooltip: [path, `Locked by ${owner} ${age(since)}`, ...waiters].join('\n'),
      accessibilityInformation: { label: [path, `locked by ${owner}`, ...waiters].join(', ') },
      iconPath: new vscode.ThemeIcon('lock'),
      contextValue: 'lock',
    };
  }
}
