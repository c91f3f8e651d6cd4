import * as z from 'zod';
import { contentSchema } from './content';

const accessRightsSchema = z.object({
  owner: z.int(),
  group: z.int(),
  /** Extended attributes, an ACL among them: each name with its value in base64. */
  attributes: z.array(z.tuple([z.string(), z.string()])),
});

/** What decides, besides its mode, who may use a file or folder. */
export type AccessRights = z.infer<typeof accessRightsSchema>;

export const flushStepSchema = z.object({
  path: z.string(),
  before: contentSchema,
  after: contentSchema,
  /** A folder that nobody staged, made because a file needs it. */
  implied: z.literal(true).optional(),
  movedFrom: z.string().optional(),
  rightsBefore: accessRightsSchema.optional(),
  rightsAfter: accessRightsSchema.optional(),
  /** The file is edited in place, because a new file could not be given its rights. */
  inPlace: z.literal(true).optional(),
});

/** What a flush does to one path. */
export type FlushStep = z.infer<typeof flushStepSchema>;
