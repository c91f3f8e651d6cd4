import type { SessionEvent } from './events';
import { frameworkMessagesOf } from './framework-events';
import { messageText } from './messages';

/** What a search of the history should find an event by: messages, decisions and file names. */
export function searchableText(event: SessionEvent): string | undefined {
  const text = partsOf(event).filter(Boolean).join('\n');
  return text === '' ? undefined : text;
}

function partsOf(event: SessionEvent): (string | undefined)[] {
  switch (event.type) {
    case 'messages-sent':
      return event.messages.flatMap((message) =>
        message.from === 'user' ? [messageText(message), ...message.attachments.map(({ path }) => path)] : [],
      );
    case 'response-finished':
      return event.parts.map((part) => (part.type === 'text' ? part.text : undefined));
    case 'call-finished':
      return event.changed;
    case 'decision-recorded':
      return [event.title, event.choice, event.reasoning, ...event.alternatives];
    case 'hunks-decided':
      return [event.reason];
    case 'report-submitted':
      return [event.report.changes, event.report.decisions, event.report.evidence, event.report.deviations];
    case 'review-submitted':
      return [event.review.comments];
    case 'gate-answered':
      return [event.comment];
    default:
      return frameworkMessagesOf(event).map((message) =>
        message.role === 'user' || message.role === 'assistant' ? message.text : undefined,
      );
  }
}
