/* A person's comments on a review, and their events. `comment-fold.ts` opens with the invariants. */
import * as z from 'zod';

const anchorSchema = z.object({
  path: z.string(),
  /** The other names that moves have given the file. */
  otherPaths: z.array(z.string()),
  /** Lines of the blob `hash`, from 1 and inclusive. Absent for a comment on a file that has no lines. */
  lines: z.object({ hash: z.string(), from: z.int().positive(), to: z.int().nonnegative() }).optional(),
  /** The lines are those of the accepted text, which the staged text lacks. */
  removed: z.literal(true).optional(),
  /** The start of the lines' text. */
  quote: z.string(),
});

const remarkSchema = z.object({
  id: z.int(),
  text: z.string(),
  /** `queued` is in the inbox, `heard` is in the conversation, and `done` has had its turn. */
  sent: z.object({ stage: z.enum(['queued', 'heard', 'done']), where: z.string() }).optional(),
  /** `isWholeReply` stands in where the agent's reply has no part for this comment. */
  answer: z.object({ text: z.string(), isWholeReply: z.literal(true).optional() }).optional(),
});

export const commentSchema = z.object({
  id: z.int(),
  anchor: anchorSchema,
  remarks: z.array(remarkSchema),
  resolved: z.literal(true).optional(),
});

/** What a comment is on. */
export type CommentAnchor = z.infer<typeof anchorSchema>;

/** One text of the person's in a comment's thread: the first, or a reply. */
export type Remark = z.infer<typeof remarkSchema>;

/** A thread on some lines of the review. */
export type Comment = z.infer<typeof commentSchema>;

export const commentEvents = [
  z.object({ type: z.literal('comment-added'), id: z.int(), anchor: anchorSchema, text: z.string() }),
  /** Replaces the text of an unsent remark, or adds a reply. Either reopens the comment. */
  z.object({ type: z.literal('comment-written'), id: z.int(), remark: z.int(), text: z.string() }),
  /** Of one remark, or else of the whole thread. */
  z.object({ type: z.literal('comment-deleted'), id: z.int(), remark: z.int().optional() }),
  z.object({ type: z.literal('comment-resolved'), id: z.int(), resolved: z.boolean() }),
  /**
   * Stored with the message that holds these remarks, just before it. It ends a round of review. `where` is how that
   * message names the comment's lines.
   */
  z.object({
    type: z.literal('comments-sent'),
    comments: z.array(z.object({ id: z.int(), remarks: z.array(z.int()), where: z.string() })),
  }),
] as const;

/** The remarks that Send Comments would send. */
export function unsentIn({ remarks, resolved }: Comment): Remark[] {
  return resolved ? [] : remarks.filter(({ sent }) => !sent);
}

/** The workspace paths of a comment's file. */
export function pathsOfAnchor({ path, otherPaths }: CommentAnchor): string[] {
  return [path, ...otherPaths];
}
