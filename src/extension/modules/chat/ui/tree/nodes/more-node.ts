import * as vscode from 'vscode';
import type { TreeRow, TreeNode } from './tree-node';

/** The last row of a list that goes on. */
export class MoreNode implements TreeNode {
  constructor(
    private readonly list: string,
    private readonly hidden: number,
  ) {}

  item(): TreeRow {
    return {
      id: `more ${this.list}`,
      label: 'Show More',
      description: `${this.hidden} left`,
      iconPath: new vscode.ThemeIcon('ellipsis'),
      command: { title: 'Show More', command: 'greenroom.showMore', arguments: [{ list: this.list }] },
    };
  }
}
