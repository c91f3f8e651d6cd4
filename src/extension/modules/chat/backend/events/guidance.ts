/* What an agent is told besides the conversation. `agents/guidance/guidance.ts` says when. */
import * as z from 'zod';

export const outsetSchema = z.object({
  /** The date and the branch. */
  now: z.string(),
  /** The top-level files. */
  files: z.string(),
});

/** How a session first found the workspace, in the words of its system prompt. */
export type Outset = z.infer<typeof outsetSchema>;

export const guidanceItemSchema = z.object({
  /** A later item on a topic replaces an earlier one. */
  topic: z.string(),
  hash: z.string(),
  /** What joins the conversation. The item on the system prompt has none. */
  note: z.string().optional(),
  /** The note was shortened to fit. */
  isCut: z.boolean().optional(),
  /** For the user: the names of the files of rules and of the skills, and why some could not be used. */
  rules: z.array(z.string()).optional(),
  skills: z.array(z.string()).optional(),
  problems: z.array(z.string()).optional(),
});

/** What an agent was given on one topic, such as a folder's rules. */
export type GuidanceItem = z.infer<typeof guidanceItemSchema>;
