/** A folder of the workspace. Stored paths start with its name, so they outlive a move or a reordering. */
export interface WorkspaceRoot {
  /** Empty for a workspace that is one folder; otherwise unique, and fixed when the folder is first seen. */
  readonly name: string;
  /** Absolute, with symlinks resolved. */
  readonly folder: string;
}
