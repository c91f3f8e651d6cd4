import path from 'node:path';
import * as z from 'zod';
import { trackedPathSchema, type TrackedPath } from './place';

const rootSchema = trackedPathSchema.extend({ name: z.string() });

/** Checks a stored `KnownWorkspace`. */
export const knownWorkspaceSchema = z.object({
  /** The database's path, which is also what tells two entries apart. */
  store: z.string().refine((store) => path.isAbsolute(store)),
  /** A multi-root workspace's file, or its `untitled:` URI. Absent for a workspace that is one folder. */
  file: trackedPathSchema.optional(),
  roots: z.tuple([rootSchema], rootSchema),
  /** Removed roots keep their names, as stored paths may still start with them. */
  formerRoots: z.array(rootSchema),
  /** When it last changed, or a window opened it. Of two workspaces that fit, the later one wins. */
  updatedAt: z.number(),
  /** The database has been seen, so its absence is a loss. */
  storeSeen: z.boolean(),
  /** Only a command that was started in this folder says that it is a workspace: no window or `-C` has. */
  guessed: z.boolean().optional(),
  /** Its workspace has another store now. Only a relink reaches this one. */
  setAside: z.boolean().optional(),
  /** Its path before the last move. */
  cameFrom: z.string().optional(),
  /** The folder that the present one replaced at the same path, and the database's modification time then. */
  replaced: z.object({ fingerprint: z.string(), storeTime: z.string() }).optional(),
});

/** What the registry remembers of a workspace. */
export type KnownWorkspace = z.infer<typeof knownWorkspaceSchema>;

/** A folder of a workspace, with its name. */
export type TrackedRoot = z.infer<typeof rootSchema>;

/** The file and folders that make up a workspace. */
export type WorkspaceLayout = Pick<KnownWorkspace, 'file' | 'roots'>;

/** What a workspace is known by: its file, else its one folder. */
export function anchorOf(layout: WorkspaceLayout): TrackedPath {
  return layout.file ?? layout.roots[0];
}

/** Tells whether this is the stand-in for a workspace file that was not saved yet. */
export function isUntitled(file: TrackedPath): boolean {
  return !path.isAbsolute(file.path);
}
