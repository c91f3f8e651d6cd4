import type { WorkspaceRoot } from '../../model/workspace-root';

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
