import { z } from 'zod';
import { flushStepSchema } from './flush-step';
import { responsePartSchema, usageSchema } from './message';
import { modelChoiceSchema } from './model-choice';
import { overlayEntrySchema } from './overlay-entry';
import { inboxMessageSchema, workSchema } from './work';

/** The version of the events below. Raise it, and upgrade older events as they are read, when one changes shape. */
export const eventVersion = 1;

export const runStatusSchema = z.enum(['completed', 'paused', 'failed']);

const conversationEvents = [
  z.object({ type: z.literal('message-queued'), message: inboxMessageSchema }),
  /** Empties the inbox into the conversation. */
  z.object({ type: z.literal('messages-sent'), messages: z.array(inboxMessageSchema) }),
  /** More of a response in progress. `step` is the position from which its request was derived. */
  z.object({ type: z.literal('response-streamed'), step: z.int(), text: z.string(), reasoning: z.string() }),
  z.object({
    type: z.literal('response-finished'),
    step: z.int(),
    model: modelChoiceSchema,
    parts: z.array(responsePartSchema),
    usage: usageSchema,
  }),
  z.object({ type: z.literal('request-retried'), step: z.int(), reason: z.string(), delayMs: z.number() }),
  /** The result of the first call that has none. */
  z.object({
    type: z.literal('call-finished'),
    callId: z.string(),
    output: z.string(),
    failed: z.boolean(),
    changed: z.array(z.string()),
  }),
] as const;

const runEvents = [
  z.object({ type: z.literal('run-started'), model: modelChoiceSchema }),
  z.object({ type: z.literal('stop-requested') }),
  z.object({ type: z.literal('run-ended'), status: runStatusSchema, reason: z.string().optional() }),
] as const;

const overlayEvents = [
  /** Each entry replaces its path's; an unchanged one removes it. */
  z.object({ type: z.literal('overlay-changed'), entries: z.array(overlayEntrySchema) }),
  z.object({
    type: z.literal('files-seen'),
    files: z.array(z.object({ path: z.string(), hash: z.string().nullable() })),
  }),
  z.object({
    type: z.literal('hunks-decided'),
    decision: z.enum(['accept', 'reject']),
    hunks: z.array(z.object({ path: z.string(), id: z.string() })),
    reason: z.string().optional(),
  }),
] as const;

const flushEvents = [
  /** The journal of a flush, stored with every original before the first file is touched. */
  z.object({
    type: z.literal('flush-started'),
    /** Names its temporary files. */
    id: z.string(),
    /** It is the inverse of the session's last flush. */
    undo: z.boolean(),
    steps: z.array(flushStepSchema),
    /** What the overlay becomes if it commits. */
    entries: z.array(overlayEntrySchema),
  }),
  /** `leftAlone` are the paths that matched neither side of their step. */
  z.object({
    type: z.literal('flush-committed'),
    undo: z.boolean(),
    written: z.array(z.string()),
    leftAlone: z.array(z.string()),
  }),
  z.object({ type: z.literal('flush-rolled-back'), leftAlone: z.array(z.string()) }),
] as const;

export const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session-created'), title: z.string().optional() }),
  z.object({ type: z.literal('session-renamed'), title: z.string() }),
  z.object({
    type: z.literal('checkpoint-made'),
    label: z.string(),
    reason: z.enum(['turn', 'flush', 'error', 'manual', 'restore', 'reject']),
  }),
  /** Carries the work as it was at the position `to`, so that the fold needs nothing but the event. */
  z.object({ type: z.literal('checkpoint-restored'), to: z.int(), label: z.string(), work: workSchema }),
  /** Stands where a repair found a record that could not be read. */
  z.object({ type: z.literal('lost') }),
  ...conversationEvents,
  ...runEvents,
  ...overlayEvents,
  ...flushEvents,
]);

/** Something that happened in a session. */
export type SessionEvent = z.infer<typeof eventSchema>;

/** The events of one type. */
export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

/** An event with its place in the log, and its time in milliseconds since the epoch. */
export type Logged<Event extends SessionEvent = SessionEvent> = Event & {
  readonly position: number;
  readonly at: number;
};
