/*
 * Comments at gates that are not sent yet. They are kept in the page's own storage, which needs no extension host and
 * outlives the page. The state that the editor keeps for a page goes with its tab, and a dead host's tabs are replaced.
 */
import type { GateView } from '../extension/modules/chat/backend/workspace/views';

const key = 'greenroom.comments';

/** A gate that is answered elsewhere leaves its draft behind, so only the latest are kept. */
const mostDrafts = 50;

/** Fills `input` with the unsent comment on `gate`, and keeps what is typed into it. */
export function keepComment(input: HTMLInputElement | HTMLTextAreaElement, gate: GateView): void {
  input.value = new Map(drafts()).get(topicOf(gate)) ?? '';
  input.addEventListener('input', () => save(gate, input.value));
}

/** Call it once the answer is stored, and no sooner: one that was sent to a dead host never arrives. */
export function forgetComment(gate: GateView): void {
  save(gate, '');
}

/** A gate that was voided comes back under a new id, so a draft belongs to the agent that asks. */
function topicOf({ kind, task, session }: GateView): string {
  return `${kind} ${task?.worker ?? session}`;
}

function save(gate: GateView, text: string): void {
  const others = drafts().filter(([topic]) => topic !== topicOf(gate));
  localStorage.setItem(
    key,
    JSON.stringify(text === '' ? others : [...others, [topicOf(gate), text]].slice(-mostDrafts)),
  );
}

function drafts(): [topic: string, text: string][] {
  return JSON.parse(localStorage.getItem(key) ?? '[]') as [string, string][];
}
