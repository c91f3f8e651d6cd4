import * as z from 'zod';
import { runStatusSchema } from './events';
import { rootBranchSchema } from './files';
import { gateSchema } from './gate';
import { agentSessionSchema, hostedSchema } from './hosted';
import { modelChoiceSchema, usageSchema } from './messages';
import type { EventRange } from './place';
import { sessionKindSchema } from './session-kind';
import { workingStateSchema } from './working-state';

/** The state that sessions of every kind have. */
export const commonStateSchema = z.object({
  /** Of the last event folded in. */
  position: z.int(),
  title: z.string().optional(),
  updatedAt: z.number(),
  pinned: z.boolean(),
  hidden: z.boolean(),
  /** `running` with nobody holding the run's lease means that its process died. */
  status: z.enum(['idle', 'running', ...runStatusSchema.options]),
  reason: z.string().optional(),
  stopRequested: z.boolean(),
  model: modelChoiceSchema.optional(),
  hosted: hostedSchema.optional(),
  /** No part of the work, since after a restore or a fork the agent would remember another conversation. */
  agentSession: agentSessionSchema.optional(),
  usage: usageSchema,
  work: workingStateSchema,
  /** No part of the work, so that neither a restore nor a fork can use an answer a second time. */
  gate: gateSchema.optional(),
  /** The background commands whose end is not on record, each by the position at which it started. */
  background: z.array(z.object({ position: z.int(), command: z.string(), stopRequested: z.boolean() })).optional(),
  /** The latest steps of the review that can be undone, oldest first. */
  reviewSteps: z.array(z.object({ position: z.int(), kind: z.string(), what: z.string() })).optional(),
  /** The start of the user's last message, and the first few paths that have been changed for it. */
  turn: z.object({ prompt: z.string(), files: z.array(z.string()) }).optional(),
  /** The position of the last check of the accepted hunks. */
  verified: z.int().optional(),
  /** The work has not changed since the last checkpoint. */
  checkpointed: z.boolean(),
  /** The position of the last event that outdates a change to the overlay that was prepared before it. */
  overlayRevision: z.int(),
  /** The position of a flush that started and has not ended. */
  openFlush: z.int().optional(),
  /** The positions of the flushes that can be undone, oldest first. */
  flushes: z.array(z.int()),
  /** The branches that its work is made on. A session of format 1 has none until it is flushed or starts afresh. */
  branches: z.array(rootBranchSchema).optional(),
});

export const sessionStateSchema = commonStateSchema.and(sessionKindSchema);

/** The part of a state that does not depend on the session's kind. */
export type CommonState = z.infer<typeof commonStateSchema>;

/** All that is needed to carry on a session. It holds no conversation, so its size does not follow the history's. */
export type SessionState = z.infer<typeof sessionStateSchema>;

/** The state before a session's first event. */
export const initialState: SessionState = {
  kind: 'chat',
  position: 0,
  updatedAt: 0,
  pinned: false,
  hidden: false,
  status: 'idle',
  stopRequested: false,
  usage: { inputTokens: 0, outputTokens: 0 },
  work: {
    overlay: new Map(),
    seen: new Map(),
    shown: new Map(),
    callCount: 0,
    rejected: 0,
    earlier: [],
    since: 0,
    calls: [],
    answerDue: false,
    inbox: [],
  },
  checkpointed: false,
  overlayRevision: 0,
  flushes: [],
};

/** The ranges of the log that make up the present conversation, oldest first. */
export function conversationOf(
  session: string,
  { work, position }: Pick<SessionState, 'work' | 'position'>,
): EventRange[] {
  return [...work.earlier, { session, after: work.since, through: position }];
}
