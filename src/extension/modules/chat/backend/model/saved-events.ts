/* The events of a session that another program keeps here. */
import * as z from 'zod';
import { messagesOfAgentItem } from './agent-item';
import type { FrameworkMessage } from './saved-message';
import { messagesOfThreadList, threadEvents } from './thread-events';

export const frameworkEvents = [
  /** An item of the OpenAI Agents SDK, as it is. With `startsOver`, the earlier ones are no longer in the conversation. */
  z.object({ type: z.literal('item-added'), item: z.unknown(), startsOver: z.literal(true).optional() }),
  /** Takes back the last item that is still there. */
  z.object({ type: z.literal('item-popped') }),
  ...threadEvents,
] as const;

/** Something that another program stored in its session. */
export type FrameworkEvent = z.infer<(typeof frameworkEvents)[number]>;

const types: readonly string[] = frameworkEvents.map(({ shape }) => shape.type.value);

/** Tells whether it is another program that stores such events. */
export function isFrameworkEvent<Event extends { readonly type: string }>(
  event: Event,
): event is Event & FrameworkEvent {
  return types.includes(event.type);
}

/** The messages that an event adds to its session's transcript. */
export function frameworkMessagesOf(event: { readonly type: string }): FrameworkMessage[] {
  if (!isFrameworkEvent(event)) return [];
  switch (event.type) {
    case 'item-added':
      return messagesOfAgentItem(event.item);
    case 'thread-list':
      return messagesOfThreadList(event);
    case 'thread-text':
    case 'thread-checkpoint':
    case 'thread-writes':
    case 'item-popped':
      return [];
  }
}
