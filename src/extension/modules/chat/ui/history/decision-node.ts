import * as vscode from 'vscode';
import type { DecisionView } from '../../backend';
import type { TreeRow, TreeNode } from '../tree/nodes/tree-node';
import { age, oneLine } from '../wording';
import { decisionLooks } from './decision-looks';

/** A choice by the agent or by a person. */
export class DecisionNode implements TreeNode {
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
