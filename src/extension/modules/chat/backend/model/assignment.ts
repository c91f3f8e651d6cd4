import * as z from 'zod';

export const agentIdentitySchema = z.object({
  duty: z.enum(['work', 'review']),
  /** Such as `worker-2`, or `reviewer-2.1`. */
  agent: z.string(),
  /** The numbers that lead from the top-level session to its task: `[2, 1]` is the first task of task 2's worker. */
  task: z.array(z.int()).min(1),
});

/** What an agent was started for. A session that has one is supervised by its parent, and is no chat of the user's. */
export type AgentIdentity = z.infer<typeof agentIdentitySchema>;

export const commandRunSchema = z.object({
  command: z.string(),
  /** Absent if it was cut off. */
  exitCode: z.int().optional(),
});

export const reportSchema = z.object({
  changes: z.string(),
  decisions: z.string(),
  evidence: z.string(),
  deviations: z.string(),
  /** From the log, and never the model's words. */
  commands: z.array(commandRunSchema),
});

/** What a worker hands in. */
export type TaskReport = z.infer<typeof reportSchema>;

export const checkSchema = z.object({ command: z.string(), passed: z.boolean(), output: z.string() });

/** The result of the user's `verify` command. */
export type TaskCheck = z.infer<typeof checkSchema>;

export const reviewSchema = z.object({
  /** `none` is for a reviewer that failed; the comments then say how. */
  verdict: z.enum(['approve', 'request_changes', 'none']),
  comments: z.string(),
});

/** A reviewer's answer. */
export type TaskReview = z.infer<typeof reviewSchema>;

export const assignmentSchema = agentIdentitySchema.extend({
  restarts: z.int(),
  /** The restarts since its last report, which are what its limit counts. */
  failures: z.int(),
  /** How often a reviewer has asked for changes. */
  objections: z.int(),
  /** Void once the worker is sent anything more. */
  report: reportSchema.optional(),
  /** These three are void with the report, and once the staged files change. */
  check: checkSchema.optional(),
  reviewer: z.string().optional(),
  /** In a worker's state the review that it was given, and in a reviewer's the one that it gave. */
  review: reviewSchema.optional(),
});

/** An agent's post, and how far its work has come on the way to approval. */
export type Assignment = z.infer<typeof assignmentSchema>;

/** The id under which people know a task, such as `2.1`. */
export function taskId(numbers: readonly number[]): string {
  return numbers.join('.');
}
