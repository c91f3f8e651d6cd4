import * as z from 'zod';

const count = z.int().nonnegative();
const spanSchema = z.object({ start: count, end: count, line: count, lines: count });

export const lineChangeSchema = z.object({ before: spanSchema, after: spanSchema });

/**
 * Whole lines of a file: the bytes `[start, end)`, which are `lines` lines from the zero-based `line` on. Changes are
 * applied by their bytes alone, so no later guess at an encoding can move one.
 */
export type LineSpan = z.infer<typeof spanSchema>;

/** Lines of one version of a file, and the lines that replace them in another. Either may be empty. */
export type LineChange = z.infer<typeof lineChangeSchema>;
