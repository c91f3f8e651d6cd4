import * as vscode from 'vscode';
import { messageOf, type History, type HistoryHit } from '../../backend';
import { age, oneLine } from '../wording';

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
export function pickHit(history: History): Promise<HistoryHit | undefined> {
  const picker = vscode.window.createQuickPick<HitItem>();
  picker.title = 'Search History';
  picker.placeholder = 'Words from messages, decisions or file names, in any session';
  let timer: NodeJS.Timeout | undefined;
  /** Advances whenever the searches under way become stale. */
  let turn = 0;

  function forgetSearches(): void {
    clearTimeout(timer);
    turn += 1;
  }

  async function search(words: string): Promise<void> {
    const mine = turn;
    const items = await itemsFor(history, words);
    if (mine !== turn) return;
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

async function itemsFor(history: History, words: string): Promise<HitItem[]> {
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
