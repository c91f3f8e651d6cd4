import * as z from 'zod';
import { commentSchema } from './comments';
import { overlayEntrySchema } from './files';
import { outsetSchema } from './guidance';
import { contextUseSchema, inboxMessageSchema, planStepSchema, toolCallSchema } from './messages';
import { eventRangeSchema, placeSchema } from './place';
import { delegationSchema } from './tasks';

/** A map that is stored as a list of pairs, because any name may be a key, `__proto__` too. */
function storedMap<Value extends z.ZodType>(
  value: Value,
): z.ZodType<ReadonlyMap<string, z.output<Value>>, [string, z.input<Value>][]> {
  const pairs = z.array(z.tuple([z.string(), value as z.ZodType<z.output<Value>, z.input<Value>>]));
  return z.codec(pairs, z.custom<ReadonlyMap<string, z.output<Value>>>(), {
    decode: (entries) => new Map(entries),
    encode: (map) => [...map],
  });
}

export const workingStateSchema = z.object({
  overlay: storedMap(overlayEntrySchema),
  /** By path, the hash of the version that the model has seen. */
  seen: storedMap(z.string()),
  /** The same for the versions that it was shown after its last response. They count as seen from its next one on. */
  shown: storedMap(z.string()),
  /** When it first ran a command, through which it may have read any file. */
  firstCommandAt: z.number().optional(),
  /** How many hunks were rejected in the present round of review. */
  rejected: z.int(),
  /** The conversation is these ranges, of this session or its ancestors, then its own events after `since`. */
  earlier: z.array(eventRangeSchema),
  since: z.int(),
  /** The calls of the last response that have no result yet. */
  calls: z.array(toolCallSchema),
  /** How many calls that response made. */
  callCount: z.int(),
  /** Where the first of `calls` started to act outside the store, so that it may have run. */
  callStarted: placeSchema.optional(),
  /** The latest summary, which stands in a request for everything before the place that it names. */
  summary: placeSchema.optional(),
  /** A request leaves out the images and the tool output before this place. */
  outputFrom: placeSchema.optional(),
  /** As of the last response. A compaction voids it. */
  context: contextUseSchema.optional(),
  /** The conversation ends with a message or a result that the model has not answered. */
  answerDue: z.boolean(),
  /** What the model will be sent at its next step. */
  inbox: z.array(inboxMessageSchema),
  /** That of the first run, which the later ones repeat. */
  outset: outsetSchema.optional(),
  /** By topic, the hash of the guidance that the model was last given. */
  guidance: storedMap(z.string()).optional(),
  /** The agent's checklist. One that is all done goes with the user's next message. */
  plan: z.array(planStepSchema).optional(),
  /** The present or last turn is in plan mode, and so stages nothing. */
  planning: z.boolean().optional(),
  /** The tasks that must end before the model's next step. */
  delegation: delegationSchema.optional(),
  /** The number of the last task that it delegated. */
  lastTask: z.int().optional(),
  /** The person's comments on the review, oldest first, and the number of the last one that they made. */
  comments: z.array(commentSchema).optional(),
  lastComment: z.int().optional(),
});

/** The part of a session's state that a checkpoint brings back. */
export type WorkingState = z.infer<typeof workingStateSchema>;

/** Tells whether the loop has anything left to do. */
export function isUnfinished(work: WorkingState): boolean {
  const { calls, answerDue, inbox, delegation } = work;
  return calls.length > 0 || answerDue || delegation !== undefined || inbox.some(({ from }) => from === 'user');
}
