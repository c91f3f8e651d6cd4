import * as vscode from 'vscode';
import { CheckpointNode } from './checkpoint-node';
import type { TreeRow, TreeNode, TreeSource } from './tree-node';

/** The group of a session's checkpoints, newest first. */
export class CheckpointsNode implements TreeNode {
  constructor(
    private readonly source: TreeSource,
    readonly session: string,
  ) {}

  item(): TreeRow {
    return {
      id: `${this.session} checkpoints`,
      label: 'Checkpoints',
      iconPath: new vscode.ThemeIcon('history'),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
      contextValue: 'checkpoints',
    };
  }

  async children(): Promise<TreeNode[]> {
    const checkpoints = await this.source.workspace.checkpoints.list(this.session);
    const nodes = checkpoints.toReversed().map((view) => new CheckpointNode(this.session, view));
    return this.source.page(`checkpoints ${this.session}`, nodes);
  }
}
