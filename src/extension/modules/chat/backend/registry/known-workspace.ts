import path from 'node:path';
import * as z from 'zod';
import type { WorkspaceRoot } from '../events/files';
import { trackedPathSchema, type TrackedPath } from './tracked-path';

/** How a host says which workspace it means. All paths are absolute. */
export type WorkspaceQuery = {
  /** The folder of per-user data. By default `GREENROOM_HOME`, else the platform's. */
  readonly home?: string;
} & (
  | {
      /** An editor window, which knows its folders. */
      readonly kind: 'window';
      readonly folders: readonly { readonly name: string; readonly path: string }[];
      /** A multi-root window's `.code-workspace` file, or an `untitled:` URI until that is saved. */
      readonly workspaceFile?: string;
      /** Where to create the store if the workspace has none: the extension's workspace storage. */
      readonly storage: string;
    }
  | {
      /** The workspace that is this folder or `.code-workspace` file, as with `greenroom -C`. */
      readonly kind: 'at';
      readonly path: string;
    }
  | {
      /** The workspace that holds this folder, as for a CLI started in it. */
      readonly kind: 'around';
      readonly path: string;
    }
);

/** Where a workspace's folders and history are. */
export interface WorkspaceLocation {
  /** The database's path. Its folder exists; the store makes the file. */
  readonly store: string;
  readonly roots: WorkspaceRoot[];
  /** What the user should hear about how the history was found, or where it is kept. */
  readonly notices: string[];
}

/** History that no workspace reaches any more. */
export interface LostWorkspace {
  /** The folder or workspace file that it belonged to. */
  readonly was: string;
  readonly store: string;
}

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
  /** It is known only because a command was started in this folder. No window or `-C` has named it. */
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
