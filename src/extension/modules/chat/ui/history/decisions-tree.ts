import * as vscode from 'vscode';
import { hasCode } from '../../../../../shared/errors';
import { age } from '../../../../../shared/wording';
import type { DecisionFilter, DecisionView } from '../../backend';
import { setContextKey } from '../context-keys';
import { DisposableOwner } from '../disposable-owner';
import type { StagedChanges } from '../review/staged-changes';
import { oneLine } from '../row-text';
import { Paging } from '../sessions/paging';
import type { TreeNode, TreeRow } from '../sessions/tree-rows';
import type { EditorWindow } from '../window';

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

/** How each kind of decision is shown. */
export const decisionLooks = {
  decision: { name: 'Decided', plural: "The agent's decisions", icon: 'law' },
  approval: { name: 'Approved', plural: 'Approvals', icon: 'check' },
  denial: { name: 'Denied', plural: 'Denials', icon: 'circle-slash' },
  rejection: { name: 'Rejected', plural: 'Rejected changes', icon: 'discard' },
} as const satisfies Record<DecisionView['kind'], object>;

/** A choice by the agent or by a person. */
class DecisionNode implements TreeNode {
  constructor(private readonly view: DecisionView) {}

  item(): TreeRow {
    const { view } = this;
    const { session, place, subject, title, by, at } = view;
    const { name, icon } = decisionLooks[view.kind];
    const choice = view.kind === 'decision' ? [view.choice, view.agent] : [`${name} by ${by}`];
    const when = new Date(at).toLocaleString(vscode.env.language);
    return {
      id: `decision ${session} ${place}`,
      label: oneLine(subject),
      description: oneLine([...choice, age(at)].filter(Boolean).join(' · ')),
      tooltip: [subject, ...groundsOf(view), `${name} by ${by} in "${title}", ${when}`].join('\n'),
      accessibilityInformation: { label: `${oneLine(subject)}, ${name} by ${by}, ${age(at)}` },
      iconPath: new vscode.ThemeIcon(icon),
      command: {
        title: 'Show in Conversation',
        command: 'greenroom.showPlace',
        arguments: [{ session, place, kind: view.kind }],
      },
    };
  }
}

/** What was chosen and why, a line each. */
function groundsOf(decision: DecisionView): string[] {
  if (decision.kind !== 'decision') return decision.comment ? [`Comment: ${decision.comment}`] : [];
  const { choice, reasoning, alternatives } = decision;
  return [
    `Choice: ${choice}`,
    ...(reasoning === '' ? [] : [`Reasoning: ${reasoning}`]),
    ...alternatives.map((text) => `Alternative: ${text}`),
  ];
}
