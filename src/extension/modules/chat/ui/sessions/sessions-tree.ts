import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { gatesInWords } from '../../../../../shared/gates';
import { counted } from '../../../../../shared/wording';
import { MANY_STAGED_FILES, type Workspace } from '../../backend';
import { keepsNothing } from '../connection';
import { DisposableOwner } from '../disposable-owner';
import type { StagedChanges } from '../review/staged-changes';
import type { OpenGates } from '../tasks/open-gates';
import type { EditorWindow } from '../window';
import { Paging } from './paging';
import { SessionNode } from './session-nodes';
import { ListedRows, type TreeNode, type TreeSource } from './tree-rows';

const sessionList = 'sessions';
const ageRefreshMs = 60_000;
/** Time for the editor to ask for the first rows, which would otherwise wait behind the second reading. */
const secondLookMs = 500;

/** The sidebar's list of sessions, and the badge on its icon. While it is empty, the manifest's welcome views show. */
export class SessionsTree extends DisposableOwner implements vscode.TreeDataProvider<TreeNode> {
  private readonly paging = new Paging();
  private readonly changed = this.own(new vscode.EventEmitter<TreeNode | undefined>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly rows = new ListedRows(
    (node) => this.readChildren(node),
    (node) => this.changed.fire(node),
  );
  private readonly view = this.own(vscode.window.createTreeView('greenroom.sessions', { treeDataProvider: this }));
  /** The session that the tree last pointed out as the shown one. */
  private revealed: string | undefined;
  /** The workspace whose sessions were last listed. */
  private listed: Workspace | undefined;

  constructor(
    private readonly window: EditorWindow,
    private readonly changes: StagedChanges,
    private readonly gates: OpenGates,
  ) {
    super();
    this.own(changes.onDidChange(() => this.refresh()));
    this.own(gates.onDidChange(() => this.refresh()));
    this.own(window.connection.onDidChange(() => (this.revealed = undefined)));
    this.own(this.view.onDidCollapseElement(({ element }) => this.rows.forget(element)));
    const ages = setInterval(() => void this.refreshRows(), ageRefreshMs);
    this.own({ dispose: () => clearInterval(ages) });
  }

  showMore(list: string): void {
    this.paging.showMore(list);
    void this.refreshRows();
  }

  async getTreeItem(node: TreeNode): Promise<vscode.TreeItem> {
    return Object.assign(new vscode.TreeItem(''), await this.rows.rowOf(node));
  }

  /** Only sessions are ever revealed, and they have no parent. */
  getParent(): undefined {
    return undefined;
  }

  getChildren(node?: TreeNode): Promise<TreeNode[]> {
    if (!node) void this.revealShown();
    return this.rows.childrenOf(node);
  }

  private async readChildren(node: TreeNode | undefined): Promise<TreeNode[]> {
    const { state } = this.window;
    if (state.kind !== 'open') return [];
    try {
      return node ? ((await node.children?.()) ?? []) : await this.sessions(state.workspace);
    } catch (error) {
      // What was deleted or closed meanwhile leaves the tree with the refresh that follows.
      if (hasCode(error, 'not-found') || this.window.state !== state) return [];
      throw error;
    }
  }

  private async sessions(workspace: Workspace): Promise<TreeNode[]> {
    const isFirstLook = this.listed !== workspace;
    const [sessions, totals] = await Promise.all([
      workspace.sessions.list({ limit: this.paging.limit(sessionList), estimate: isFirstLook }),
      workspace.sessions.totals({ estimate: true }),
    ]);
    const source: TreeSource = {
      workspace,
      changes: this.changes,
      gates: this.gates.all,
      shownSession: this.window.session,
      isFirstLook,
      page: (list, nodes) => this.paging.page(list, nodes),
    };
    this.listed = workspace;
    if (isFirstLook && totals.stagedFiles > MANY_STAGED_FILES) {
      const secondLook = setTimeout(() => this.refresh(), secondLookMs);
      this.own({ dispose: () => clearTimeout(secondLook) });
    }
    const nodes = sessions.map((session) => new SessionNode(source, session));
    return this.paging.page(sessionList, nodes, totals.sessions);
  }

  private async revealShown(): Promise<void> {
    try {
      const nodes = (await this.rows.childrenOf()).filter((node) => node instanceof SessionNode);
      const node = nodes.find(({ session }) => session === this.window.session);
      if (node?.session === this.revealed || !this.view.visible) return;
      this.revealed = node?.session;
      if (node) await this.view.reveal(node, { expand: true });
    } catch (error) {
      this.window.log.debug(messageOf(error));
    }
  }

  private async refreshRows(): Promise<void> {
    if (!this.view.visible) return this.rows.forget();
    await this.rows.refresh();
    await this.revealShown();
  }

  private refresh(): void {
    void this.refreshRows();
    this.summarize().catch((error: unknown) => this.window.log.warn(`Couldn't count sessions: ${messageOf(error)}`));
  }

  private async summarize(): Promise<void> {
    const { state } = this.window;
    const workspace = state.kind === 'open' ? state.workspace : undefined;
    // The first rows would wait behind an exact count, which follows with the second look.
    const estimate = this.view.visible && this.listed !== workspace;
    const totals = (await workspace?.sessions.totals({ estimate })) ?? { sessions: 0, stagedFiles: 0 };
    const [asking, staged] = [this.gates.all.length, counted(totals.stagedFiles, 'staged file')];
    this.view.badge =
      asking > 0
        ? { value: asking + totals.stagedFiles, tooltip: `${gatesInWords(this.gates.all)} waiting, ${staged}` }
        : { value: totals.stagedFiles, tooltip: staged };
    this.view.description = keepsNothing(state) ? 'in memory, not kept' : undefined;
    // A message would hide the welcome view, which says the same for an empty list.
    const browsing = totals.sessions > 0 && !vscode.workspace.isTrusted;
    const message = browsing ? 'In Restricted Mode you can only browse these sessions.' : undefined;
    // Even the same message makes the editor put off the next change of rows.
    if (this.view.message !== message) this.view.message = message;
  }
}
