import { z } from 'zod';
import { toolCallSchema } from './message';
import { overlayEntrySchema } from './overlay-entry';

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

const attachmentSchema = z.object({
  path: z.string(),
  lines: z.object({ from: z.int(), to: z.int() }).optional(),
  text: z.string(),
});

export const inboxMessageSchema = z.discriminatedUnion('from', [
  z.object({ from: z.literal('user'), text: z.string(), attachments: z.array(attachmentSchema) }),
  /** What Greenroom tells the model, such as the outcome of a review. It never starts a step by itself. */
  z.object({ from: z.literal('greenroom'), text: z.string() }),
]);

/** Something for the model to read. */
export type InboxMessage = z.infer<typeof inboxMessageSchema>;

const stretchSchema = z.object({ after: z.int(), through: z.int() });

/** The events after one position, up to and including another. */
export type Stretch = z.infer<typeof stretchSchema>;

export const workSchema = z.object({
  overlay: storedMap(overlayEntrySchema),
  /** By path, the hash of the file as the agent believes it to be. */
  seen: storedMap(z.string()),
  /** How many hunks were rejected in the present round of review. */
  rejected: z.int(),
  /** The conversation is these stretches of the log, followed by every event after `since`. */
  earlier: z.array(stretchSchema),
  since: z.int(),
  /** The calls of the last response that have no result yet. */
  calls: z.array(toolCallSchema),
  /** The conversation ends with a message or a result that the model has not answered. */
  answerDue: z.boolean(),
  /** What the model will be sent at its next step. */
  inbox: z.array(inboxMessageSchema),
});

/** The part of a session's state that a checkpoint brings back. */
export type Work = z.infer<typeof workSchema>;

/** Tells whether the loop has anything left to do. */
export function isUnfinished(work: Work): boolean {
  return work.calls.length > 0 || work.answerDue || work.inbox.some((message) => message.from === 'user');
}
