import * as vscode from 'vscode';
import type { TreeNode, TreeRow } from './tree-rows';

const pageSize = 50;

/** How much of each long list the tree shows. */
export class Paging {
  private readonly limits = new Map<string, number>();

  limit(list: string): number {
    return this.limits.get(list) ?? pageSize;
  }

  showMore(list: string): void {
    this.limits.set(list, this.limit(list) + pageSize);
  }

  /** The nodes that fit, and a row that leads to the rest of the `total`. */
  page(list: string, nodes: readonly TreeNode[], total = nodes.length): TreeNode[] {
    const shown = nodes.slice(0, this.limit(list));
    return total > shown.length ? [...shown, new MoreNode(list, total - shown.length)] : shown;
  }
}

/** The last row of a list that goes on. */
class MoreNode implements TreeNode {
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
