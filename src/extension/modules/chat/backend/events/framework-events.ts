/* The events that the OpenAI Agents SDK and LangGraph store. LangGraph calls a conversation a thread. */
import * as z from 'zod';
import { messagesOfAgentItem, messagesOfLangChainItem, type FrameworkMessage } from './framework-messages';

export const deltaSchema = z.array(z.union([z.string(), z.tuple([z.int().min(0), z.int().min(0)])]));

/** A text as its pieces in order: each is new text, or the `[start, length]` of a part of an earlier text. */
export type Delta = z.infer<typeof deltaSchema>;

/**
 * Where a value is. A string is the serialized value itself, and a positive number the position of its event. A negative
 * one counts back from the event that holds it, as events do not know their positions until they are stored.
 */
const valueRef = z.union([z.string(), z.number().int()]);

const ofCheckpoint = {
  namespace: z.string(),
  checkpoint: z.string(),
  /** The greatest checkpoint id in this event or an earlier one, so a search backwards for a greater one can stop here. */
  greatest: z.string(),
};

const ofValue = {
  /** How many versions of the value came before this one. */
  version: z.number().int().nonnegative(),
  /** The position of the earlier version that `delta` applies to. */
  base: z.number().int().positive().optional(),
  delta: deltaSchema,
};

/** Its delta copies and adds characters. */
const graphText = z.object({ type: z.literal('thread-text'), ...ofValue });

/** Its delta copies and adds whole items. */
const graphList = z.object({
  type: z.literal('thread-list'),
  ...ofValue,
  /** The indices in `delta` of the items that are new to the conversation. */
  shown: z.array(z.number().int()),
});

const graphCheckpoint = z.object({
  type: z.literal('thread-checkpoint'),
  ...ofCheckpoint,
  parent: z.string().optional(),
  /** The checkpoint without its channels' values. */
  header: z.string(),
  metadata: z.string(),
  channels: z.array(z.tuple([z.string(), valueRef])),
});

const graphWrites = z.object({
  type: z.literal('thread-writes'),
  ...ofCheckpoint,
  task: z.string(),
  path: z.string(),
  writes: z.array(z.object({ channel: z.string(), index: z.number().int(), value: valueRef })),
});

/** A value, or where it is stored. */
export type ValueRef = z.infer<typeof valueRef>;
/** One version of a channel's value, or a task's long write. */
export type GraphValueEvent = z.infer<typeof graphText | typeof graphList>;
/** A graph's state after a step. */
export type GraphCheckpointEvent = z.infer<typeof graphCheckpoint>;
/** What a task wrote while its step was under way. */
export type GraphWritesEvent = z.infer<typeof graphWrites>;

export const frameworkEvents = [
  /** An item of the OpenAI Agents SDK, as it is. With `startsOver`, the earlier ones are no longer in the conversation. */
  z.object({ type: z.literal('item-added'), item: z.unknown(), startsOver: z.literal(true).optional() }),
  /** Takes back the last item that is still there. */
  z.object({ type: z.literal('item-popped') }),
  graphText,
  graphList,
  graphCheckpoint,
  graphWrites,
] as const;

/** Something that a framework stored in its session. */
export type FrameworkEvent = z.infer<(typeof frameworkEvents)[number]>;

const types: readonly string[] = frameworkEvents.map(({ shape }) => shape.type.value);

/** Tells whether an event is a framework's, and not Greenroom's own. */
function isFrameworkEvent<Event extends { readonly type: string }>(event: Event): event is Event & FrameworkEvent {
  return types.includes(event.type);
}

/** The messages that an event adds to its session's transcript. */
export function frameworkMessagesOf(event: { readonly type: string }): FrameworkMessage[] {
  if (!isFrameworkEvent(event)) return [];
  switch (event.type) {
    case 'item-added':
      return messagesOfAgentItem(event.item);
    case 'thread-list':
      return event.shown.flatMap((index) => {
        const item = event.delta[index];
        return typeof item === 'string' ? messagesOfLangChainItem(item) : [];
      });
    case 'thread-text':
    case 'thread-checkpoint':
    case 'thread-writes':
    case 'item-popped':
      return [];
  }
}
