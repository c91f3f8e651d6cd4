import type * as vscode from 'vscode';
import { Queue, type GateView, type Workspace } from '../../backend';
import type { StagedChanges } from '../review/staged-changes';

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
  /** The list is still empty on screen, and is read again once it shows. So its rows wait for nothing slow. */
  readonly isFirstLook: boolean;
}

/** The `viewItem` that menus match on: the node's kind, then each flag that holds. */
export function contextValue(kind: string, flags: Record<string, boolean>): string {
  return [kind, ...Object.keys(flags).filter((flag) => flags[flag])].join(' ');
}

/** A node as the editor was given it. The root has none. */
interface Branch {
  readonly node?: TreeNode;
  /** Undefined until the editor asks for them. */
  children?: Listed[];
}

interface Listed extends Branch {
  readonly node: TreeNode;
  row: TreeRow;
  /** The row as text, taken before the editor has cached anything in its URI. */
  look: string;
}

/**
 * The rows that the editor has asked for, kept up to date.
 *
 * From being told that a node has changed until it has asked again, the editor knows no row below that node, and a
 * click on one is lost. So rows are read first, and the editor is told only of those that differ.
 */
export class ListedRows {
  private readonly root: Branch = {};
  private readonly listed = new WeakMap<TreeNode, Listed>();
  private readonly queue = new Queue();

  /** For both functions, undefined is the root. */
  constructor(
    private readonly readChildren: (node: TreeNode | undefined) => Promise<readonly TreeNode[]>,
    private readonly onChange: (node: TreeNode | undefined) => void,
  ) {}

  async rowOf(node: TreeNode): Promise<TreeRow> {
    return this.listed.get(node)?.row ?? node.item();
  }

  async childrenOf(parent?: TreeNode): Promise<TreeNode[]> {
    const branch = this.branchOf(parent);
    const children = branch.children ?? (await this.queue.add(() => branch.children ?? this.open(branch)));
    return children.map(({ node }) => node);
  }

  /** Reads the listed rows again. However many calls come during a reading, one more reading follows it. */
  refresh(): Promise<void> {
    return this.queue.share('refresh', async () => {
      for (const { node } of await this.update(this.root)) this.onChange(node);
    });
  }

  /** Stops reading what lies below `parent`, which is out of sight, until the editor asks for it again. */
  forget(parent?: TreeNode): Promise<void> {
    return this.queue.add(() => {
      const branch = this.branchOf(parent);
      if (!branch.children) return;
      branch.children = undefined;
      this.onChange(parent);
    });
  }

  private async open(branch: Branch): Promise<Listed[]> {
    try {
      return (branch.children = await this.read(branch));
    } catch (error) {
      // The next refresh tries again.
      branch.children = [];
      throw error;
    }
  }

  /** Brings all below `branch` up to date, and returns the highest branches that differ. */
  private async update(branch: Branch): Promise<Branch[]> {
    const before = branch.children;
    if (!before) return [];
    const fresh = await this.read(branch).catch(() => undefined);
    if (!fresh) {
      // The editor reports a failure that it meets by asking.
      branch.children = undefined;
      return [branch];
    }
    const known = new Map(before.map((child) => [child.row.id, child]));
    const children: Listed[] = [];
    const changed: Branch[] = [];
    for (const latest of fresh) {
      const child = known.get(latest.row.id) ?? latest;
      const looksOther = child.look !== latest.look;
      // The editor knows a node by its identity, and hands that very object to commands.
      Object.assign(child.node, latest.node);
      children.push(Object.assign(child, { row: latest.row, look: latest.look }));
      const below = await this.update(child);
      changed.push(...(looksOther ? [child] : below));
    }
    branch.children = children;
    const sameList = children.length === before.length && children.every((child, index) => child === before[index]);
    return sameList ? changed : [branch];
  }

  private async read(branch: Branch): Promise<Listed[]> {
    const nodes = await this.readChildren(branch.node);
    return Promise.all(nodes.map(async (node) => this.list(node, await node.item())));
  }

  private list(node: TreeNode, row: TreeRow): Listed {
    const listed = { node, row, look: JSON.stringify(row) };
    this.listed.set(node, listed);
    return listed;
  }

  private branchOf(node: TreeNode | undefined): Branch {
    return node ? (this.listed.get(node) ?? { node }) : this.root;
  }
}
