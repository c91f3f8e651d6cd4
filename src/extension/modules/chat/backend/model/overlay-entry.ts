import { z } from 'zod';
import { contentSchema, sameContent, type Content } from './content';
import { lineChangeSchema } from './line-change';

const hunkSchema = lineChangeSchema.extend({
  id: z.string(),
  /** The change cannot be split by line: a new, deleted or binary file, a folder, a link or a mode. */
  whole: z.literal(true).optional(),
});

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

/** Tells whether an entry has nothing to review or flush, and so leaves the overlay. */
export function isUnchanged({ base, accepted, staged }: OverlayEntry): boolean {
  return sameContent(base, accepted) && sameContent(accepted, staged);
}
