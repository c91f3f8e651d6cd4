/*
 * Comments at gates that are not sent yet. They are kept in the page's own storage, which needs no extension host and
 * outlives the page. The state that the editor keeps for a page goes with its tab, and a dead host's tabs are replaced.
 */
import type { GateView } from '../extension/modules/chat/backend/workspace/views';

const key = 'greenroom.comments';

/** A gate that is answered elsewhere leaves its draft behind, so only the latest are kept. */
const mostDrafts = 50;

/** `sent` is what the text was when an answer went off with it. */
type Draft = [topic: string, text: string, sent?: string];

/** Fills `input` with the unsent comment on `gate`, and keeps what is typed into it, or into another page's card. */
export function keepComment(input: HTMLInputElement | HTMLTextAreaElement, gate: GateView): void {
  const fill = (): void => {
    const { text } = draftOn(gate);
    if (input.value !== text) input.value = text;
  };
  const follow = (): void => {
    if (input.isConnected && !input.readOnly) fill();
    else window.removeEventListener('storage', follow);
  };
  fill();
  window.addEventListener('storage', follow);
  input.addEventListener('input', () => save(gate, input.value, draftOn(gate).sent));
}

/** Notes that the comment has gone with an answer, or that it has not after all. Every page that shows the gate must know. */
export function markComment(gate: GateView, isSent: boolean): void {
  const { text } = draftOn(gate);
  save(gate, text, isSent ? text : '');
}

/** For when the gate is closed: gives what was typed and not sent, to the first page that asks. */
export function takeUnsentComment(gate: GateView): string {
  const { text, sent } = draftOn(gate);
  forgetComment(gate);
  return text.startsWith(sent) ? text.slice(sent.length) : text;
}

/** Call it once the answer is stored, and no sooner: one that was sent to a dead host never arrives. */
export function forgetComment(gate: GateView): void {
  save(gate, '');
}

/** A gate that was voided comes back under a new id, so a draft belongs to the agent that asks. */
function topicOf({ kind, task, session }: GateView): string {
  return `${kind} ${task?.worker ?? session}`;
}

function draftOn(gate: GateView): { text: string; sent: string } {
  const [, text = '', sent = ''] = drafts().find(([topic]) => topic === topicOf(gate)) ?? [];
  return { text, sent };
}

function save(gate: GateView, text: string, sent = ''): void {
  const others = drafts().filter(([topic]) => topic !== topicOf(gate));
  localStorage.setItem(
    key,
    JSON.stringify(text === '' ? others : [...others, [topicOf(gate), text, sent]].slice(-mostDrafts)),
  );
}

function drafts(): Draft[] {
  return JSON.parse(localStorage.getItem(key) ?? '[]') as Draft[];
}
