/* What the servers hold. A pointer names an entry, and the entries lead back to an index, which names all the rest. */
import * as z from 'zod';

/** Raise it when anything below changes shape. In format 2, a blob's value may be a delta. */
export const formatVersion = 2;

/** Which of the two routes for data a value took. */
export const routeSchema = z.enum(['logs', 'blobs']);
export type Route = z.infer<typeof routeSchema>;

const refSchema = z.object({
  route: routeSchema,
  key: z.string().regex(/^[0-9a-f]{24}$/),
  /** The size and the SHA-256 of the compressed value. */
  bytes: z.int().positive(),
  checksum: z.string(),
});

/** Where a value is. */
export type Ref = z.infer<typeof refSchema>;

export const pointerSchema = z.object({
  format: z.int().min(1).max(formatVersion),
  sequence: z.int(),
  entry: refSchema,
});

/** Names the last commit. */
export type Pointer = z.infer<typeof pointerSchema>;

export const recordsSchema = z.array(
  z.object({
    position: z.int(),
    type: z.string(),
    version: z.number(),
    at: z.number(),
    data: z.string(),
    text: z.string().optional(),
    revision: z.int(),
  }),
);

/** A record, with the number of its append among all of the store's. */
export type KeptRecord = z.infer<typeof recordsSchema>[number];

const headSchema = z.object({
  id: z.string(),
  kind: z.enum(['session', 'saved-state', 'settings']),
  position: z.int(),
  updatedAt: z.number(),
  summary: z.string(),
});

const segmentSchema = z.object({ first: z.int(), last: z.int(), types: z.array(z.string()), ref: refSchema });

/** A run of one stream's records that is stored as one value. */
export type Segment = z.infer<typeof segmentSchema>;

const blobsSchema = z.array(z.tuple([z.string(), refSchema]));

const changeSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('appended'),
    head: headSchema,
    records: recordsSchema,
    blobs: blobsSchema,
    snapshot: refSchema.optional(),
  }),
  /** A tombstone. The stream's values stay until the next index is written. */
  z.object({ type: z.literal('deleted'), id: z.string() }),
]);

/** What one commit does. */
export type StreamChange = z.infer<typeof changeSchema>;

const indexSchema = z.object({
  type: z.literal('index'),
  revision: z.int(),
  streams: z.array(
    z.object({
      head: headSchema,
      /** The revisions of its first and its last append. */
      born: z.int(),
      revision: z.int(),
      segments: z.array(segmentSchema),
      snapshots: z.array(z.object({ position: z.int(), ref: refSchema })),
      blobs: blobsSchema,
    }),
  ),
});

/** Every stream, and where its values are. */
export type Index = z.infer<typeof indexSchema>;

export const entrySchema = z.discriminatedUnion('type', [
  indexSchema,
  z.object({ type: z.literal('change'), parent: refSchema, change: changeSchema }),
]);

/** What a pointer can name. */
export type JournalEntry = z.infer<typeof entrySchema>;
