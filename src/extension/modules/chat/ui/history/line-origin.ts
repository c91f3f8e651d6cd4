import * as vscode from 'vscode';
import type { DecisionView, LineOrigin } from '../../backend';
import { heading } from '../commands/picker';
import { age, oneLine } from '../wording';
import { decisionLooks } from './decision-looks';

/** A place in a session's conversation. */
export interface ConversationPlace {
  readonly session: string;
  readonly place: string;
  /** What is there, such as `decision`. */
  readonly kind?: string;
  /** False if a restore is known to have taken it out. */
  readonly inConversation?: boolean;
  /** The worker or the reviewer whose conversation it is. */
  readonly agent?: string;
}

type OriginItem = vscode.QuickPickItem & { readonly spot?: ConversationPlace };

/** Shows the session, prompt and decisions behind a line, and gives the one that the user wants to read. */
export async function pickOrigin(origin: LineOrigin & { author: 'agent' }): Promise<ConversationPlace | undefined> {
  const task = origin.task && `Task ${origin.task.id}: ${origin.task.title}`;
  const facts = [task, `In the session "${origin.title}"`, `flushed ${age(origin.flushedAt)}`];
  const items: OriginItem[] = [
    heading('Prompt'),
    {
      spot: origin,
      // A guest's prompt is unknown.
      label: oneLine(origin.prompt || origin.title),
      detail: oneLine(facts.filter(Boolean).join(' · ')),
      iconPath: new vscode.ThemeIcon('comment-discussion'),
    },
    heading('Decisions'),
    ...origin.decisions.map(decisionItem),
    heading('Earlier decisions'),
    ...origin.earlierDecisions.map(decisionItem),
  ];
  const picked = await vscode.window.showQuickPick(items, {
    title: `${origin.agent ?? 'An agent'} wrote line ${origin.line} of ${origin.path}`,
    placeHolder: 'Pick one to read it in the conversation',
    matchOnDetail: true,
  });
  return picked?.spot;
}

function decisionItem(decision: DecisionView): OriginItem {
  const { name, icon } = decisionLooks[decision.kind];
  return {
    spot: decision,
    label: oneLine(decision.subject),
    description: oneLine(decision.kind === 'decision' ? decision.choice : `${name} by ${decision.by}`),
    detail: oneLine(decision.kind === 'decision' ? decision.reasoning : (decision.comment ?? '')),
    iconPath: new vscode.ThemeIcon(icon),
  };
}
