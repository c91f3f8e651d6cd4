/*
 * Which events are decisions, and what they say. The history, `why`, `recall` and the knowledge graph all take their
 * decisions from here.
 */
import type { EventOf, Logged, SessionEvent } from './events';
import type { Place } from './place';
import { taskId } from './tasks';
import { traitsOf, type EventReadBy } from './traits';

/** How a report says that it has none. */
const NO_DECISIONS = /^(none|n\/a|-)?\.?$/i;

/** A choice by an agent or by a person. */
export type Decision = {
  /** What was decided on: the decision's title, the command line, the task, or the rejected hunks as `path:line`. */
  readonly subject: string;
  /** A person's login name, or a guest's or a reviewer's name. Absent if the session's own agent decided. */
  readonly by?: string;
} & (
  | {
      readonly kind: 'decision';
      readonly choice: string;
      /** Empty for the technical decisions of a report, and for a person's answer to a question. */
      readonly reasoning: string;
      readonly alternatives: readonly string[];
    }
  | { readonly kind: 'approval' | 'denial'; readonly comment?: string }
  | {
      readonly kind: 'rejection';
      readonly hunks: readonly { readonly path: string; readonly line: number }[];
      readonly comment?: string;
    }
);

/** What each kind of decision is called where it is written out. */
export const decisionHeadings: Record<Decision['kind'], string> = {
  decision: 'Decision',
  approval: 'Approved',
  denial: 'Denied',
  rejection: 'Rejected',
};

/** Reads the event at a place, to which another event refers. */
export type EventLookup = (place: Place) => Promise<Logged | undefined>;

/** The decision that an event holds, if it holds one. */
export async function decisionOf(event: Logged, lookUp: EventLookup): Promise<Decision | undefined> {
  if (!mayHoldDecision(event)) return undefined;
  const { session } = event;
  switch (event.type) {
    case 'decision-recorded': {
      const { title: subject, choice, reasoning, alternatives, guest: by } = event;
      return { kind: 'decision', subject, choice, reasoning, alternatives, by };
    }
    case 'report-submitted': {
      const choice = event.report.decisions;
      if (NO_DECISIONS.test(choice.trim())) return undefined;
      const first = await lookUp({ session, position: 1 });
      const worker = first?.type === 'session-forked' && first.post;
      const subject = worker ? `Report on task ${taskId(worker.task)}` : 'Report';
      return { kind: 'decision', subject, choice, reasoning: '', alternatives: [] };
    }
    case 'gate-answered': {
      const { gate, approved, comment, by } = event;
      const question = await lookUp({ session, position: gate });
      const subject = question?.type === 'gate-opened' ? question.subject : '';
      if (question?.type === 'gate-opened' && question.kind === 'question' && approved) {
        const alternatives = (question.options ?? []).filter((option) => option !== comment?.split('\n', 1)[0]);
        return { kind: 'decision', subject, choice: comment ?? '', reasoning: '', alternatives, by };
      }
      return { kind: approved ? 'approval' : 'denial', subject, comment, by };
    }
    case 'hunks-decided': {
      if (event.decision !== 'reject') return undefined;
      const hunks = event.hunks.map(({ path, line }) => ({ path, line }));
      const subject = hunks.map(({ path, line }) => `${path}:${line}`).join(', ');
      return { kind: 'rejection', subject, hunks, comment: event.reason, by: event.by };
    }
    // This mostly repeats the answer at the worker's gate. The history lists it where that log has no such answer.
    case 'task-ended':
      return undefined;
  }
}

function mayHoldDecision(event: Logged): event is EventReadBy<'decisions'> {
  return traitsOf(event.type).readBy.includes('decisions');
}

/** The positions of the events in the step that `undo` took back, if that rejected hunks. They hold no decision any more. */
export async function takenBackBy(undo: Logged<EventOf<'review-step-undone'>>, lookUp: EventLookup): Promise<number[]> {
  const step = undo.rejected > 0 ? await lookUp({ session: undo.session, position: undo.step }) : undefined;
  return Array.from({ length: step?.type === 'review-step' ? step.events : 0 }, (_, index) => undo.step + 1 + index);
}

/** What a decision says besides its subject, as labels and texts. Empty texts are left out. */
export function decisionDetails(decision: Decision): (readonly [label: string, text: string])[] {
  if (decision.kind !== 'decision') return decision.comment ? [['Comment', decision.comment]] : [];
  const { choice, reasoning, alternatives } = decision;
  const others = alternatives.map((text) => ['Alternative', text] as const);
  return [['Choice', choice] as const, ['Reasoning', reasoning] as const, ...others].filter(([, text]) => text !== '');
}

/** Tells whether an event starts a turn. An agent's decision concerns the files that changed in its turn. */
export function startsTurn(event: SessionEvent): boolean {
  if (event.type === 'messages-sent') return event.messages.some(({ from }) => from === 'user');
  return event.type === 'checkpoint-restored';
}
