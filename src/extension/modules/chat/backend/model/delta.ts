import * as z from 'zod';

export const deltaSchema = z.array(z.union([z.string(), z.tuple([z.int().min(0), z.int().min(0)])]));

/** A text as its pieces in order: each is new text, or the `[start, length]` of a stretch of an earlier text. */
export type Delta = z.infer<typeof deltaSchema>;
