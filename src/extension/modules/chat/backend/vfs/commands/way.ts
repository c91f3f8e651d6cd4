import type { Launch } from './launch';
import type { Pace } from './pace';

/** Something in a tree, or missing from it. */
export interface Spot {
  /** The absolute name that it has, or would have, among the user's files. */
  readonly file: string;
  /** Where this process finds the tree's own version. */
  readonly copy: string;
  readonly isFolder: boolean;
}

/** Picks spots. Picking a folder picks all that it holds. */
export type SpotFilter = (spot: Spot) => Promise<boolean>;

/** A tree's files, within reach of this process. */
export interface View {
  /** The folder under which they all lie. */
  readonly top: string;
  locate(file: string): string;
}

/** A way to give commands a private, writable likeness of the user's files. It knows nothing of sessions. */
export interface Way {
  readonly name: 'mirror' | 'overlay';
  /** Makes the tree show the user's saved files as they are now, except for what commands left at spots to `keep`. */
  reset(keep: SpotFilter, pace: Pace): Promise<void>;
  /** Lends a view, which may be written only if that is asked for and no command is running. */
  visit<Result>(access: 'read' | 'write', use: (view: View) => Promise<Result>): Promise<Result>;
  /** Lends a view that is good only for putting a file or a link at each of `files`, before any command runs. */
  add<Result>(files: readonly string[], use: (view: View) => Promise<Result>): Promise<Result>;
  /** The files and folders that may differ from what `reset` put there. */
  changes(view: View, skip: SpotFilter): Promise<string[]>;
  /** Tells whether the user's `file` has changed since `reset`; `unsure` if it is absent and may have been there. */
  userChanged(file: string): boolean | 'unsure';
  /** The target that a link at `file` needs in the tree, to mean there what `target` means among the user's files. */
  treeTarget(file: string, target: string): string;
  /** Each name that commands know a folder by, with that folder's real name. */
  readonly aliases: ReadonlyMap<string, string>;
  /** Sentences on what the tree lacks. */
  readonly gaps: readonly string[];
  /** `cwd` is a folder's real name. */
  launch(file: string, args: readonly string[], cwd: string): Launch;
  /** Ends this use of the tree. `isAsHarvested` says that nothing has run in it since `changes` was last called. */
  close(isAsHarvested: boolean): Promise<void>;
}
