import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { age } from '../../../../../shared/wording';
import type { DecisionView, History, HistoryHit, LineOrigin } from '../../backend';
import type { Commands, WindowParts } from '../commands';
import { notify, withProgress } from '../notifications';
import { heading } from '../picker';
import { workspacePathOf } from '../review/uris';
import { oneLine } from '../row-text';
import { decisionLooks, DecisionsTree, type ShownFilter } from './decisions-tree';
import { pastUri } from './past-documents';

/** A place in a session's conversation. */
interface ConversationPlace {
  readonly session: string;
  readonly place: string;
  /** What is there, such as `decision`. */
  readonly kind?: string;
  /** False if a restore is known to have taken it out. */
  readonly inConversation?: boolean;
  /** The worker or the reviewer whose conversation it is. */
  readonly agent?: string;
}

/** Finding things in the history, and going to them. */
export function lookupCommands({ window, chat }: WindowParts): Commands {
  async function show(found: ConversationPlace | undefined): Promise<void> {
    if (!found) return;
    try {
      if (found.inConversation === false) offerFork(found);
      else await chat.reveal(found.session, found.place, { duringCall: found.kind === 'decision' });
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      offerFork(found);
    }
  }

  return {
    async searchHistory() {
      const { history } = await window.workspace();
      await show(await pickHit(history));
    },

    async why() {
      const editor = vscode.window.activeTextEditor;
      const workspace = await window.workspace();
      const path = await workspacePathOf(workspace, editor?.document.uri);
      if (!editor || path === undefined) {
        notify('info', "Put the cursor on a line of one of this workspace's files first.");
        return;
      }
      const line = editor.selection.active.line + 1;
      const origin = await withProgress('Following the line back', () => workspace.history.why(path, line));
      if (origin.author === 'agent') await show(await pickOrigin(origin));
      else notify('info', origin.explanation, { title: 'Search History', command: 'greenroom.searchHistory' });
    },

    async showPlace({ session, place, kind }) {
      if (session !== undefined && place !== undefined) await show({ session, place, kind });
    },

    async showRequest({ place }) {
      if (place === undefined) return;
      await vscode.window.showTextDocument(pastUri(`Request ${place}.txt`, { kind: 'request', place }));
    },
  };
}

function offerFork({ session, place, agent }: ConversationPlace): void {
  if (agent !== undefined) {
    notify('info', `That is no longer in the conversation of ${agent}.`);
    return;
  }
  const fork = { title: 'Fork from There', command: 'greenroom.forkSession', argument: { session, place } };
  const message = 'A restore took that out of its conversation. A fork can bring it back.';
  notify('info', message, ...(vscode.workspace.isTrusted ? [fork] : []));
}

type HitItem = vscode.QuickPickItem & { readonly hit?: HistoryHit };

const typingPauseMs = 120;
/** A row is about 80 characters wide, and the first match must be among them. */
const charactersBeforeMatch = 40;

const hitLooks: Record<HistoryHit['kind'], { readonly name: string; readonly icon: string }> = {
  prompt: { name: 'your message', icon: 'account' },
  response: { name: 'response', icon: 'comment' },
  files: { name: 'files', icon: 'file' },
  decision: { name: 'decision', icon: 'law' },
  report: { name: 'report', icon: 'note' },
  review: { name: 'review', icon: 'eye' },
  comment: { name: 'your comment', icon: 'comment-discussion' },
};

/** Searches as the user types, and gives the hit that they pick. */
function pickHit(history: History): Promise<HistoryHit | undefined> {
  const picker = vscode.window.createQuickPick<HitItem>();
  picker.title = 'Search History';
  picker.placeholder = 'Words from messages, decisions or file names, in any session';
  let timer: NodeJS.Timeout | undefined;
  /** Advances whenever the searches under way become stale. */
  let generation = 0;

  function forgetSearches(): void {
    clearTimeout(timer);
    generation += 1;
  }

  async function search(words: string): Promise<void> {
    const started = generation;
    const items = await searchItems(history, words);
    if (started !== generation) return;
    picker.items = items;
    picker.busy = false;
  }

  picker.onDidChangeValue((words) => {
    forgetSearches();
    picker.items = [];
    picker.busy = words.trim() !== '';
    if (picker.busy) timer = setTimeout(() => void search(words), typingPauseMs);
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const hit = picker.selectedItems[0]?.hit;
      if (!hit) return;
      resolve(hit);
      picker.hide();
    });
    picker.onDidHide(() => {
      forgetSearches();
      picker.dispose();
      resolve(undefined);
    });
    picker.show();
  });
}

async function searchItems(history: History, words: string): Promise<HitItem[]> {
  try {
    const hits = await history.search(words);
    return hits.length > 0 ? hits.map(hitItem) : [{ label: 'Nothing has all of these words.', alwaysShow: true }];
  } catch (error) {
    return [{ label: "$(error) Couldn't search", detail: oneLine(messageOf(error)), alwaysShow: true }];
  }
}

function hitItem(hit: HistoryHit): HitItem {
  const { name, icon } = hitLooks[hit.kind];
  const facts = [
    hit.title,
    hit.agent,
    hit.agent !== undefined && hit.kind === 'prompt' ? 'message' : name,
    age(hit.at),
    !hit.inConversation && 'taken out by a restore',
  ];
  return {
    hit,
    label: oneLine(fromFirstMatch(hit)),
    detail: oneLine(facts.filter(Boolean).join(' · ')),
    iconPath: new vscode.ThemeIcon(icon),
    // The editor's own filter knows nothing of accents or of words in another order.
    alwaysShow: true,
  };
}

function fromFirstMatch({ snippet, highlights }: HistoryHit): string {
  const start = highlights[0]?.[0] ?? 0;
  const before = Array.from(snippet.slice(0, start));
  if (before.length <= charactersBeforeMatch) return snippet;
  const wholeWords = before
    .slice(-charactersBeforeMatch)
    .join('')
    .replace(/^\S*\s/, '');
  return `…${wholeWords}${snippet.slice(start)}`;
}

type OriginItem = vscode.QuickPickItem & { readonly found?: ConversationPlace };

/** Shows the session, prompt and decisions behind a line, and gives the one that the user wants to read. */
async function pickOrigin(origin: LineOrigin & { author: 'agent' }): Promise<ConversationPlace | undefined> {
  const task = origin.task && `Task ${origin.task.id}: ${origin.task.title}`;
  const call = origin.call && `${origin.call.name} ${origin.call.subject}`;
  const facts = [task, call, `In the session "${origin.title}"`, `flushed ${age(origin.flushedAt)}`];
  const items: OriginItem[] = [
    heading('Prompt'),
    {
      found: origin,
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
    title: `${origin.agent ?? origin.call?.agent ?? 'An agent'} wrote line ${origin.line} of ${origin.path}`,
    placeHolder: 'Pick one to read it in the conversation',
    matchOnDetail: true,
  });
  return picked?.found;
}

function decisionItem(decision: DecisionView): OriginItem {
  const { name, icon } = decisionLooks[decision.kind];
  return {
    found: decision,
    label: oneLine(decision.subject),
    description: oneLine(decision.kind === 'decision' ? decision.choice : `${name} by ${decision.by}`),
    detail: oneLine(decision.kind === 'decision' ? decision.reasoning : (decision.comment ?? '')),
    iconPath: new vscode.ThemeIcon(icon),
  };
}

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
