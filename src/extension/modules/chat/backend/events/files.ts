import * as z from 'zod';

const OWNER_EXECUTES = 0o100;

const fileSchema = z.object({
  kind: z.literal('file'),
  hash: z.string(),
  size: z.int(),
  /** Permission bits. A new file has none yet, and gets the system's default. */
  mode: z.int().optional(),
  /** Identifies a file that has more than one name, so that its names stay one file. */
  inode: z.string().optional(),
});

const contentSchema = z
  .discriminatedUnion('kind', [
    fileSchema,
    z.object({ kind: z.literal('folder'), mode: z.int().optional() }),
    z.object({ kind: z.literal('link'), target: z.string() }),
  ])
  .nullable();

/** A regular file, whose bytes are the blob `hash`. */
export type FileContent = z.infer<typeof fileSchema>;

/** What a path holds. `null` is absent, which differs from empty. */
export type Content = z.infer<typeof contentSchema>;

/** Tells whether two contents hold the same data, whatever their modes. */
export function sameData(a: Content, b: Content): boolean {
  if (a?.kind === 'file') return b?.kind === 'file' && a.hash === b.hash;
  if (a?.kind === 'link') return b?.kind === 'link' && a.target === b.target;
  return a?.kind === b?.kind;
}

/** Tells whether a reviewer would see no change from one content to the other. */
export function sameContent(a: Content, b: Content): boolean {
  return sameData(a, b) && (a?.kind !== 'file' || b?.kind !== 'file' || sameMode(a, b));
}

/** Tells whether two files' modes agree. A mode that is yet to be chosen will not be executable. */
export function sameMode(a: FileContent, b: FileContent): boolean {
  if (a.mode !== undefined && b.mode !== undefined) return a.mode === b.mode;
  return ((a.mode ?? b.mode ?? 0) & OWNER_EXECUTES) === 0;
}

/** Tells whether a content is a file that its owner can run. */
export function isExecutable(content: Content): boolean {
  return content?.kind === 'file' && ((content.mode ?? 0) & OWNER_EXECUTES) !== 0;
}

/** Tells whether nothing can lie inside this content. */
export function isLeaf(content: { readonly kind: string } | null): boolean {
  return content !== null && content.kind !== 'folder';
}

const count = z.int().nonnegative();
const spanSchema = z.object({ start: count, end: count, line: count, lines: count });

const lineChangeSchema = z.object({ before: spanSchema, after: spanSchema });

/**
 * Whole lines of a file: the bytes `[start, end)`, which are `lines` lines from the zero-based `line` on. Changes are
 * applied by their bytes alone, so no later guess at an encoding can move one.
 */
export type LineSpan = z.infer<typeof spanSchema>;

/** Lines of one version of a file, and the lines that replace them in another. Either may be empty. */
export type LineChange = z.infer<typeof lineChangeSchema>;

/** `span`, so many bytes and lines further on. */
export function shiftSpan(span: LineSpan, bytes: number, lines: number): LineSpan {
  if (bytes === 0 && lines === 0) return span;
  return { start: span.start + bytes, end: span.end + bytes, line: span.line + lines, lines: span.lines };
}

const plainHunkSchema = lineChangeSchema.extend({
  id: z.string(),
  /** The change cannot be split by line: a new, deleted or binary file, a folder, a link or a mode. */
  whole: z.literal(true).optional(),
});

const storedSpan = z.tuple([z.int(), z.int(), z.int(), z.int()]);

/** A file may have thousands of hunks, so they are stored without their field names. */
export const hunkSchema = z.codec(z.tuple([z.string(), storedSpan, storedSpan, z.literal([0, 1])]), plainHunkSchema, {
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

/** An entry without its hunks, which is as much as one event says of it. */
export type EntryContents = Omit<OverlayEntry, 'acceptedHunks' | 'pendingHunks'>;

/** The entry of a path with nothing staged. */
export function unchangedEntry(path: string, content: Content): OverlayEntry {
  return { path, base: content, accepted: content, staged: content, acceptedHunks: [], pendingHunks: [] };
}

/** Tells whether an entry has nothing to review or flush. */
export function isUnchanged({ base, accepted, staged }: EntryContents): boolean {
  return sameContent(base, accepted) && sameContent(accepted, staged);
}

/** Tells whether an entry has no change at all, not even one that the user's file holds, and so leaves the overlay. */
export function isEmptyEntry(entry: OverlayEntry): boolean {
  return isUnchanged(entry) && !entry.held;
}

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

/** The id of a git commit. It is passed to git, so an archive must not make it anything else. */
export const commitIdSchema = z.string().regex(/^[\da-f]{40,64}$/);

export const rootBranchSchema = z.object({
  root: z.string(),
  branch: z
    .string()
    .regex(/^[^\0]+$/)
    .optional(),
  commit: commitIdSchema.optional(),
});

/** Where HEAD was in the repository of the root with this name. Detached, it has no branch; unborn, no commit. */
export type RootBranch = z.infer<typeof rootBranchSchema>;

/** A folder of the workspace. Stored paths start with its name, so they outlive a move or a reordering. */
export interface WorkspaceRoot {
  /** Empty for a workspace that is one folder; otherwise unique, and fixed when the folder is first seen. */
  readonly name: string;
  /** Absolute, with symlinks resolved. */
  readonly folder: string;
}
