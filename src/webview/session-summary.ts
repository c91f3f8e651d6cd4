import type { SessionView, TranscriptItem } from '../extension/modules/chat/backend/workspace/views';
import { costInWords, tokensInWords } from '../shared/wording';

/** Why a session is not simply running or done. */
export interface StatusNotice {
  readonly tone: 'info' | 'warning' | 'error';
  readonly title: string;
  readonly detail: string;
}

const full = new Intl.NumberFormat('en');

/** What to tell the user about a session that stopped short. Undefined if it is running or has nothing left to do. */
export function statusNotice({ status, reason, resumable }: SessionView): StatusNotice | undefined {
  const unfinished = 'The agent has not finished.';
  switch (status) {
    case 'running':
    case 'completed':
      return undefined;
    case 'idle':
      return resumable ? { tone: 'info', title: 'Not finished', detail: 'The agent has work left.' } : undefined;
    case 'paused':
      return { tone: 'info', title: 'Paused', detail: reason ?? unfinished };
    case 'waiting':
      return { tone: 'warning', title: 'Waiting', detail: reason ?? unfinished };
    case 'interrupted':
      return { tone: 'warning', title: 'Interrupted', detail: reason ?? `${unfinished} Its steps so far are saved.` };
    case 'failed':
      return { tone: 'error', title: 'Failed', detail: reason ?? unfinished };
    case 'damaged':
      return {
        tone: 'error',
        title: 'Damaged',
        detail: reason ?? 'Run "Greenroom: Check Store" to see what can be saved.',
      };
  }
}

/** Such as "3 files staged, 1 in conflict". */
export function stagedSummary({ stagedFiles, conflicts }: SessionView): string {
  const staged = `${full.format(stagedFiles)} ${stagedFiles === 1 ? 'file' : 'files'} staged`;
  return conflicts > 0 ? `${staged}, ${full.format(conflicts)} in conflict` : staged;
}

/** Such as "12.3K tokens". Empty if the server counted none. */
export function usageInShort(usage: SessionView['usage']): string {
  return usage.inputTokens + usage.outputTokens > 0 ? tokensInWords(usage) : '';
}

/** The exact counts, one sentence a line. */
export function usageInFull(usage: SessionView['usage'], context?: SessionView['context']): string {
  const { inputTokens, outputTokens, cachedTokens, cost } = usage;
  const cached = cachedTokens ? ` (${full.format(cachedTokens)} from the cache)` : '';
  return [
    context && `The context holds ${full.format(context.tokens)} of ${full.format(context.window)} tokens.`,
    inputTokens + outputTokens > 0 &&
      `${full.format(inputTokens)} tokens sent${cached} and ${full.format(outputTokens)} received.`,
    cost !== undefined && `Estimated cost: ${costInWords(cost)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** What a screen reader says when a session's status changes. A response is read once it is whole, not as it streams. */
export function announcement(view: SessionView, items: readonly TranscriptItem[]): string {
  if (view.gate?.kind === 'question') return `${view.gate.task?.owner ?? 'The agent'} asks: ${view.gate.subject}`;
  if (view.gate?.task) return `${view.gate.task.owner} waits for your approval. ${view.gate.subject}`;
  if (view.status === 'running') return 'The agent is working.';
  const notice = statusNotice(view);
  if (notice) return `${notice.title}. ${notice.detail}`;
  if (view.status !== 'completed') return '';
  const response = items.findLast((item) => item.kind === 'assistant')?.text;
  return ['The agent has finished.', response, view.stagedFiles > 0 && `${stagedSummary(view)}.`]
    .filter(Boolean)
    .join(' ');
}
