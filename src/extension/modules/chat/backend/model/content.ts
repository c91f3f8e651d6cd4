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

export const contentSchema = z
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

/** Tells whether nothing can lie inside this content. */
export function isLeaf(content: { readonly kind: string } | null): boolean {
  return content !== null && content.kind !== 'folder';
}
