import type { SessionView, TranscriptItem } from '../../extension/modules/chat/backend/workspace/views';
import { stagedSummary, statusNotice } from '../wording';

/** What a screen reader says when a session's status changes. A response is read once it is whole, not as it streams. */
export function announcement(view: SessionView, items: readonly TranscriptItem[]): string {
  if (view.gate?.task) return `${view.gate.task.owner} waits for your approval. ${view.gate.subject}`;
  if (view.status === 'running') return 'The agent is working.';
  const standing = statusNotice(view);
  if (standing) return `${standing.title}. ${standing.detail}`;
  if (view.status !== 'completed') return '';
  const response = items.findLast((item) => item.kind === 'assistant')?.text;
  return ['The agent has finished.', response, view.stagedFiles > 0 && `${stagedSummary(view)}.`]
    .filter(Boolean)
    .join(' ');
}
