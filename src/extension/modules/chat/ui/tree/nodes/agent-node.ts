import * as vscode from 'vscode';
import type { TreeRow, TreeNode } from './tree-node';

/** The conversation of a worker or a reviewer. A fork lists its original's agents too, so `under` is part of the id. */
export class AgentNode implements TreeNode {
  constructor(
    private readonly under: string,
    private readonly agentSession: string,
    private readonly name: string,
    private readonly description: string,
  ) {}

  item(): TreeRow {
    const { under, agentSession: session, name, description } = this;
    return {
      id: `${under} agent ${session}`,
      label: name,
      description,
      accessibilityInformation: { label: `${name}, ${description}` },
      iconPath: new vscode.ThemeIcon('comment-discussion'),
      command: { title: 'Open Session', command: 'greenroom.openSession', arguments: [{ session }] },
    };
  }
}
