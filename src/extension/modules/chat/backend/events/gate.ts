import * as z from 'zod';

export const gateQuestionSchema = z.object({
  kind: z.enum(['command', 'tool', 'fetch', 'agent', 'question', 'task']),
  /** What the person is shown. */
  subject: z.string(),
  /** Of `subject`, and for a task of its report and its changes too. An answer holds only for the question with this hash. */
  hash: z.string(),
  /** Why an outside call has to be asked about. */
  why: z.string().optional(),
  /** The answers that the agent suggests to its question. */
  options: z.array(z.string()).optional(),
});

export const gateAnswerSchema = z.object({
  approved: z.boolean(),
  /** For a question that was `approved`, the answer. */
  comment: z.string().optional(),
  /** The person's login name. */
  by: z.string(),
  /** Shows in which checkout a call was approved. */
  mark: z.string().optional(),
});

export const gateSchema = gateQuestionSchema.extend({
  position: z.int(),
  at: z.number(),
  answer: gateAnswerSchema.extend({ at: z.number() }).optional(),
});

/** What the mark on the approval of an outside call vouches for. */
export function approvalSubject(session: string, { position, hash }: Pick<Gate, 'position' | 'hash'>): string {
  return JSON.stringify(['approval', session, position, hash]);
}

/** A stored question that blocks a session's next call, or the merge of its task, until a person answers it. */
export type Gate = z.infer<typeof gateSchema>;
