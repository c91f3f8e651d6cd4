import type { SessionEvent } from '../model/events';
import type { SessionState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import { fitInbox } from './context/fit';
import { headlineOf } from './excerpt';
import { mayHaveRun } from './tools/run-command';

/** The events that start a turn with the user's message. */
export function turnEvents(
  { work, title, checkpointed }: SessionState,
  message: InboxMessage,
  room: number,
): SessionEvent[] {
  // Tasks are too much work to lose to a remark, so it waits for them. Calling them off is a step of its own.
  if (work.delegation) return [{ type: 'message-queued', message }];
  const headline = headlineOf(message.text);
  const events: SessionEvent[] = [];
  if (title === undefined) events.push({ type: 'session-renamed', title: headline });
  if (!checkpointed) events.push({ type: 'checkpoint-made', reason: 'turn', label: `Before “${headline}”` });
  // Only Resume runs what an earlier run left undone; a new message may well be meant to call it off.
  for (const [index, { id }] of work.calls.entries()) {
    const started = index === 0 ? work.commandStarted : undefined;
    const output = started ? mayHaveRun(started) : 'The call was not run, because the user sent a new message first.';
    events.push({ type: 'call-finished', callId: id, output, failed: true, changed: [] });
  }
  return [...events, { type: 'messages-sent', messages: fitInbox([...work.inbox, message], room) }];
}
