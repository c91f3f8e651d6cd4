import * as z from 'zod';
import { contentSchema, sameContent, type Content } from './content';
import { lineChangeSchema, type LineSpan } from './line-change';

const plainHunkSchema = lineChangeSchema.extend({
  id: z.string(),
  /** The change cannot be split by line: a new, deleted or binary file, a folder, a link or a mode. */
  whole: z.literal(true).optional(),
});

const storedSpan = z.tuple([z.int(), z.int(), z.int(), z.int()]);

/** Every decision stores its file's hunks again, so they are stored without their field names. */
const hunkSchema = z.codec(z.tuple([z.string(), storedSpan, storedSpan, z.literal([0, 1])]), plainHunkSchema, {
  decode: ([id, before, after, whole]) => ({
    id,
    before: spanOf(before),
    after: spanOf(after),
    ...(whole === 1 ? { whole: true as const } : {}),
  }),
  encode: ({ id, before, after, whole }): [string, StoredSpan, StoredSpan, 0 | 1] => [
    id,
    storedSpanOf(before),
    storedSpanOf(after),
    whole ? 1 : 0,
  ],
});

type StoredSpan = z.infer<typeof storedSpan>;

function spanOf([start, end, line, lines]: StoredSpan): LineSpan {
  return { start, end, line, lines };
}

function storedSpanOf({ start, end, line, lines }: LineSpan): StoredSpan {
  return [start, end, line, lines];
}

const heldSchema = z.object({
  /** The user's file, and what it would be without the session's changes that it holds, or without the pending ones. */
  file: contentSchema,
  withoutAny: contentSchema,
  withoutPending: contentSchema,
});

/** Those of a session's changes to a path that the user's file holds too, so that they make no hunks. */
export type HeldChanges = z.infer<typeof heldSchema>;

export const overlayEntrySchema = z.object({
  path: z.string(),
  /** What the user's file held. */
  base: contentSchema,
  /** `base` with the accepted hunks: what a flush writes. */
  accepted: contentSchema,
  /** `accepted` with the pending hunks: what the agent sees. */
  staged: contentSchema,
  acceptedHunks: z.array(hunkSchema),
  pendingHunks: z.array(hunkSchema),
  movedFrom: z.string().optional(),
  held: heldSchema.optional(),
  /** A restore or a fork went back past a flush of this path, so what the user's file holds was flushed once already. */
  flushed: z.literal(true).optional(),
});

/** One change to decide on. */
export type Hunk = z.infer<typeof hunkSchema>;

/**
 * One path of the overlay. Its hunks are stored rather than computed again after each decision, because a diff of
 * repetitive lines may align differently each time, and the hunks that a person is looking at must not change shape.
 */
export type OverlayEntry = z.infer<typeof overlayEntrySchema>;

/** The entry of a path with nothing staged. */
export function unchangedEntry(path: string, content: Content): OverlayEntry {
  return { path, base: content, accepted: content, staged: content, acceptedHunks: [], pendingHunks: [] };
}

/** Tells whether an entry has nothing to review or flush. */
export function isUnchanged({ base, accepted, staged }: OverlayEntry): boolean {
  return sameContent(base, accepted) && sameContent(accepted, staged);
}

/** Tells whether an entry has no change at all, not even one that the user's file holds, and so leaves the overlay. */
export function isEmptyEntry(entry: OverlayEntry): boolean {
  return isUnchanged(entry) && !entry.held;
}
