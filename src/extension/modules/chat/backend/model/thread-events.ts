/* The events of a LangGraph thread. Values are text that the graph's serializer made: see `serialized.ts`. */
import * as z from 'zod';
import { deltaSchema } from './delta';
import { messagesOfLangChainItem } from './langchain-messages';
import type { FrameworkMessage } from './saved-message';

/**
 * Where a value is. A string is the value itself, and a positive number the position of its event. A negative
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
const threadText = z.object({ type: z.literal('thread-text'), ...ofValue });

/** Its delta copies and adds whole items. */
const threadList = z.object({
  type: z.literal('thread-list'),
  ...ofValue,
  /** The indices in `delta` of the items that are new to the conversation. */
  shown: z.array(z.number().int()),
});

const threadCheckpoint = z.object({
  type: z.literal('thread-checkpoint'),
  ...ofCheckpoint,
  parent: z.string().optional(),
  /** The checkpoint without its channels' values. */
  header: z.string(),
  metadata: z.string(),
  channels: z.array(z.tuple([z.string(), valueRef])),
});

const threadWrites = z.object({
  type: z.literal('thread-writes'),
  ...ofCheckpoint,
  task: z.string(),
  path: z.string(),
  writes: z.array(z.object({ channel: z.string(), index: z.number().int(), value: valueRef })),
});

/** The schemas of a thread's events. */
export const threadEvents = [threadText, threadList, threadCheckpoint, threadWrites] as const;

/** A value, or where it is stored. */
export type ValueRef = z.infer<typeof valueRef>;
/** One version of a channel's value, or a task's long write. */
export type GraphValueEvent = z.infer<typeof threadText | typeof threadList>;
/** A graph's state after a step. */
export type GraphCheckpointEvent = z.infer<typeof threadCheckpoint>;
/** What a task wrote while its step was under way. */
export type GraphWritesEvent = z.infer<typeof threadWrites>;

/** The messages that an event adds to the conversation. */
export function messagesOfThreadList(event: z.infer<typeof threadList>): FrameworkMessage[] {
  return event.shown.flatMap((index) => {
    const item = event.delta[index];
    return typeof item === 'string' ? messagesOfLangChainItem(item) : [];
  });
}
