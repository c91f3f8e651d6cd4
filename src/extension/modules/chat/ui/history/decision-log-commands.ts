import * as vscode from 'vscode';
import type { DecisionView } from '../../backend';
import type { Commands } from '../commands/commands';
import type { WindowParts } from '../commands/parts';
import { age, oneLine } from '../wording';
import { decisionLooks } from './decision-looks';
import { DecisionsTree, type ShownFilter } from './decisions-tree';

/** Filtering the log of decisions, and exporting it. */
export function decisionLogCommands({ window, decisions }: WindowParts): Commands {
  async function askSession(): Promise<ShownFilter | undefined> {
    const { sessions } = await window.workspace();
    const items = (await sessions.list()).map(({ id, title, updatedAt }) => ({
      label: oneLine(title),
      description: age(updatedAt),
      change: { session: id, title },
    }));
    const any = { label: 'Any Session', change: { session: undefined, title: undefined } };
    return (await vscode.window.showQuickPick([any, ...items], { placeHolder: 'From which session?' }))?.change;
  }

  return {
    async filterDecisions() {
      const { kind, title, words } = decisions.filter;
      const fields = [
        { label: 'Kind', description: kind ? decisionLooks[kind].plural : 'any', ask: askKind },
        { label: 'Session', description: oneLine(title ?? 'any'), ask: askSession },
        { label: 'Words', description: oneLine(words ?? 'any'), ask: () => askWords(words) },
      ];
      const field = await vscode.window.showQuickPick(fields, { placeHolder: 'Filter the decisions by what?' });
      const change = await field?.ask();
      if (!change) return;
      decisions.setFilter({ ...decisions.filter, ...change });
      await vscode.commands.executeCommand(`${DecisionsTree.id}.focus`);
    },

    clearDecisionFilter: () => decisions.setFilter({}),

    async exportDecisions() {
      const { history } = await window.workspace();
      const content = await history.decisionsMarkdown(decisions.filter);
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
    },
  };
}

async function askKind(): Promise<ShownFilter | undefined> {
  const kinds = Object.keys(decisionLooks) as DecisionView['kind'][];
  const items = kinds.map((kind) => ({ label: decisionLooks[kind].plural, change: { kind } }));
  const any = { label: 'Any Kind', change: { kind: undefined } };
  return (await vscode.window.showQuickPick([any, ...items], { placeHolder: 'Of which kind?' }))?.change;
}

async function askWords(value: string | undefined): Promise<ShownFilter | undefined> {
  const words = await vscode.window.showInputBox({ prompt: 'Words that a decision must have', value });
  return words === undefined ? undefined : { words: words.trim() || undefined };
}
