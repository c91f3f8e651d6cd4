import type * as vscode from 'vscode';
import type { GateView, Workspace } from '../../../backend';
import type { StagedChanges } from '../../window/staged-changes';

/** How a node looks. Its id keeps it expanded and selected over a refresh. */
export type TreeRow = Readonly<vscode.TreeItem> & { readonly id: string };

/** A row of the sidebar. A menu passes it to its command, which reads the fields of a `Target` from it. */
export interface TreeNode {
  item(): TreeRow | Promise<TreeRow>;
  children?(): Promise<TreeNode[]>;
}

/** What nodes read from. */
export interface TreeSource {
  readonly workspace: Workspace;
  readonly changes: StagedChanges;
  /** Cuts a long list of nodes to the part that the user has asked to see. */
  readonly page: (list: string, nodes: readonly TreeNode[]) => TreeNode[];
  readonly gates: readonly GateView[];
  readonly shownSession: string | undefined;
}

/** The `viewItem` that menus match on: the node's kind, then each flag that holds. */
export function contextValue(kind: string, flags: Record<string, boolean>): string {
  return [kind, ...Object.keys(flags).filter((flag) => flags[flag])].join(' ');
}
