import * as vscode from 'vscode';
import type { LockView } from '../../../backend';
import { LockNode } from './lock-node';
import type { TreeRow, TreeNode, TreeSource } from './tree-node';

/** The group of the paths that a session's tasks have locked, with those that are waited for first. */
export class LocksNode implements TreeNode {
  constructor(
    private readonly source: TreeSource,
    private readonly session: string,
    private readonly locks: readonly LockView[],
  ) {}

  item(): TreeRow {
    const awaited = this.locks.filter(({ waiting }) => waiting.length > 0).length;
    return {
      id: `${this.session} locks`,
      label: 'Locks',
      description: `${this.locks.length} held${awaited > 0 ? ` · ${awaited} waited for` : ''}`,
      iconPath: new vscode.ThemeIcon('lock'),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    };
  }

  children(): Promise<TreeNode[]> {
    const nodes = this.locks
      .toSorted((one, other) => other.waiting.length - one.waiting.length)
      .map((lock) => new LockNode(this.session, lock));
    return Promise.resolve(this.source.page(`locks ${this.session}`, nodes));
  }
}
