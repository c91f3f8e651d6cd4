import * as z from 'zod';
import { checkSchema, reportSchema, reviewSchema } from './assignment';
import { delegationOriginSchema, taskEndSchema, taskSpecSchema } from './task';

/** In the log of the session that delegates. With one log for all siblings, no two of them can take the same lock. */
export const delegationEvents = [
  z.object({ type: z.literal('tasks-delegated'), origin: delegationOriginSchema, tasks: z.array(taskSpecSchema) }),
  /** A corrective task joins those under way. */
  z.object({ type: z.literal('task-added'), spec: taskSpecSchema }),
  z.object({ type: z.literal('task-started'), task: z.int(), worker: z.string() }),
  z.object({ type: z.literal('paths-locked'), task: z.int(), paths: z.array(z.string()) }),
  z.object({ type: z.literal('lock-awaited'), task: z.int(), holder: z.int(), path: z.string() }),
  /** A person took these locks from a task. */
  z.object({ type: z.literal('locks-released'), task: z.int(), paths: z.array(z.string()), by: z.string() }),
  /** Frees the task's locks. A merge is stored in the same transaction, just before it. */
  z.object({ type: z.literal('task-ended'), task: z.int(), ...taskEndSchema.shape }),
  z.object({ type: z.literal('workflow-blocked'), reason: z.string() }),
  /** Every task has ended, and the session's own model has been told how. */
  z.object({ type: z.literal('delegation-ended') }),
] as const;

/** In the log of a worker or a reviewer. */
export const assignmentEvents = [
  z.object({ type: z.literal('agent-restarted'), reason: z.string(), delayMs: z.number() }),
  z.object({ type: z.literal('report-submitted'), report: reportSchema }),
  z.object({ type: z.literal('task-checked'), check: checkSchema }),
  /** Names the reviewer's session before that is created. */
  z.object({ type: z.literal('review-started'), reviewer: z.string() }),
  /** Stored in the reviewer's log, and then in the worker's. */
  z.object({ type: z.literal('review-submitted'), review: reviewSchema }),
] as const;
