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

export const taskSpecSchema = z.object({
  /** From 1, among the tasks that one session delegated. */
  number: z.int(),
  goal: z.string(),
  role: z.string(),
  phase: z.string(),
  /** The names of the agents that do it and that review it. Without one, the agent of the run. */
  agent: z.string().optional(),
  reviewAgent: z.string().optional(),
  scope: z.string().optional(),
  deliverables: z.string().optional(),
  evidence: z.string().optional(),
  dependsOn: z.array(z.int()),
  /** The failed task whose work it carries on from, and what was wrong with that. */
  corrects: z.object({ task: z.int(), because: z.string() }).optional(),
  /** Who must approve it. Where the reviewer may and does not, the person is asked. */
  approver: z.enum(['person', 'reviewer']),
  /** What a workflow checks of the result, and how often it has a failed one tried again. */
  checks: z
    .object({
      /** Globs, each of which a file that the task leaves changed must match. */
      files: z.array(z.string()),
      verify: z.enum(['passes', 'fails']).optional(),
      retries: z.int(),
    })
    .optional(),
});

/** What a task is given and must give back. No event changes it, so its assignee cannot. */
export type TaskSpec = z.infer<typeof taskSpecSchema>;

export const taskEndSchema = z.object({
  /** `unmet` missed its deliverables, and `skipped` depended on a task that was not merged. */
  outcome: z.enum(['merged', 'denied', 'conflict', 'unmet', 'failed', 'skipped', 'called-off']),
  /** Why it was not merged. */
  reason: z.string().optional(),
  /** The answer at its gate. `by` is a person's login name, or the reviewer's name. */
  decision: z
    .object({ approved: z.boolean(), by: z.string(), at: z.number(), comment: z.string().optional(), hash: z.string() })
    .optional(),
  /** Of a merged task, for those that build on it. A fork keeps this when the worker is deleted with the original. */
  report: reportSchema.optional(),
  /** The paths that its merge changed. */
  changed: z.array(z.string()),
});

/** How a task ended. */
export type TaskEnd = z.infer<typeof taskEndSchema>;

const taskSchema = taskSpecSchema.extend({
  createdAt: z.number(),
  startedAt: z.number().optional(),
  /** The session that does it. It is named here first, so a crash may have left it yet to be created. */
  worker: z.string().optional(),
  /** The paths that it has locked. */
  locks: z.array(z.object({ path: z.string(), at: z.number() })),
  /** The lock that it is waiting for. */
  waitsFor: z.object({ task: z.int(), path: z.string() }).optional(),
  end: taskEndSchema.extend({ at: z.number() }).optional(),
});

/** A task, and how far it has come. */
export type Task = z.infer<typeof taskSchema>;

export const delegationOriginSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('call'), callId: z.string() }),
  z.object({ kind: z.literal('workflow'), name: z.string(), goal: z.string() }),
]);

export const delegationSchema = z.object({
  origin: delegationOriginSchema,
  tasks: z.array(taskSchema),
  /** A workflow has run out of retries, and goes on only when a person resumes it. */
  blocked: z.boolean(),
});

/** The tasks of one `delegate` call, or of one execution of a workflow. */
export type Delegation = z.infer<typeof delegationSchema>;

/** The task that stands for `task` by now: itself, or the last of the tasks that correct it. */
export function latestAttempt(tasks: readonly Task[], task: Task): Task {
  const next = tasks.find(({ number, corrects }) => corrects?.task === task.number && number > task.number);
  return next ? latestAttempt(tasks, next) : task;
}

/** The tasks that `task` builds on, each as its latest attempt. */
export function dependenciesOf(tasks: readonly Task[], task: Task): Task[] {
  return tasks.filter(({ number }) => task.dependsOn.includes(number)).map((each) => latestAttempt(tasks, each));
}

/** Tells whether a task was approved and merged, and so may be built upon. */
export function isMerged({ end }: Task): boolean {
  return end?.outcome === 'merged';
}

/** A task as it was before its worker started. */
export function startedOver(task: Task): Task {
  return task.end ? task : { ...task, worker: undefined, startedAt: undefined, locks: [], waitsFor: undefined };
}
