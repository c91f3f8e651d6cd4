import * as vscode from 'vscode';
import { hasCode, type DecisionFilter } from '../../backend';
import { DisposableOwner } from '../owner';
import { setContextKey } from '../set-key';
import type { TreeNode } from '../tree/nodes/tree-node';
import { Paging } from '../tree/paging';
import type { EditorWindow } from '../window/editor-window';
import type { StagedChanges } from '../window/staged-changes';
import { decisionLooks } from './decision-looks';
import { DecisionNode } from './decision-node';

/** A filter, with the title of the session that it names. */
export type ShownFilter = Pick<DecisionFilter, 'kind' | 'session' | 'words'> & { readonly title?: string };

/** The sidebar's log of decisions, newest first. The editor asks for it only while it is on screen. */
export class DecisionsTree extends DisposableOwner implements vscode.TreeDataProvider<TreeNode> {
  static readonly id = 'greenroom.decisions';

  filter: ShownFilter = {};

  private readonly paging = new Paging();
  private readonly changed = this.own(new vscode.EventEmitter<undefined>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = this.own(vscode.window.createTreeView(DecisionsTree.id, { treeDataProvider: this }));

  constructor(
    private readonly window: EditorWindow,
    changes: StagedChanges,
  ) {
    super();
    this.own(changes.onDidChange(() => this.changed.fire(undefined)));
  }

  setFilter(filter: ShownFilter): void {
    const { kind, title, words } = (this.filter = filter);
    const parts = [kind && decisionLooks[kind].plural, title, words && `"${words}"`].filter(Boolean);
    this.view.description = parts.join(' · ');
    setContextKey('decisionsFiltered', parts.length > 0);
    this.changed.fire(undefined);
  }

  showMore(): void {
    this.paging.showMore(DecisionsTree.id);
    this.changed.fire(undefined);
  }

  async getTreeItem(node: TreeNode): Promise<vscode.TreeItem> {
    return Object.assign(new vscode.TreeItem(''), await node.item());
  }

  async getChildren(): Promise<TreeNode[]> {
    const { state } = this.window;
    if (state.kind !== 'open') return [];
    try {
      const nodes = (await state.workspace.history.decisions(this.filter)).map((view) => new DecisionNode(view));
      setContextKey('noDecisions', nodes.length === 0);
      return this.paging.page(DecisionsTree.id, nodes);
    } catch (error) {
      // The filter's session was deleted, or the workspace closed meanwhile.
      if (hasCode(error, 'not-found') || this.window.state !== state) return [];
      throw error;
    }
  }
}
