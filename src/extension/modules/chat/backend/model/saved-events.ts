/* The events of a session that another program keeps here. */
import * as z from 'zod';
import { messagesOfItem } from './agent-item';
import type { SavedMessage } from './saved-message';
import { messagesOfThreadList, threadEvents } from './thread-events';

export const savedEvents = [
  /** An item of the OpenAI Agents SDK, as it is. With `startsOver`, the earlier ones are no longer in the conversation. */
  z.object({ type: z.literal('item-added'), item: z.unknown(), startsOver: z.literal(true).optional() }),
  /** Takes back the last item that is still there. */
  z.object({ type: z.literal('item-popped') }),
  ...threadEvents,
] as const;

/** Something that another program stored in its session. */
export type SavedEvent = z.infer<(typeof savedEvents)[number]>;

const types: readonly string[] = savedEvents.map(({ shape }) => shape.type.value);

/** Tells whether it is another program that stores such events. */
export function isSavedEvent<Event extends { readonly type: string }>(event: Event): event is Event & SavedEvent {
  return types.includes(event.type);
}

/** The messages that an event adds to its session's transcript. */
export function savedMessagesOf(event: { readonly type: string }): SavedMessage[] {
  if (!isSavedEvent(event)) return [];
  switch (event.type) {
    case 'item-added':
      return messagesOfItem(event.item);
    case 'thread-list':
      return messagesOfThreadList(event);
    case 'thread-text':
    case 'thread-checkpoint':
    case 'thread-writes':
    case 'item-popped':
      return [];
  }
}
