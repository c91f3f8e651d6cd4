import * as z from 'zod';
import { contentSchema } from './content';

export const flushStepSchema = z.object({
  path: z.string(),
  before: contentSchema,
  after: contentSchema,
  /** A folder that nobody staged, made because a file needs it. */
  implied: z.literal(true).optional(),
  movedFrom: z.string().optional(),
});

/** What a flush does to one path. */
export type FlushStep = z.infer<typeof flushStepSchema>;
